#pragma once
// What the runtime must know of collectives to say what a PE waits for, or how two PEs disagree.
#include <cstdint>

#include "weft/device/numbers.h"
#include "weft/device/reduction.h"

namespace weft {

enum class Collective : std::uint8_t {
  kAllGather,
  kReduceScatter,
  kAllReduce,
  kBroadcast,
  kAllToAll,
};

namespace device {

WEFT_HOST_DEVICE constexpr bool reduces(Collective collective) {
  return collective == Collective::kReduceScatter || collective == Collective::kAllReduce;
}

WEFT_HOST_DEVICE constexpr bool has_root(Collective collective) {
  return collective == Collective::kBroadcast;
}

// Whether a buffer has a part for each member, and not just one.

WEFT_HOST_DEVICE constexpr bool source_has_parts(Collective collective) {
  return collective == Collective::kReduceScatter || collective == Collective::kAllToAll;
}
WEFT_HOST_DEVICE constexpr bool destination_has_parts(Collective collective) {
  return collective == Collective::kAllGather || collective == Collective::kAllToAll;
}
WEFT_HOST_DEVICE constexpr bool has_parts(Collective collective) {
  return source_has_parts(collective) || destination_has_parts(collective);
}
/// Whether the source is the larger buffer.
WEFT_HOST_DEVICE constexpr bool scatters(Collective collective) {
  return source_has_parts(collective) && !destination_has_parts(collective);
}

/// Wait::team in a communicator's collective.
inline constexpr int kInCollective = -1;

/// A call in one word, as a Fault of kDisagreement holds it.
struct CallSummary {
  static constexpr unsigned kCountBits = 48;

  Collective collective{};
  DataType type{};
  Reduction reduction{};
  std::uint64_t count = 0;

  [[nodiscard]] constexpr std::uint64_t pack() const {
    const std::uint64_t codes = static_cast<unsigned>(collective) |
                                static_cast<unsigned>(type) << 4U |
                                static_cast<unsigned>(reduction) << 8U;
    return codes << kCountBits | count;
  }
  static constexpr CallSummary unpack(std::uint64_t bits) {
    const std::uint64_t codes = bits >> kCountBits;
    return {static_cast<Collective>(codes & 15U), static_cast<DataType>(codes >> 4U & 15U),
            static_cast<Reduction>(codes >> 8U & 15U), bits - (codes << kCountBits)};
  }
};

}  // namespace device
}  // namespace weft
