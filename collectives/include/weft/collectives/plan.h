#pragma once
// What the host works out for one call, and its kernel reads. Programs only pass it on.
#include <cstdint>

#include "weft/device/bulk.h"
#include "weft/device/collective.h"

namespace weft::collectives {

/// A flag holds the number of a lane's call, and below that a count within the call. So it only
/// rises, and needs no reset between calls.
inline constexpr unsigned kCountBits = 24;

/// What a flag counts.
enum class Flag : std::uint8_t {
  kData,  ///< Messages that the sender has delivered, or has ready to be read.
  kRoom,  ///< One for entering the call, and one for each time that it has freed its buffers.
};

/// Where things are in a workspace. It is the same for all of a communicator's calls.
struct Layout {
  static constexpr std::uint64_t kGreetingBytes = 64;
  static constexpr std::uint64_t kCountersPerLane = 2;
  static constexpr std::uint64_t kFlagsPerLane = 2;

  std::uint64_t greetings = 0;
  std::uint64_t counters = 0;   ///< By lane: its calls, and its rounds of letters.
  std::uint64_t flags = 0;      ///< By sender, lane and Flag.
  std::uint64_t mailboxes = 0;  ///< By lane, parity and sender.
  /// By rank, an int: the member's PE, or its complement if it is outside the clique. All before
  /// this starts as zeros.
  std::uint64_t members = 0;
  std::uint64_t window = 0;  ///< Each call divides it among its lanes.
  std::uint64_t window_bytes = 0;
  unsigned mailbox_bytes = 0;
  unsigned most_lanes = 0;
};

/// The kernel code that runs a call.
enum class Engine : std::uint8_t { kLetters, kDirect, kTwoLevel, kPairs, kRing, kTree };

/// The sets of pieces with which the rounds of kDirect take turns. Other engines have two.
inline constexpr unsigned kDirectSets = 3;
/// Messages that a ring's or tree's link holds.
inline constexpr unsigned kPipeDepth = 4;
/// The buffers, of kPipeDepth pieces each, in a lane's window.
inline constexpr unsigned kRingBuffers = 2;
inline constexpr unsigned kTreeBuffers = 6;

/// The data has one part for each member, or is one part. Each lane, which is a block on every
/// member, takes one slice of all parts, and goes through it a piece at a time. Lanes never wait
/// for each other, so they need not be resident together.
struct Plan {
  /// The table of members, if it is this regular. That spares kernels a load.
  struct Members {
    int first = 0;
    int stride = 0;      ///< Zero if it is not.
    int near_begin = 0;  ///< The ranks in this PE's clique.
    int near_end = 0;
  };

  Layout layout{};
  Members members{};
  std::uint64_t destination = 0;
  std::uint64_t source = 0;
  std::uint64_t total_bytes = 0;  ///< Of all parts. The last ones of an all-reduce may be short.
  std::uint64_t part_bytes = 0;
  std::uint64_t slice_bytes = 0;
  std::uint64_t piece_bytes = 0;
  std::uint64_t lane_window_bytes = 0;
  std::uint64_t summary = 0;  ///< A CallSummary.
  unsigned digest = 0;        ///< Of all that the members must agree on, in kCountBits.
  unsigned lanes = 0;
  int size = 1;
  int rank = 0;
  int root = 0;
  int group = 1;  ///< Rank r is member r % group of node r / group.
  int rails = 1;  ///< The NICs of a node.
  device::Arithmetic arithmetic{};
  Collective collective{};
  Engine engine{};
  bool is_recursive = false;
  bool spans_cliques = false;
  /// Peers, or the NIC, use the buffer itself. Otherwise its data passes through the window.
  bool shares_source = false;
  bool shares_destination = false;

  [[nodiscard]] WEFT_HOST_DEVICE constexpr bool reduces() const {
    return device::reduces(collective);
  }
  [[nodiscard]] WEFT_HOST_DEVICE constexpr bool gathers() const {
    return collective == Collective::kAllGather || collective == Collective::kAllReduce;
  }
  [[nodiscard]] WEFT_HOST_DEVICE constexpr int nodes() const { return size / group; }

  // The pieces that a round of kDirect or kTwoLevel keeps in the window, in this order.

  /// The source, for the node's other members to read.
  [[nodiscard]] WEFT_HOST_DEVICE constexpr int staged_pieces() const {
    return reduces() && !shares_source && group > 1 ? size : 0;
  }
  /// One for each node: partial results on their way out, and then results on their way in.
  [[nodiscard]] WEFT_HOST_DEVICE constexpr int rail_pieces() const {
    return (reduces() && size > group) || (gathers() && !shares_destination) ? nodes() : 0;
  }
  /// Other nodes' partial results.
  [[nodiscard]] WEFT_HOST_DEVICE constexpr int inbox_pieces() const {
    return reduces() && size > group ? nodes() : 0;
  }
};

}  // namespace weft::collectives
