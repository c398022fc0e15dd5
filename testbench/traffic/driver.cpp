#include "driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "messages.h"
#include "plan.h"
#include "weft/gpu_model/access_log.h"
#include "weft/sim/ring.h"
#include "weft/system/error.h"

namespace weft::testbench {
namespace {

using sim::Cycle;

std::string describe(const Request& request) {
  return fmt::format("{} from GPU {} to GPU {} (address {:#x}, tag {})",
                     wire::info(request.type).name, request.source, request.destination,
                     request.address, request.tag);
}

class Driver final : public sim::Clocked {
 public:
  Driver(const TrafficJob& job, sim::Clock& clock, sim::Fabric& fabric)
      : clock_(clock),
        fabric_(fabric),
        log_(sim::AccessLog::open(job.recording.accesses_path, clock)),
        messages_(job.seed, job.system.gpu.fill),
        memory_latency_cycles_(job.system.gpu.l2.latency_cycles),
        paced_(job.load.interval_cycles > 0),
        most_unanswered_(job.system.coherence.invalidate_percent != 0
                             ? std::uint64_t{wire::kNumTags} * job.system.gpus()
                             : job.load.outstanding * job.system.clusters +
                                   job.load.walkers * job.system.gpus()) {
    for (unsigned index = 0; index < job.system.gpus(); ++index) {
      Gpu& gpu = *gpus_.emplace_back(std::make_unique<Gpu>(*this, job, index));
      unsent_ += gpu.unsent;
      fabric.attach(index, gpu);
    }
    clock.add(*this);
    wake_at(0);
  }

  TrafficResult run(Cycle limit) {
    const sim::Clock::Outcome end = clock_.run(limit);
    if (end != sim::Clock::Outcome::kStopped) throw RunError(describe_hang(end));
    if (log_ != nullptr) log_->finish();
    TrafficResult result{
        .outcome = outcome_, .metrics = fabric_.metrics(), .series = fabric_.series()};
    result.outcome.verified = outcome_.mismatch.empty();
    result.metrics["cycles"] = clock_.now();
    result.metrics["requests"] = answered_;
    walk_round_trips_.report("walk_round_trip_cycles", result.metrics);
    return result;
  }

 private:
  struct Sent {
    Request request;  ///< Of type kNone while the tag is free.
    Cycle cycle = 0;
    bool extra = false;  ///< A walk or an invalidation, beside the pattern's own requests.
  };

  struct Gpu final : sim::Endpoint {
    Gpu(Driver& owner, const TrafficJob& job, unsigned number)
        : driver(owner),
          index(number),
          plan(job, number),
          unsent(plan.requests()),
          room(plan.window()),
          next_send(plan.next_gap()) {
      for (unsigned tag = 0; tag < wire::kNumTags; ++tag)
        free_tags.push() = static_cast<std::uint16_t>(tag);
    }

    void deliver(const wire::Packet& packet) override {
      if (packet.destination() != index) {
        driver.fail(
            fmt::format("GPU {} received a packet for GPU {}", index, packet.destination()));
      } else if (packet.is_response()) {
        driver.take_response(*this, packet);
      } else {
        driver.take_request(packet);
      }
    }

    Driver& driver;
    unsigned index;
    Plan plan;
    std::uint64_t unsent;
    unsigned room;
    Cycle next_send;
    sim::Ring<std::uint16_t> free_tags;
    sim::Ring<Request> invalidations;  ///< That wait for a tag.
    std::vector<Sent> sent{wire::kNumTags};
  };

  struct Access {
    Request request;
    Cycle done = 0;
  };

  void tick(Cycle now) override {
    if (!started_) start_walkers();
    if (paced_ || !started_) {
      for (const auto& gpu : gpus_) send_due(*gpu);
    }
    started_ = true;
    for (; !in_memory_.empty() && in_memory_.front().done <= now; in_memory_.pop()) {
      fabric_.send(messages_.response(in_memory_.front().request));
    }
    if (!in_memory_.empty()) wake_at(in_memory_.front().done);
  }

  void start_walkers() {
    for (const auto& gpu : gpus_) {
      for (unsigned i = 0; i < gpu->plan.extra_walkers(); ++i) {
        send(*gpu, gpu->plan.next_walk(), /*extra=*/true);
      }
    }
  }

  void send_due(Gpu& gpu) {
    for (; gpu.unsent > 0 && gpu.room > 0; --gpu.unsent, --gpu.room, --unsent_) {
      if (gpu.next_send > clock_.now()) {
        wake_at(gpu.next_send);
        break;
      }
      gpu.next_send = clock_.now() + gpu.plan.next_gap();
      send(gpu, gpu.plan.next_request(), /*extra=*/false);
    }
    send_invalidations(gpu);
  }

  /// They leave the pattern's own requests the tags that those may need.
  void send_invalidations(Gpu& gpu) {
    for (; !gpu.invalidations.empty() &&
           gpu.free_tags.size() > std::min<std::uint64_t>(gpu.room, gpu.unsent);
         gpu.invalidations.pop()) {
      put_on_link(gpu, gpu.invalidations.front(), /*extra=*/true);
    }
  }

  void send(Gpu& gpu, const Request& request, bool extra) {
    put_on_link(gpu, request, extra);
    ++unanswered_;
    if (!gpu.plan.invalidates()) return;
    gpu.invalidations.push() = {.address = request.address,
                                .type = wire::PacketType::kInvalidate,
                                .source = request.source,
                                .destination = request.destination};
    ++unanswered_;
  }

