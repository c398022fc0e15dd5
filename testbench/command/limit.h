#pragma once
// How full each part of the machine was in a run through the switches, and so which limit binds
// (docs/sweeps.md).
#include <string>
#include <vector>

#include "runner.h"

namespace weft::testbench {

/// One direction of one trunk over time, in shares of what it can carry.
struct TrunkUse {
  struct Interval {
    double cycles;
    double useful;  ///< Headers and payloads.
    double busy;    ///< With padding.
  };

  unsigned from;
  unsigned to;
  std::vector<Interval> intervals;
};

std::vector<TrunkUse> trunk_use(const Result& result, const System& system);

/// What one direction of a trunk can carry.
double trunk_bytes_per_cycle(const System& system);

/// The first of these, the last aside, whose share reaches kFullShare binds; failing that, the
/// first to reach kBindingShare.
struct Limit {
  const char* key;
  const char* name;
  const char* meaning;
};

inline constexpr double kFullShare = 0.85;
inline constexpr double kBindingShare = 0.6;
inline constexpr Limit kLimits[] = {
    {"limit.trunk", "trunk bandwidth",
     "The flit slots in use in the fullest direction of each interval, averaged over the run."},
    {"limit.local", "local links",
     "The flit slots in use in the fuller direction of the busiest GPU's link."},
    {"limit.walkers", "page walkers",
     "The time for which the PEs' walkers were busy, at least: an L2 access for each walk, and "
     "the time of its packets in the fabric."},
    {"limit.in_flight", "latency",
     "The cycles in which a packet was under way. Nothing above is full, so round trips set the "
     "pace, unless the GPUs hide them."}};
inline constexpr const char* kNoLimit = "not the fabric";
inline constexpr const char* kBindsKey = "limit.binds";

/// Adds the keys above to the outcome's figures and labels.
void add_limits(Result& result, const System& system, unsigned pes);

}  // namespace weft::testbench
