#include "planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "weft/runtime/names.h"
#include "weft/system/error.h"

namespace weft::collectives {
namespace {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kVectorBytes = 16;
constexpr std::uint64_t kLineBytes = 128;

constexpr std::uint64_t kMostMailboxesBytes = 16384 * kKiB;
/// What a member may post in letters: a few words for each thread, within these bounds. Beyond
/// that, their doubled bytes cost more than fences.
constexpr std::uint64_t kLettersBytesPerThread = 128;
constexpr std::uint64_t kLeastLettersBytes = 32 * kKiB;
constexpr std::uint64_t kMostLettersBytes = 1024 * kKiB;
/// The window that a lane needs for each member, and the least that is worth having at all.
constexpr std::uint64_t kLaneBytesPerMember = 512;
constexpr std::uint64_t kLeastLaneBytes = 16 * kKiB;
/// Pieces this small stay in the cache between their writer and their reader.
constexpr std::uint64_t kMostDirectPieceBytes = 32 * kKiB;
constexpr std::uint64_t kMostRingPieceBytes = 512 * kKiB;
/// What a NIC sends in the time that a message takes to arrive.
constexpr double kBytesInFlight = 64 * kKiB;
/// The least slice for which a ring or tree uses a further NIC.
constexpr std::uint64_t kLeastRailBytes = kKiB;

std::uint64_t divide_up(std::uint64_t count, std::uint64_t by) {
  return count == 0 ? 0 : (count - 1) / by + 1;
}

/// Shares of the data are whole lines, unless they are small.
std::uint64_t unit_for(std::uint64_t share) {
  return share >= 8 * kLineBytes ? kLineBytes : kVectorBytes;
}

std::uint64_t share_of(std::uint64_t bytes, std::uint64_t shares) {
  const std::uint64_t share = divide_up(bytes, shares);
  return divide_up(share, unit_for(share)) * unit_for(share);
}

std::uint64_t lane_bytes_for(int members) {
  return std::max(kLaneBytesPerMember * members, kLeastLaneBytes);
}

Engine engine_of(const Call& call, bool is_direct) {
  if (call.algorithm == Algorithm::kRing) return Engine::kRing;
  if (call.algorithm == Algorithm::kTree) return Engine::kTree;
  if (call.collective >= Collective::kBroadcast) return Engine::kPairs;
  return is_direct ? Engine::kDirect : Engine::kTwoLevel;
}

/// The pieces that one lane keeps in the window at a time.
std::uint64_t pieces_in_window(const Plan& plan) {
  const bool is_in_place = !plan.reduces() && plan.shares_destination;
  switch (plan.engine) {
    case Engine::kLetters:
      return 0;
    case Engine::kDirect:
    case Engine::kTwoLevel:
      return plan.staged_pieces() + plan.rail_pieces() + plan.inbox_pieces();
    case Engine::kPairs:
      if (plan.collective == Collective::kBroadcast) return is_in_place ? 0 : 1;
      if (plan.spans_cliques && !plan.shares_source) return 2 * std::uint64_t(plan.size);
      return is_in_place ? 0 : plan.size;
    case Engine::kRing:
    case Engine::kTree:
      break;
  }
  if (is_in_place) return 0;
  const bool goes_up = plan.engine == Engine::kTree && plan.reduces();
  return std::uint64_t{kPipeDepth} * (goes_up ? kTreeBuffers : kRingBuffers);
}

}  // namespace

std::string why_not(Collective collective, Algorithm algorithm, const Shape& shape) {
  const bool is_direct = algorithm == Algorithm::kDirect;
  if (collective == Collective::kAllToAll) {
    return is_direct ? "" : fmt::format("{} has no alltoall; use direct", name_of(algorithm));
  }
  if (is_direct && (shape.spans_cliques || shape.size > device::kMaxSides)) {
    return fmt::format("direct runs {} only inside a clique of at most {} members",
                       name_of(collective), device::kMaxSides);
  }
  if (is_two_level(algorithm) && collective == Collective::kBroadcast) {
    return fmt::format("{} has no broadcast; use direct, ring or tree", name_of(algorithm));
  }
  if (algorithm == Algorithm::kTree && collective < Collective::kAllReduce) {
    return fmt::format("tree has no {}, only all_reduce and broadcast", name_of(collective));
  }
  return "";
}

std::uint64_t Planner::least_workspace_bytes(int members) { return 2 * lane_bytes_for(members); }

Planner::Planner(const Shape& shape, int rank, const Plan::Members& regular,
                 const Topology::Bulk& bulk, std::uint64_t workspace, std::uint64_t workspace_bytes)
    : shape_(shape), rank_(rank), members_(regular), bulk_(bulk) {
  const std::uint64_t members = shape.size;
  const std::uint64_t lanes =
      std::min<std::uint64_t>(bulk_.blocks, workspace_bytes / least_workspace_bytes(shape.size));
  layout_.most_lanes = static_cast<unsigned>(lanes);
  if (why_not(Collective::kAllReduce, Algorithm::kDirect, shape).empty()) {
    const std::uint64_t each =
        std::min(workspace_bytes / 4, kMostMailboxesBytes) / (2 * lanes * members);
    layout_.mailbox_bytes = static_cast<unsigned>(each / kLineBytes * kLineBytes);
  }

  std::uint64_t used = 0;
  const auto take = [&](std::uint64_t bytes) {
    return workspace + std::exchange(used, used + divide_up(bytes, kLineBytes) * kLineBytes);
  };
  layout_.greetings = take(Layout::kGreetingBytes);
  layout_.counters = take(lanes * Layout::kCountersPerLane * sizeof(std::uint64_t));
  layout_.flags = take(members * lanes * Layout::kFlagsPerLane * sizeof(std::uint64_t));
  layout_.mailboxes = take(2 * lanes * members * layout_.mailbox_bytes);
  layout_.members = take(members * sizeof(int));
  layout_.window = take(0);
  layout_.window_bytes = workspace_bytes - used;
}

Plan Planner::plan(const Call& call, unsigned most_lanes) const {
  const std::uint64_t bytes = call.count * size_of(call.type);
  const bool is_direct = call.algorithm == Algorithm::kDirect || shape_.size == 1 ||
                         (is_two_level(call.algorithm) && shape_.nodes() == 1);
  Plan plan{.layout = layout_,
            .members = members_,
            .destination = call.destination.address,
            .source = call.source.address,
            .total_bytes = bytes,
            .part_bytes = bytes,
            .size = shape_.size,
            .rank = rank_,
            .group = is_direct ? shape_.size : shape_.group,
            .rails = shape_.rails,
            .arithmetic = {call.type, Reduction::kSum, 1},
            .collective = call.collective,
            .engine = engine_of(call, is_direct),
            .is_recursive = call.algorithm == Algorithm::kHierRecursive,
            .spans_cliques = shape_.spans_cliques,
            .shares_source = call.source.is_symmetric,
            .shares_destination = call.destination.is_symmetric};
  if (shape_.size == 1) {  // Every collective is then a copy.
    plan.collective = Collective::kAllGather;
    plan.engine = Engine::kDirect;
    plan.shares_destination = true;
  }
  if (plan.reduces()) {
    plan.arithmetic.reduction = call.reduction;
    if (call.reduction == Reduction::kAverage) plan.arithmetic.divisor = shape_.size;
  }
  if (device::has_root(plan.collective)) plan.root = call.root;
  if (device::has_parts(plan.collective)) plan.total_bytes *= shape_.size;
  if (device::scatters(plan.collective)) plan.shares_destination = false;
  if (plan.collective == Collective::kAllToAll &&
      (!plan.shares_source || plan.source == plan.destination)) {
    // It is in place, or may be so on some members.
    plan.shares_source = plan.shares_destination = false;
  }
  if (plan.engine == Engine::kTree && shape_.nodes() == 1) plan.group = 1;

  most_lanes = std::min(most_lanes, layout_.most_lanes);
  const bool is_cut = plan.collective == Collective::kAllReduce && plan.engine != Engine::kTree;
  if (is_direct && takes_letters(plan, most_lanes)) {
    plan.engine = Engine::kLetters;
  } else if (is_cut) {
    plan.part_bytes = share_of(bytes, shape_.size);
    if (is_direct && takes_letters(plan, most_lanes)) plan.engine = Engine::kLetters;
  }
  if (bytes != 0) {
    choose_lanes(plan, most_lanes);
    choose_pieces(plan);
  }
  plan.summary =
      device::CallSummary{call.collective, call.type, plan.arithmetic.reduction, call.count}.pack();
  plan.digest = digest_of(call, plan);
  return plan;
}

bool Planner::takes_letters(const Plan& plan, unsigned most_lanes) const {
  std::uint64_t most = std::clamp(kLettersBytesPerThread * most_lanes * bulk_.threads,
                                  kLeastLettersBytes, kMostLettersBytes);
  // The other way is quicker too if it takes one pass, or is itself made of letters.
  const bool is_whole =
      plan.collective == Collective::kAllReduce && plan.part_bytes == plan.total_bytes;
  if (pieces_in_window(plan) == 0 || is_whole) most /= 2;
  return plan.size > 1 && plan.part_bytes * plan.size <= most &&
         plan.part_bytes <= most_lanes * device::letter_capacity(layout_.mailbox_bytes);
}

void Planner::choose_lanes(Plan& plan, unsigned most_lanes) const {
  // In one step, a lane works on its slice of one part, or of every member's.
  const bool is_flat = plan.engine == Engine::kRing || plan.engine == Engine::kTree;
  const std::uint64_t step_bytes = plan.part_bytes * (is_flat ? 1 : plan.group);
  std::uint64_t lanes = divide_up(step_bytes, bulk_.block_bytes);
  if (plan.engine == Engine::kLetters && plan.part_bytes != 0) {
    lanes =
        std::max(lanes, divide_up(plan.part_bytes, device::letter_capacity(layout_.mailbox_bytes)));
  }
  lanes = std::min<std::uint64_t>(lanes, most_lanes);
  if (is_flat) {
    const std::uint64_t routes =
        std::min<std::uint64_t>({std::uint64_t(plan.rails) * (plan.engine == Engine::kTree ? 2 : 1),
                                 divide_up(plan.part_bytes, kLeastRailBytes), most_lanes});
    lanes = std::max<std::uint64_t>(lanes / routes, 1) * routes;
  }
  plan.slice_bytes = share_of(plan.part_bytes, lanes);
  if (plan.engine == Engine::kLetters) {
    plan.slice_bytes = std::min(plan.slice_bytes, device::letter_capacity(layout_.mailbox_bytes));
  }
  plan.lanes = static_cast<unsigned>(divide_up(plan.part_bytes, plan.slice_bytes));
  plan.lane_window_bytes = layout_.window_bytes / plan.lanes / kLineBytes * kLineBytes;
}

void Planner::choose_pieces(Plan& plan) const {
  const bool is_flat = plan.engine == Engine::kRing || plan.engine == Engine::kTree;
  const std::uint64_t pieces = pieces_in_window(plan);
  std::uint64_t most = plan.slice_bytes;
  if (is_flat && (plan.engine == Engine::kTree || plan.collective == Collective::kBroadcast)) {
    // Small pieces fill a pipeline sooner, and large ones pay for fewer messages.
    const auto stages = static_cast<double>(
        plan.engine == Engine::kRing ? plan.size
                                     : plan.group + std::bit_width(unsigned(plan.nodes())));
    most = share_of(static_cast<std::uint64_t>(
                        std::sqrt(static_cast<double>(plan.slice_bytes) * kBytesInFlight / stages)),
                    1);
  } else if (pieces != 0 && is_flat) {
    most = kMostRingPieceBytes;
  } else if (pieces != 0 && plan.engine == Engine::kDirect) {
    most = kMostDirectPieceBytes;
  }
  most = std::min(most, plan.slice_bytes);
  if (pieces != 0) {
    // Where there are several rounds, they take turns with sets of pieces.
    const bool takes_turns = !is_flat && plan.collective != Collective::kAllToAll &&
                             (most < plan.slice_bytes || most * pieces > plan.lane_window_bytes);
    const unsigned sets = plan.engine == Engine::kDirect ? kDirectSets : 2;
    const std::uint64_t room = plan.lane_window_bytes / pieces / (takes_turns ? sets : 1);
    const std::uint64_t unit = unit_for(room);
    most = std::min(most, room / unit * unit);
  }
  const std::uint64_t rounds = divide_up(plan.slice_bytes, most);
  plan.piece_bytes = std::min(share_of(plan.slice_bytes, rounds), most);

  if (rounds * (2 * std::uint64_t(plan.size) + 2) >= 1U << kCountBits) {
    throw InputError(
        fmt::format("{} of {} bytes would take {} rounds; give the communicator a larger workspace",
                    name_of(plan.collective), plan.total_bytes, rounds));
  }
}

unsigned Planner::digest_of(const Call& call, const Plan& plan) const {
  const auto place_of = [&](bool is_shared, std::uint64_t address) {
    return is_shared && call.count != 0 ? address - layout_.window : 0;
  };
  const bool has_source = plan.reduces() || plan.collective == Collective::kAllToAll;
  std::uint64_t digest = 0;
  for (const std::uint64_t fact :
       {plan.summary, std::uint64_t(call.algorithm), std::uint64_t(plan.root),
        std::uint64_t(plan.size), std::uint64_t{plan.lanes}, layout_.window_bytes,
        place_of(plan.shares_source && has_source, plan.source),
        place_of(plan.shares_destination, plan.destination)}) {
    digest = (std::rotl(digest, 29) ^ fact) * 0x9e37'79b9'7f4a'7c15;
  }
  return static_cast<unsigned>(digest >> (64 - kCountBits));
}

}  // namespace weft::collectives
