#pragma once
#include <array>
#include <cstdint>

#include "weft/sim/clock.h"
#include "weft/wire/packet.h"

namespace weft::sim::model {

/// What one lane has learnt of where trimming pays (docs/wire-format.md, "Adaptive trimming").
class TrimScores {
 public:
  /// Scores a read that enters the cluster queue. True if its `trim` flag is to be cleared.
  [[nodiscard]] bool clears(const wire::Packet& read, Cycle now) {
    if (last_.at + 1 < now) settle();
    const std::uint64_t address = read.address();
    const auto region = static_cast<unsigned>(((address >> 20U) ^ (address >> 24U)) % kRegions);
    const bool cleared = read.trim() && (read.refetch() || scores_[region] >= kThreshold);
    settle();
    last_ = {now, region, 0};
    if (read.refetch()) {
      last_.change = kRefetchWeight;
    } else if (read.trim() && (!cleared || ++spared_ % kSparedForAPoint == 0)) {
      last_.change = -1;
    }
    return cleared;
  }

 private:
  static constexpr unsigned kRegions = 16;
  static constexpr int kThreshold = 64;
  static constexpr int kRefetchWeight = 2;
  static constexpr int kHighest = 4095;
  static constexpr unsigned kSparedForAPoint = 32;

  /// Takes in the last read, which the one at the very next edge does not see.
  void settle() {
    const int score = scores_[last_.region] + last_.change;
    if (score >= 0 && score <= kHighest) scores_[last_.region] = score;
    last_.change = 0;
  }

  struct Read {
    Cycle at = 0;
    unsigned region = 0;
    int change = 0;
  };

  std::array<int, kRegions> scores_{};
  Read last_;
  unsigned spared_ = 0;  ///< Reads that a score left whole.
};

}  // namespace weft::sim::model
