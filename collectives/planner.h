#pragma once
#include <cstdint>
#include <string>

#include "shape.h"
#include "weft/collectives/call.h"
#include "weft/collectives/plan.h"

namespace weft::collectives {

constexpr bool is_two_level(Algorithm algorithm) {
  return algorithm == Algorithm::kHierRing || algorithm == Algorithm::kHierRecursive;
}

/// Divides a communicator's workspace, and cuts its calls into lanes and pieces.
class Planner {
 public:
  /// The workspace has at least least_workspace_bytes().
  Planner(const Shape& shape, int rank, const Plan::Members& regular, const Topology::Bulk& bulk,
          std::uint64_t workspace, std::uint64_t workspace_bytes);

  static std::uint64_t least_workspace_bytes(int members);

  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// For a checked call whose algorithm is one of Weft's own, and can run it.
  [[nodiscard]] Plan plan(const Call& call, unsigned most_lanes) const;

 private:
  [[nodiscard]] bool takes_letters(const Plan& plan, unsigned most_lanes) const;
  void choose_lanes(Plan& plan, unsigned most_lanes) const;
  void choose_pieces(Plan& plan) const;
  [[nodiscard]] unsigned digest_of(const Call& call, const Plan& plan) const;

  Shape shape_;
  int rank_;
  Plan::Members members_;
  Topology::Bulk bulk_;
  Layout layout_;
};

/// Why one of Weft's own algorithms cannot run a collective on such a team. Empty if it can.
std::string why_not(Collective collective, Algorithm algorithm, const Shape& shape);

}  // namespace weft::collectives
