#pragma once
// What an actor and its host share. docs/ring-internals.md says how they use it.
#include <cstdint>

#include "weft/device/ring/clock.h"
#include "weft/device/ring/health.h"
#include "weft/device/ring/message.h"

namespace weft::ring::detail {

/// publish() keeps a bit for each.
inline constexpr unsigned kMostQueues = 64;

/// An actor's end of a ring.
struct alignas(16) Link {
  /// For `pe`, once both addresses can be used as they are.
  static constexpr std::int16_t kResolved = -1;

  [[nodiscard]] WEFT_DEVICE Slot read_slot(std::uint32_t number, std::uint32_t depth) const {
    return read_near<kLastWord + 1>(slot_address(ring, number, depth, pair_stride), pair_stride);
  }

  std::uint64_t ring;    ///< In the receiver's memory. Zero if there is none.
  std::uint64_t credit;  ///< In the sender's: how many messages the receiver will never need again.
  std::uint32_t count;   ///< Sent or taken.
  std::uint32_t credited;  ///< The credit, as last read or written.
  Address peer;
  std::uint16_t skips;  ///< Turns for which a receiver leaves it alone.
  std::uint16_t pair_stride;
  std::int16_t pe;  ///< Whose copy of the peer's address is meant.
};

/// The start of a checkpoint. The input Links follow, those of high priority first; then two output
/// Links for each queue, by Priority; and then the program's own state.
struct alignas(16) Progress {
  Clock clock;
  std::uint64_t handled;  ///< The call of start() counts as the first message.
  std::uint64_t sent;
  std::uint32_t errors;
  std::uint32_t tables;  ///< The generation in use. Its parity picks one of two copies.
};

/// From the host to an actor, in mapped memory.
struct alignas(64) Orders {
  /// In its low half, the one launch that may act as this actor, or zero; above, the restarts.
  std::uint64_t incarnation;
  /// Its low half counts up, and its high half is a generation of the tables. The actor answers
  /// between messages, after a checkpoint that has those tables in use.
  std::uint64_t question;
  std::uint64_t host_beats;  ///< Moves while the host's process lives.
};

/// Why an actor cannot go on. A restart would not help.
enum class Trouble : std::uint8_t { kNone, kNoRoute, kNoRing, kNoTopic };

/// From an actor to the host, in mapped memory.
struct alignas(64) Report {
  static constexpr std::uint64_t kBlocked = 1U << 16U;
  static constexpr std::uint64_t kReplaying = 1U << 17U;

  // At each beat.
  std::uint64_t pulse;
  std::uint64_t handled;
  std::uint64_t replayed;    ///< Over all incarnations.
  std::uint64_t duplicates;  ///< Likewise.
  std::uint64_t sent;
  std::uint64_t doing;  ///< Those two bits. With kBlocked, the receiver that has no room is below.
  // At each answer. The number is written last.
  std::uint64_t answer_handled;
  std::uint64_t answer_sent;
  std::uint64_t answer;

  std::uint64_t trouble;  ///< A Trouble, above an Address.
};

/// What never changes for one actor. The addresses are in its own heap or its host's memory.
struct alignas(16) Setup {
  std::uint64_t checkpoints;    ///< Two, after 16 bytes whose first word says which is whole.
  std::uint64_t log;            ///< `depth` LogEntries.
  std::uint64_t routes;         ///< Two tables, `route_stride` entries apart.
  std::uint64_t subscriptions;  ///< Two tables, side by side.
  std::uint64_t orders;
  std::uint64_t report;
  std::uint64_t heartbeat_ns;
  std::uint64_t
      orphan_ns;  ///< It ends once its host has been still for so long, unless that is zero.
  std::uint32_t route_slots;
  std::uint32_t route_stride;
  std::uint32_t subscription_slots;
  std::uint32_t depth;
  std::uint32_t checkpoint_interval;
  std::uint32_t checkpoint_bytes;
  std::uint16_t inputs;
  std::uint16_t high_inputs;
  std::uint16_t queues;
  Address address;
};

/// Which input message number `handled` came from, and the clock once it had: all that a replay
/// cannot work out again.
struct LogEntry {
  std::uint64_t number_and_input;  ///< `handled` once it is counted, above 16 bits for the input.
  std::uint64_t clock;
};

/// The argument of a launch. Block b is the actor of setups[b].
struct Incarnation {
  Symmetric<Setup> setups;
  std::uint64_t host_time_ns;  ///< Where the actors' physical clocks start.
  std::uint32_t number;
  bool has_forerunner;  ///< Another launch of these actors may still be running.
};

}  // namespace weft::ring::detail
