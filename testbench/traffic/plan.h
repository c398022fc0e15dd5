#pragma once
#include <cstdint>

#include "contents.h"
#include "messages.h"
#include "weft/gpu_model/invalidation_mix.h"
#include "weft/testbench/traffic.h"

namespace weft::testbench {

/// Throws InputError if the fabric of `job.system` cannot carry `job.load`.
void check_load(const TrafficJob& job);

/// The requests that one GPU makes. They depend on the seed, and never on the fabric's timing.
class Plan {
 public:
  Plan(const TrafficJob& job, unsigned gpu);

  /// How many requests the GPU makes, and how many may be unanswered at once.
  [[nodiscard]] std::uint64_t requests() const { return requests_; }
  [[nodiscard]] unsigned window() const { return window_; }

  /// Walkers that run beside the requests. Without other traffic, the walks are the requests.
  [[nodiscard]] unsigned extra_walkers() const { return walks_only_ ? 0 : walkers_; }
  [[nodiscard]] bool walks_only() const { return walks_only_; }

  /// These leave the tag to the caller.
  Request next_request();
  Request next_walk();

  /// Call once a request: whether an invalidation follows it.
  bool invalidates() {
    return mix_.follows_request([this](unsigned bound) { return invalidations_.below(bound); });
  }

  /// Cycles from one request to the next, at least.
  std::uint64_t next_gap() {
    return interval_cycles_ == 0 ? 0 : 1 + gaps_.below(2 * interval_cycles_ - 1);
  }

 private:
  /// A GPU outside the `count` that start at `first`.
  std::uint8_t pick_outside(Random& random, unsigned first, unsigned count) const;

  Pattern pattern_;
  std::uint8_t gpu_;
  unsigned gpus_;
  unsigned cluster_start_;
  unsigned cluster_size_;
  unsigned walkers_;
  bool walks_only_;
  std::uint32_t interval_cycles_;
  std::uint64_t requests_ = 0;
  unsigned window_ = 0;
  Random random_;
  Random walks_;
  Random gaps_;
  Random invalidations_;
  sim::InvalidationMix mix_;
};

}  // namespace weft::testbench
