#pragma once
#include <cstdint>

#include "weft/device/types.h"

namespace weft::ring {

/// A hybrid logical clock in one word: 48 bits of time, in ticks of 1,024 ns, above a counter of 16
/// that carries into them. Each party has its own, so its stamps never repeat or go back, and an
/// event has a later stamp than all that could have caused it. Ranks break ties between parties.
struct Clock {
  static constexpr unsigned kTickBits = 10;
  static constexpr unsigned kCounterBits = 16;

  /// The latest physical time that had been heard of when `stamp` was made.
  static WEFT_HOST_DEVICE constexpr std::uint64_t time_ns(std::uint64_t stamp) {
    return stamp >> kCounterBits << kTickBits;
  }

  /// Stamps an event of the party's own.
  WEFT_HOST_DEVICE constexpr std::uint64_t tick(std::uint64_t now_ns = 0) {
    const std::uint64_t physical = now_ns >> kTickBits << kCounterBits;
    last = physical > last ? physical : last + 1;
    return last;
  }

  /// Stamps the arrival of something that bears `stamp`.
  WEFT_HOST_DEVICE constexpr std::uint64_t receive(std::uint64_t stamp, std::uint64_t now_ns) {
    if (stamp > last) last = stamp;
    return tick(now_ns);
  }

  std::uint64_t last;
};

}  // namespace weft::ring
