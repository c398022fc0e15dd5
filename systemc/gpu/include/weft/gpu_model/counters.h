#pragma once
#include <cstdint>

#include "weft/sim/fabric.h"
#include "weft/sim/histogram.h"

namespace weft::sim {

/// What the simulated GPUs did, summed over all of them.
struct Counters {
  struct Lookups {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
  };

  Lookups l1;  ///< A read that is served by another's fill counts as a hit.
  Lookups l2;
  Lookups l1_tlb;
  Lookups l2_tlb;
  std::uint64_t refetches = 0;  ///< L1 misses on a line of which other sectors were valid.
  std::uint64_t prefetches = 0;
  std::uint64_t prefetch_hits = 0;  ///< Prefetched lines that a read then used.
  std::uint64_t walks = 0;
  std::uint64_t remote_walks = 0;    ///< Walks that read at least one entry across the fabric.
  Histogram walk_round_trip_cycles;  ///< Of each such entry, timed at the walker.

  void report(Metrics& metrics) const {
    const auto add = [&](const std::string& name, const Lookups& lookups) {
      metrics["gpu." + name + ".hits"] = lookups.hits;
      metrics["gpu." + name + ".misses"] = lookups.misses;
    };
    add("l1", l1);
    add("l2", l2);
    add("l1_tlb", l1_tlb);
    add("l2_tlb", l2_tlb);
    metrics["gpu.refetches"] = refetches;
    metrics["gpu.prefetches"] = prefetches;
    metrics["gpu.prefetch_hits"] = prefetch_hits;
    metrics["gpu.walks"] = walks;
    metrics["gpu.remote_walks"] = remote_walks;
    walk_round_trip_cycles.report("walk_round_trip_cycles", metrics);
  }
};

}  // namespace weft::sim