  void put_on_link(Gpu& gpu, Request request, bool extra) {
    request.tag = gpu.free_tags.front();
    gpu.free_tags.pop();
    gpu.sent[request.tag] = {request, clock_.now(), extra};
    const wire::Packet packet = messages_.request(request);
    if (log_ != nullptr) log_->add(packet);
    fabric_.send(packet);
  }

  /// Neither it nor its answer has a payload that would give a wrong address away.
  [[nodiscard]] bool is_stray_invalidation(const Request& request) const {
    return request.type == wire::PacketType::kInvalidate &&
           (request.source >= gpus_.size() ||
            gpus_[request.source]->sent[request.tag].request.address != request.address);
  }

  void take_request(const wire::Packet& packet) {
    const Request request = Request::of(packet);
    if (!messages_.is_intact(packet, request) || is_stray_invalidation(request)) {
      fail(fmt::format("a {} arrived corrupted", describe(request)));
      return;
    }
    if (in_memory_.size() >= most_unanswered_) {
      fail("more requests have arrived than are unanswered, so one was repeated");
      return;
    }
    const Cycle done = clock_.now() + memory_latency_cycles_;
    in_memory_.push() = {request, done};
    wake_at(done);
  }

  void take_response(Gpu& gpu, const wire::Packet& packet) {
    Sent& sent = gpu.sent[packet.tag()];
    if (sent.request.type == wire::PacketType::kNone) {
      fail(fmt::format("GPU {} received a response with tag {}, which it is not using", gpu.index,
                       packet.tag()));
      return;
    }
    if (packet.error()) {
      fail(fmt::format("a {} got an error response, the sign that a reset lost it or its answer",
                       describe(sent.request)));
      return;
    }
    if (!messages_.answers(packet, sent.request)) {
      fail(fmt::format("the answer to a {} is wrong", describe(sent.request)));
      return;
    }
    const bool invalidation = sent.request.type == wire::PacketType::kInvalidate;
    sent.request.type = wire::PacketType::kNone;
    gpu.free_tags.push() = sent.request.tag;
    --unanswered_;
    if (!invalidation && (sent.extra || gpu.plan.walks_only())) {
      walk_round_trips_.add(clock_.now() - sent.cycle);
    }
    if (!sent.extra) {
      // A sum, since the order of the answers depends on the craft.
      outcome_.digest += messages_.contents(sent.request).hash();
      ++answered_;
      ++gpu.room;
      send_due(gpu);
    } else {
      if (!invalidation && unsent_ > 0) send(gpu, gpu.plan.next_walk(), /*extra=*/true);
      send_invalidations(gpu);
    }
    if (unanswered_ == 0 && unsent_ == 0) clock_.stop();
  }

  void fail(const std::string& cause) {
    if (outcome_.mismatch.empty())
      outcome_.mismatch = fmt::format("in cycle {}, {}", clock_.now(), cause);
    clock_.stop();
  }

  [[nodiscard]] std::string describe_hang(sim::Clock::Outcome end) const {
    std::string report = end == sim::Clock::Outcome::kLimit
                             ? fmt::format(
                                   "the run reached limits.simulated_time in cycle {} with {} "
                                   "requests still to send; "
                                   "if it is only long, raise that key with --set",
                                   clock_.now(), unsent_)
                             : fmt::format("deadlock in cycle {}", clock_.now());
    for (const auto& gpu : gpus_) {
      const Sent* oldest = nullptr;
      unsigned count = 0;
      for (const Sent& sent : gpu->sent) {
        if (sent.request.type == wire::PacketType::kNone) continue;
        ++count;
        if (oldest == nullptr || sent.cycle < oldest->cycle) oldest = &sent;
      }
      if (oldest == nullptr) continue;
      report += fmt::format("\n  GPU {} waits for {} answers, the oldest to a {} sent in cycle {}",
                            gpu->index, count, describe(oldest->request), oldest->cycle);
    }
    return report;
  }

  sim::Clock& clock_;
  sim::Fabric& fabric_;
  std::unique_ptr<sim::AccessLog> log_;
  Messages messages_;
  Cycle memory_latency_cycles_;
  bool paced_;
  bool started_ = false;
  std::uint64_t most_unanswered_;
  sim::Ring<Access> in_memory_;  ///< Of all GPUs, in the order in which the accesses end.
  std::vector<std::unique_ptr<Gpu>> gpus_;
  std::uint64_t unsent_ = 0;
  std::uint64_t unanswered_ = 0;
  std::uint64_t answered_ = 0;
  sim::Histogram walk_round_trips_;
  Outcome outcome_;
};

}  // namespace

TrafficResult drive(const TrafficJob& job, sim::Clock& clock, sim::Fabric& fabric) {
  TrafficResult result = Driver(job, clock, fabric).run(job.system.limit_cycles());
  if (job.pattern != Pattern::kUniform && job.load.walkers == 0 &&
      job.system.coherence.invalidate_percent == 0 && result.outcome.verified) {
    result.outcome.figures["trunk_flits_per_read"] =
        static_cast<double>(result.metrics["trunk.flits"]) /
        static_cast<double>(result.metrics["requests"]);
  }
  return result;
}

}  // namespace weft::testbench
