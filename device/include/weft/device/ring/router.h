#pragma once
#include <cstdint>

#include "weft/device/handles.h"

namespace weft::ring {

/// What a message is sent to: an actor, or a name that a route leads to one.
using Address = std::uint16_t;
/// The host of the actor's own PE. Programs choose their addresses below it.
inline constexpr Address kHost = 0xfffe;

namespace detail {

/// From an address to one of an actor's queues: a hash table with linear probing, at most half
/// full, that only the host writes. An entry is the address above the queue.
struct Router {
  static constexpr std::uint32_t kEmpty = UINT32_MAX;
  static constexpr unsigned kNoQueue = 0xffff;

  static WEFT_HOST_DEVICE constexpr std::uint32_t entry(Address address, unsigned queue) {
    return std::uint32_t{address} << 16U | queue;
  }
  /// Fibonacci hashing, by the highest bits, which spreads addresses with any stride.
  static WEFT_HOST_DEVICE constexpr std::uint32_t first_slot(Address address, std::uint32_t slots) {
    return (address * 0x9e3779b9U >> 16U) * slots >> 16U;
  }

  [[nodiscard]] WEFT_DEVICE unsigned find(Address address) const {
    for (std::uint32_t slot = first_slot(address, slots);; slot = (slot + 1) & (slots - 1)) {
      const std::uint32_t found = entries.load(slot);
      if (found >> 16U == address || found == kEmpty) return found & kNoQueue;
    }
  }

  Symmetric<std::uint32_t> entries;
  std::uint32_t slots;  ///< A power of two.
};

}  // namespace detail
}  // namespace weft::ring
