#pragma once
#include <cstdint>
#include <memory>

#include "weft/gpu_model/access_log.h"
#include "weft/gpu_model/address_space.h"
#include "weft/gpu_model/counters.h"
#include "weft/gpu_model/event_wheel.h"
#include "weft/gpu_model/host_memory.h"
#include "weft/sim/fabric.h"
#include "weft/system/system.h"

namespace weft::sim {

/// What all simulated GPUs of a run share. It must outlive them.
class Context {
 public:
  /// `machine` and `network` must outlive it. The GPUs tick after the parts already on `clock`.
  Context(Clock& clock, Fabric& network, const System& machine, std::uint64_t seed)
      : system(machine),
        fabric(network),
        wheel(clock),
        space(machine.gpus(), machine.limits.heap_bytes),
        clock_(clock),
        random_state_(seed) {}

  void invalidation_sent() { ++invalidations_; }
  void invalidation_answered() {
    if (--invalidations_ == 0 && finishing_) clock_.stop();
  }

  /// Once the GPUs' work has ended, runs the clock until their invalidations have been answered.
  Clock::Outcome finish() {
    finishing_ = true;
    return invalidations_ == 0 ? Clock::Outcome::kStopped : clock_.run(system.limit_cycles());
  }

  /// The next number below `bound` that the seed gives (SplitMix64: the same with every library).
  std::uint32_t random(std::uint32_t bound) {
    std::uint64_t x = random_state_ += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30U) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27U) * 0x94d049bb133111eb;
    return static_cast<std::uint32_t>((x >> 32U) * bound >> 32U);
  }

  const System& system;
  Fabric& fabric;
  Arena arena;
  EventWheel wheel;
  AddressSpace space;
  Counters counters;
  std::unique_ptr<AccessLog> log;  ///< Null unless the run is recorded.

 private:
  Clock& clock_;
  std::uint64_t random_state_;
  std::uint64_t invalidations_ = 0;  ///< Unanswered.
  bool finishing_ = false;
};

}  // namespace weft::sim
