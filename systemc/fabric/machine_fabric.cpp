#include "fabric/machine_fabric.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "weft/system/error.h"

namespace weft::sim {
namespace {

using regs::Counter;

/// With packets under way, one arrives well within this many trunk time-outs.
constexpr Cycle kStallTimeouts = 1000;

/// After a reset, a fabric that has delivered nothing for this many is taken to be empty.
constexpr Cycle kDrainTimeouts = 8;

constexpr std::array<std::pair<const char*, Counter>, 12> kTrunkCounters{{
    {"flits", Counter::kFlits},
    {"packets", Counter::kLanePackets},
    {"stitched", Counter::kStitched},
    {"pieces", Counter::kPieces},
    {"pooled", Counter::kPooled},
    {"trimmed", Counter::kTrimmed},
    {"untrimmed", Counter::kUntrimmed},
    {"urgent", Counter::kUrgent},
    {"crc_errors", Counter::kCrcErrors},
    {"replays", Counter::kReplays},
    {"link_downs", Counter::kLinkDowns},
    {"peer_resets", Counter::kPeerResets},
}};

constexpr unsigned kRequestChannels = 0b0101;
constexpr unsigned kAllChannels = 0b1111;

}  // namespace

MachineFabric::MachineFabric(Clock& clock, const System& system, Craft craft, std::uint64_t seed,
                             const Instruments& instruments, const MakeSwitches& make_switches)
    : clock_(clock),
      shape_(system),
      policy_(make_policy(system, craft)),
      watch_{instruments},
      links_(shape_, wires_, *this),
      switches_(make_switches(shape_, wires_, watch_)),
      manager_(shape_, *switches_, watch_),
      injector_(system.faults, seed,
                {shape_, *switches_, links_, manager_, watch_,
                 [this](unsigned cluster) { reset_switch(cluster); }, under_way_}),
      settle_cycles_(shape_.local_latency_cycles + (shape_.trunk_timeout_cycles / 2)),
      sent_at_(std::size_t{wire::kMaxGpus} * wire::kNumTags),
      census_(shape_, system.gpu.fill) {
  if (system.faults.reset_period_cycles != 0) transactions_.emplace(wire::kMaxGpus);
  boot();
  injector_.resume();
  clock.add(*this);
}

void MachineFabric::boot() {
  for (unsigned cluster = 0; cluster < shape_.clusters; ++cluster) manager_.boot(cluster, policy_);
  manager_.wait_for_trunks();
  // Long enough for the first credits to cross too, so that the first packet finds the fabric as a
  // later one would.
  constexpr Time kCyclesToConfigure = 128;
  watch_.now = -((kCyclesToConfigure * shape_.clusters) + (3 * Time{shape_.trunk_timeout_cycles}));
  while (watch_.now < -1 || manager_.busy()) {
    ++watch_.now;
    clock_switches();
  }
}

void MachineFabric::attach(unsigned gpu, Endpoint& endpoint) { endpoints_.at(gpu) = &endpoint; }

void MachineFabric::send(const wire::Packet& packet) {
  const unsigned gpus = shape_.clusters * shape_.gpus;
  if (packet.source() >= gpus || packet.destination() >= gpus) [[unlikely]] {
    throw RunError(fmt::format("a packet from GPU {} to GPU {}, in a machine of {} GPUs",
                               packet.source(), packet.destination(), gpus));
  }
  sent_at_[transaction_of(packet)] = static_cast<std::uint32_t>(clock_.now());
  links_.send(packet);
  if (transactions_) [[unlikely]] {
    transactions_->sent(packet);
    if (packet.is_response()) last_progress_ = cycle_;
  }
  if (under_way_++ == 0) last_progress_ = cycle_;
  wake_at(clock_.now());
}

std::size_t MachineFabric::queued_requests(unsigned gpu) const {
  return links_.queued_requests(gpu);
}

void MachineFabric::run_firmware(unsigned cluster, std::string name, Manager::Task task) {
  manager_.run(cluster, std::move(name), std::move(task));
  stay_awake(settle_cycles_);
}

void MachineFabric::send_undeliverable(unsigned gpu, const wire::Packet& packet) {
  links_.send_as_is(gpu, packet);
  stay_awake(settle_cycles_);
}

void MachineFabric::reset_idle_switch(unsigned cluster, Manager::Task before_boot) {
  if (under_way_ != 0 || manager_.busy() || recovering_since_) {
    throw RunError(fmt::format("switch {} was to be reset while idle, but has work", cluster));
  }
  if (!transactions_) transactions_.emplace(wire::kMaxGpus);
  injector_.pause();
  run_firmware(cluster, "before the boot", std::move(before_boot));
  reset_switch(cluster);
}

void MachineFabric::stop_faults() {
  injector_.stop();
  // What the last fault swallowed is sent again after a time-out.
  stay_awake(settle_cycles_ + (2 * Cycle{shape_.trunk_timeout_cycles}));
}

void MachineFabric::stay_awake(Cycle cycles) {
  awake_until_ = std::max(awake_until_, cycle_ + cycles);
  wake_at(clock_.now());
}

void MachineFabric::tick(Cycle now) {
  watch_.now = std::max(watch_.now + 1, static_cast<Time>(now));
  clock_switches();
  links_.cycle(cycle_);
  injector_.cycle();
  if (recovering_since_) [[unlikely]] {
    recover();
  }

  if (under_way_ != 0) {
    ++in_flight_cycles_;
    wake_at(now + 1);
    const Cycle patience = (kStallTimeouts * shape_.trunk_timeout_cycles) + (2 * settle_cycles_);
    if (cycle_ - last_progress_ > patience) [[unlikely]] {
      report_stall();
    }
    return;
  }
  if (manager_.busy() || recovering_since_ || links_.any_queued()) {
    stay_awake(shape_.local_latency_cycles + settle_cycles_);
  }
  if (cycle_ < std::max(awake_until_, last_progress_ + settle_cycles_)) wake_at(now + 1);
}

void MachineFabric::clock_switches() {
  ++cycle_;
  if (watch_.has_probes()) [[unlikely]] {
    clock_switches_watched();
  } else {
    switches_->cycle(cycle_);
  }
  if (manager_.busy()) [[unlikely]] {
    manager_.cycle();
  }
}

void MachineFabric::clock_switches_watched() {
  for (std::size_t n = 0; n < wires_.packets_up.size() && wires_.packets_up[n].due <= cycle_; ++n) {
    watch_.tell(&Probe::packet_in, wires_.packets_up[n].port, wires_.packets_up[n].packet);
  }
  for (std::size_t n = 0; n < wires_.credits_up.size() && wires_.credits_up[n].due <= cycle_; ++n) {
    watch_.tell(&Probe::credit_in, wires_.credits_up[n].port, wires_.credits_up[n].channels);
  }
  const std::size_t packets = wires_.packets_down.size();
  const std::size_t credits = wires_.credits_down.size();
  switches_->cycle(cycle_);
  for (std::size_t n = packets; n < wires_.packets_down.size(); ++n) {
    watch_.tell(&Probe::packet_out, wires_.packets_down[n].port, wires_.packets_down[n].packet);
  }
  for (std::size_t n = credits; n < wires_.credits_down.size(); ++n) {
    watch_.tell(&Probe::credit_out, wires_.credits_down[n].port, wires_.credits_down[n].channels);
  }
}

void MachineFabric::deliver(const wire::Packet& packet) {
  Endpoint* const endpoint = endpoints_[packet.destination()];
  if (endpoint == nullptr || under_way_ == 0) [[unlikely]] {
    throw RunError(fmt::format("the fabric delivered a packet that nobody sent (header {:#010x})",
                               packet.words[0]));
  }
  census_.add(packet, clock_.now(),
              static_cast<std::uint32_t>(clock_.now()) - sent_at_[transaction_of(packet)]);
  --under_way_;
  last_progress_ = cycle_;
  if (transactions_) [[unlikely]] {
    transactions_->delivered(packet);
  }
  endpoint->deliver(packet);
}

void MachineFabric::block_all(unsigned sending_channels) {
  for (unsigned gpu = 0; gpu < shape_.clusters * shape_.gpus; ++gpu) {
    links_.block(gpu, sending_channels, /*taking=*/0);
  }
}

// No request is sent until the fabric has drained. What is then unanswered was lost, and its tag
// can be used again with no fear of a late response.
void MachineFabric::reset_switch(unsigned cluster) {
  ++resets_;
  recovering_since_ = watch_.now;
  watch_.tell(&Probe::switch_reset, cluster);
  switches_->reset(cluster);
  links_.reset(cluster);
  block_all(kRequestChannels);
  for (unsigned gpu = 0; gpu < shape_.gpus; ++gpu) {
    links_.block((cluster * shape_.gpus) + gpu, kAllChannels, /*taking=*/0);
  }
  manager_.boot(cluster, policy_);
  manager_.run(cluster, "open the ports", [this](const Firmware&) { block_all(kRequestChannels); });
  manager_.wait_for_trunks();
}

void MachineFabric::recover() {
  if (manager_.busy() || transactions_->any_in_service()) last_progress_ = cycle_;
  const Cycle drained_after = (kDrainTimeouts * shape_.trunk_timeout_cycles) +
                              regs::pool::kWindowCycles.max() + (2 * settle_cycles_);
  if (cycle_ - last_progress_ < drained_after) return;

  const std::vector<wire::Packet> errors = transactions_->fail_lost(links_);
  failed_requests_ += errors.size();
  under_way_ = 0;
  links_.for_each_queued([this](const wire::Packet&) { ++under_way_; });
  last_progress_ = cycle_;
  watch_.tell_span(*std::exchange(recovering_since_, std::nullopt), "faults", "reset and recovery");
  block_all(0);
  injector_.resume();
  for (const wire::Packet& error : errors) endpoints_[error.destination()]->deliver(error);
}

void MachineFabric::report_stall() {
  const Cycle quiet = cycle_ - last_progress_;
  throw RunError(fmt::format(
      "the fabric hangs: {} packets are under way and none has arrived for {} cycles; the switches "
      "dropped {}",
      under_way_, quiet, read_totals().dropped));
}

// The machine's clock stands still meanwhile: the run is over, or is not to be disturbed.
firmware::Totals MachineFabric::read_totals() {
  firmware::Totals sum;
  manager_.add_totals(sum);
  while (manager_.busy()) {
    ++watch_.now;
    clock_switches();
  }
  return sum;
}

Metrics MachineFabric::metrics() {
  const firmware::Totals totals = read_totals();
  Metrics metrics{{"flit_hops", totals[Counter::kFlitHops]},
                  {"trunk.useful_bytes", 4 * totals[Counter::kUsefulWords]}};
  for (const auto& [name, counter] : kTrunkCounters) {
    metrics[fmt::format("trunk.{}", name)] = totals[counter];
  }
  metrics["in_flight_cycles"] = in_flight_cycles_;
  census_.report(clock_.now(), metrics);
  if (transactions_) {
    metrics["resets"] = resets_;
    metrics["failed_requests"] = failed_requests_;
  }
  return metrics;
}

}  // namespace weft::sim
