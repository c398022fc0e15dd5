#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "weft/sim/fabric.h"
#include "weft/sim/shape.h"
#include "weft/system/system.h"

namespace weft::sim {

/// Counts the packets that the fabric delivers: by type, by link and over time, in bounded memory.
/// It sees nothing of the switches' insides, so it is the same for the RTL and for its model.
class Census {
 public:
  Census(const Shape& shape, Fill fill);

  void add(const wire::Packet& packet, Cycle now, std::uint64_t latency_cycles);

  /// Both for a run that ended at `end`.
  void report(Cycle end, Metrics& metrics);
  [[nodiscard]] Series timeline(Cycle end);

 private:
  /// What one direction of one trunk delivered in an interval.
  struct Bytes {
    std::uint64_t useful = 0;
    std::uint64_t padding = 0;  ///< Had each packet travelled in flits of its own.
  };

  static constexpr std::size_t kIntervals = 128;
  using Intervals = std::array<Bytes, kIntervals>;
  using ByType = std::array<std::uint64_t, wire::kNumTypes + 1>;

  /// Doubles the intervals' length until the last ends after `now`.
  void reach(Cycle now);

  const Shape& shape_;
  Fill fill_;
  ByType flits_{};
  ByType padding_bytes_{};
  std::array<unsigned, wire::kMaxGpus> cluster_of_{};

  std::array<Histogram, wire::kNumTypes + 1> latencies_;
  ByType trunk_packets_{};
  std::array<std::uint64_t, wire::kMaxGpus> flits_up_{};
  std::array<std::uint64_t, wire::kMaxGpus> flits_down_{};
  unsigned interval_bits_ = 7;
  std::vector<Intervals> directions_;  ///< By source and destination cluster.
};

}  // namespace weft::sim
