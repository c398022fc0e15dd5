#include "fabric/fault_injector.h"

#include <fmt/core.h>

#include <utility>

namespace weft::sim {
namespace {

/// Cuts and stalls last up to this many trunk time-outs, so some are noticed and some are not.
constexpr unsigned kLongestTimeouts = 3;
constexpr unsigned kAllChannels = (1U << wire::kNumChannels) - 1;

}  // namespace

FaultInjector::FaultInjector(const System::Faults& faults, std::uint64_t seed, Targets targets)
    : faults_(faults), targets_(std::move(targets)), random_(seed ^ 0xfa017U) {}

// The standard distributions differ between libraries; the engine does not.
std::uint64_t FaultInjector::between(std::uint64_t low, std::uint64_t high) {
  return low + (random_() % (high - low + 1));
}

void FaultInjector::resume() {
  if (stopped_) return;
  if (faults_.corrupt_one_in != 0) targets_.switches.set_error_rate(1.0 / faults_.corrupt_one_in);
  repeat(faults_.link_down_period_cycles, &FaultInjector::cut_trunk);
  repeat(faults_.stall_period_cycles, &FaultInjector::stall_gpu);
  repeat(faults_.policy_period_cycles, &FaultInjector::change_policy);
  repeat(faults_.reset_period_cycles, &FaultInjector::reset_switch);
}

void FaultInjector::stop() {
  stopped_ = true;
  targets_.switches.set_error_rate(0);
  pause();
}

void FaultInjector::pause() {
  for (const auto& [due, event] : std::exchange(events_, {})) {
    if (event.ends_a_fault) event.action();
  }
  events_.clear();
  next_due_ = kNever;
}

void FaultInjector::schedule(std::uint64_t delay, Event event) {
  events_.emplace(cycle_ + delay, std::move(event));
  next_due_ = events_.begin()->first;
}

void FaultInjector::repeat(unsigned period_cycles, void (FaultInjector::*fault)()) {
  if (period_cycles == 0) return;
  schedule(between(1, (2ULL * period_cycles) - 1), {[this, fault] { (this->*fault)(); }, false});
}

void FaultInjector::end_after(std::uint64_t cycles, std::string name, std::function<void()> end) {
  auto action = [this, begin = targets_.watch.now, name = std::move(name), end = std::move(end)] {
    targets_.watch.tell_span(begin, "faults", name);
    end();
  };
  schedule(cycles, {std::move(action), true});
}

void FaultInjector::run_due() {
  while (!events_.empty() && events_.begin()->first <= cycle_) {
    events_.extract(events_.begin()).mapped().action();
  }
  next_due_ = events_.empty() ? kNever : events_.begin()->first;
}

void FaultInjector::cut_trunk() {
  const unsigned clusters = targets_.shape.clusters;
  const auto from = static_cast<unsigned>(between(0, clusters - 1));
  const auto to = static_cast<unsigned>((from + between(1, clusters - 1)) % clusters);
  const bool both_ways = between(0, 1) == 0;
  const auto set_cut = [=, this](bool cut) {
    targets_.switches.set_cut(from, to, cut);
    if (both_ways) targets_.switches.set_cut(to, from, cut);
  };
  set_cut(true);
  const Cycle first = cycle_;
  end_after(between(1, kLongestTimeouts * targets_.shape.trunk_timeout_cycles),
            fmt::format("link down {} {} {}", from, both_ways ? "<->" : "->", to), [=, this] {
              set_cut(false);
              targets_.watch.tell(&Probe::trunk_restored, from, to, first, cycle_);
              if (both_ways) targets_.watch.tell(&Probe::trunk_restored, to, from, first, cycle_);
              repeat(faults_.link_down_period_cycles, &FaultInjector::cut_trunk);
            });
}

void FaultInjector::stall_gpu() {
  const auto gpu =
      static_cast<unsigned>(between(0, (targets_.shape.clusters * targets_.shape.gpus) - 1));
  const auto sending = static_cast<unsigned>(between(0, kAllChannels));
  const auto taking = static_cast<unsigned>(between(1, kAllChannels));
  targets_.links.block(gpu, sending, taking);
  end_after(between(1, kLongestTimeouts * targets_.shape.trunk_timeout_cycles),
            fmt::format("stall GPU {}", gpu), [=, this] {
              targets_.links.block(gpu, 0, 0);
              repeat(faults_.stall_period_cycles, &FaultInjector::stall_gpu);
            });
}

// Firmware would have to be told that a switch vanished in the middle of its access. And without
// packets, the firmware's work would keep the fabric awake for the next fault, and so on for ever.
bool FaultInjector::can_interrupt() const {
  return !targets_.manager.busy() && targets_.packets_under_way != 0;
}

void FaultInjector::change_policy() {
  const std::uint64_t bits = random_();
  firmware::Policy policy{.stitch = (bits & 1U) != 0,
                          .pool = (bits & 2U) != 0,
                          .trim = (bits & 4U) != 0,
                          .sequence = (bits & 8U) != 0,
                          .pack = (bits & 16U) != 0,
                          .adapt = (bits & 32U) != 0,
                          .urgent = (bits & 64U) != 0,
                          .urgent_types = 0};
  // Mostly short windows, and now and then any.
  policy.window_cycles = static_cast<unsigned>(random_() % (1U << between(0, 10)));
  for (unsigned code = 1; code <= wire::kNumTypes; ++code) {
    if (wire::kTypes[code].may_be_urgent && between(0, 2) == 0) policy.urgent_types |= 1U << code;
  }
  const auto cluster = static_cast<unsigned>(between(0, targets_.shape.clusters - 1));
  if (can_interrupt()) targets_.manager.set_policy(cluster, policy);
  repeat(faults_.policy_period_cycles, &FaultInjector::change_policy);
}

void FaultInjector::reset_switch() {
  if (!can_interrupt()) {
    repeat(faults_.reset_period_cycles, &FaultInjector::reset_switch);
    return;
  }
  pause();
  targets_.reset(static_cast<unsigned>(between(0, targets_.shape.clusters - 1)));
}

}  // namespace weft::sim
