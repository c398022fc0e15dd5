#pragma once
// A message, and its form in a ring.
#include <cstdint>

#include "weft/device/ring/topics.h"
#include "weft/device/ring/words.h"

namespace weft::ring {

inline constexpr unsigned kMessageBytes = 64;

enum class Priority : std::uint8_t { kNormal, kHigh };

struct Message {
  /// The payload. Bytes past those that were sent are zeros.
  template <class T>
  [[nodiscard]] WEFT_HOST_DEVICE T as() const {
    return detail::value_of<T>(payload);
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool is_about(const Topic& topic) const {
    return is_published && tag == topic.hash();
  }

  detail::Words<kMessageBytes / 8> payload;
  std::uint64_t clock;  ///< The sender's Clock.
  std::uint32_t tag;    ///< The sender's own, or the hash of the topic.
  Address sender;
  Priority priority;
  bool is_published;
};

namespace detail {

// A ring has one sender and one receiver, and message n lies in slot n % depth. The lowest bit of
// each word of a slot says which lap wrote it, so the receiver needs no flag and the sender no
// fence: a message is there once all of its words are. The last word keeps the displaced bits.

using Slot = Words<kMessageBytes / 8 + 2>;
/// A slot has room for so many pairs of words. So it starts a line, and crosses a switch in two
/// packets.
inline constexpr unsigned kSlotPairs = 8;
inline constexpr unsigned kClockWord = kMessageBytes / 8;
inline constexpr unsigned kLastWord = kClockWord + 1;
inline constexpr unsigned kPublishedBit = 16;

/// `depth` is a power of two. The first lap differs from fresh memory.
WEFT_HOST_DEVICE unsigned lap_of(std::uint32_t number, std::uint32_t depth) {
  return (number & depth) == 0 ? 1 : 0;
}

WEFT_HOST_DEVICE std::uint64_t slot_address(std::uint64_t ring, std::uint32_t number,
                                            std::uint32_t depth, unsigned pair_stride) {
  return ring + (number & (depth - 1)) * kSlotPairs * pair_stride;
}

WEFT_HOST_DEVICE std::uint64_t with_lowest(std::uint64_t word, unsigned bit) {
  return (word & ~std::uint64_t{1}) | (bit & 1U);
}

WEFT_HOST_DEVICE Slot seal(const Message& message, unsigned lap) {
  Slot slot;
  unsigned bits = lap | (message.is_published ? 1U << kPublishedBit : 0);
  for (unsigned i = 0; i < kLastWord; ++i) {
    const std::uint64_t word = i == kClockWord ? message.clock : message.payload.at[i];
    bits |= (static_cast<unsigned>(word) & 1U) << (i + 1);
    slot.at[i] = with_lowest(word, lap);
  }
  slot.at[kLastWord] = std::uint64_t{message.tag} << 32U | bits;
  return slot;
}

WEFT_HOST_DEVICE bool is_whole(const Slot& slot, unsigned lap) {
  unsigned others = 0;
  for (const std::uint64_t word : slot.at) others |= static_cast<unsigned>(word) ^ lap;
  return (others & 1U) == 0;
}

WEFT_HOST_DEVICE Message open(const Slot& slot, Address sender, Priority priority) {
  const auto bits = static_cast<unsigned>(slot.at[kLastWord]);
  Message message;
  for (unsigned i = 0; i < kClockWord; ++i) {
    message.payload.at[i] = with_lowest(slot.at[i], bits >> (i + 1));
  }
  message.clock = with_lowest(slot.at[kClockWord], bits >> kLastWord);
  message.tag = static_cast<std::uint32_t>(slot.at[kLastWord] >> 32U);
  message.sender = sender;
  message.priority = priority;
  message.is_published = (bits >> kPublishedBit & 1U) != 0;
  return message;
}

template <class T>
WEFT_HOST_DEVICE Message message_of(const T& payload, std::uint32_t tag, bool is_published) {
  return {words_of<kMessageBytes / 8>(payload), 0, tag, 0, Priority::kNormal, is_published};
}

}  // namespace detail
}  // namespace weft::ring
