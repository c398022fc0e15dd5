#include "dispatch.h"

#include "planner.h"

namespace weft::collectives {

Algorithm choose_by_rule(const Call& call, const Shape& shape) {
  // With less than this in a step, a ring's many steps cost more than its steady stream gains.
  constexpr std::uint64_t kRingStepBytes = std::uint64_t{1} << 20U;
  // A direct broadcast sends all its copies through the root's one link.
  constexpr std::uint64_t kRootBytes = std::uint64_t{16} << 20U;
  const bool burdens_root = call.collective == Collective::kBroadcast && shape.size > 2 &&
                            call.count * size_of(call.type) * shape.size > kRootBytes;
  if (!burdens_root && why_not(call.collective, Algorithm::kDirect, shape).empty()) {
    return Algorithm::kDirect;
  }
  const bool is_large =
      call.count * size_of(call.type) / (device::has_parts(call.collective) ? 1 : shape.size) >=
      kRingStepBytes;
  if (call.collective == Collective::kBroadcast) {
    return is_large ? Algorithm::kRing : Algorithm::kTree;
  }
  return is_large ? Algorithm::kHierRing : Algorithm::kHierRecursive;
}

Situation situation_of(const Call& call, const Shape& shape, double load) {
  // The larger buffer is the one whose kind the members must agree on.
  const Buffer& larger = device::scatters(call.collective) ? call.source : call.destination;
  return {call.collective,
          call.count * size_of(call.type) * (device::has_parts(call.collective) ? shape.size : 1),
          !larger.is_symmetric, shape, load};
}

bool is_candidate(Collective collective, Algorithm algorithm, const Shape& shape) {
  // Only some members of an alltoall may be in place, which NCCL refuses.
  if (algorithm == Algorithm::kVendor) return collective != Collective::kAllToAll;
  return why_not(collective, algorithm, shape).empty() &&
         !(is_two_level(algorithm) && shape.nodes() == 1);
}

}  // namespace weft::collectives
