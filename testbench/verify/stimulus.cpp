#include "stimulus.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft::testbench::verify {

Stimulus::Stimulus(const Machine& machine, sim::Clock& clock, sim::Fabric& fabric,
                   Scoreboard& scoreboard, std::uint64_t seed)
    : clock_(clock),
      fabric_(fabric),
      scoreboard_(scoreboard),
      dice_(seed),
      has_resets_(machine.faults.reset_period_cycles != 0),
      gpus_(std::size_t{machine.shape.clusters} * machine.shape.gpus) {
  for (unsigned gpu = 0; gpu < gpus_.size(); ++gpu) fabric.attach(gpu, *this);
  clock.add(*this);
}

void Stimulus::start(std::function<Phase()> next_phase, Limits limits) {
  next_phase_ = std::move(next_phase);
  phase_left_ = 0;
  cycles_left_ = limits.cycles;
  requests_left_ = limits.requests;
  wake_at(clock_.now());
}

Packet Stimulus::random_packet(PacketType type, unsigned source, unsigned destination,
                               unsigned tag) {
  // The words past its end too, which a switch must not let into a flit.
  std::array<std::uint64_t, (wire::kMaxWords + 1) / 2> noise;  // NOLINT(*-member-init)
  for (std::uint64_t& bits : noise) bits = dice_.bits();
  Packet packet;
  std::memcpy(packet.words.data(), noise.data(), sizeof(packet.words));
  packet.set_type(type);
  packet.set_source(source);
  packet.set_destination(destination);
  packet.set_tag(tag);
  return packet;
}

void Stimulus::tick(sim::Cycle now) {
  std::vector<std::uint32_t>& due = due_[now % due_.size()];
  for (const std::uint32_t header : due) answer({.words = {header}});
  in_service_ -= due.size();
  due.clear();

  if (requests_left_ != 0) {
    if (phase_left_ == 0) {
      phase_ = next_phase_();
      phase_left_ = phase_.cycles;
      for (Gpu& gpu : gpus_) gpu.next_burst = now;
    }
    --phase_left_;
    for (unsigned source = 0; source < gpus_.size(); ++source) {
      const Mix& mix = phase_.mixes[source];
      Gpu& gpu = gpus_[source];
      if (now < gpu.next_burst || gpu.unanswered >= mix.outstanding || mix.destinations.empty()) {
        continue;
      }
      gpu.next_burst = now + dice_.below(mix.gap_cycles + 1);
      for (unsigned n = std::min(mix.burst, mix.outstanding - gpu.unanswered);
           n != 0 && requests_left_ != 0; --n) {
        ask(source, mix);
      }
    }
    if (--cycles_left_ == 0) requests_left_ = 0;
  }
  if (requests_left_ != 0 || in_service_ != 0) wake_at(now + 1);
}

void Stimulus::send(const Packet& packet) {
  scoreboard_.sent(now(), packet);
  fabric_.send(packet);
}

void Stimulus::ask(unsigned source, const Mix& mix) {
  Gpu& gpu = gpus_[source];
  unsigned tag = dice_.word() & mix.tag_mask;
  while (gpu.by_tag[tag].stage != Stage::kFree) tag = dice_.word() & mix.tag_mask;
  const PacketType type = mix.types[dice_.below(mix.types.size())];
  const unsigned destination = mix.destinations[dice_.below(mix.destinations.size())];
  Packet request = random_packet(type, source, destination, tag);
  request.set_trim(dice_.below(4) < mix.trim_in_four);
  if (type == PacketType::kReadRequest) request.set_refetch(dice_.below(4) < mix.refetch_in_four);
  if (mix.address) request.set_address(*mix.address ^ (request.address() & mix.free_address_bits));
  gpu.by_tag[tag] = {.stage = Stage::kAsked, .header = request.words[0], .sent = clock_.now()};
  ++gpu.unanswered;
  ++unanswered_;
  --requests_left_;
  send(request);
}

void Stimulus::answer(const Packet& request) {
  Packet response = random_packet(wire::info(request.type()).answer, request.destination(),
                                  request.source(), request.tag());
  response.set_trim(request.trim());
  response.set_sector(request.sector());
  if (has_resets_) response.set_error(false);  // It then means a loss.
  Transaction& transaction = gpus_[request.source()].by_tag[request.tag()];
  transaction.stage = Stage::kAnswered;
  transaction.answered = clock_.now();
  send(response);
}

void Stimulus::deliver(const Packet& packet) {
  if (packet.is_response()) {
    take_answer(packet);
    return;
  }
  Transaction& transaction = gpus_.at(packet.source()).by_tag[packet.tag()];
  if (std::exchange(transaction.stage, Stage::kInService) != Stage::kAsked) {
    fail(now(), "request delivered twice", "the {}", describe(packet));
  }
  // The fabric ticks first, so what is due now is still answered in this cycle.
  const unsigned delay = dice_.below(phase_.mixes[packet.destination()].service_cycles + 1);
  due_[(clock_.now() + delay) % due_.size()].push_back(packet.words[0]);
  ++in_service_;
  wake_at(clock_.now());
}

void Stimulus::take_answer(const Packet& response) {
  Gpu& gpu = gpus_[response.destination()];
  Transaction& transaction = gpu.by_tag[response.tag()];
  const Packet request{.words = {transaction.header}};
  const bool lost = has_resets_ && response.error();
  const Stage stage = std::exchange(transaction.stage, Stage::kFree);
  const PacketType type =
      response.type() == PacketType::kTrimmedResponse ? PacketType::kReadResponse : response.type();
  if ((stage != Stage::kAnswered && !(lost && stage == Stage::kAsked)) ||
      type != wire::info(request.type()).answer || response.source() != request.destination()) {
    fail(now(), "answer to no request", "the {}", describe(response));
  }
  if (lost) {
    ++failed_;
    scoreboard_.failed(now(), request.source(), request.destination(), request.tag(),
                       static_cast<Time>(transaction.sent));
  }
  --gpu.unanswered;
  --unanswered_;
  response_latency_ = clock_.now() - transaction.answered;
  last_answer_at_ = clock_.now();
}

void Stimulus::require_answered() const {
  if (unanswered_ != 0) {
    fail(now(), "request never answered", "the fabric is idle, and {} still wait", unanswered_);
  }
}

}  // namespace weft::testbench::verify
