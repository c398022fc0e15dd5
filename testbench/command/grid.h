#pragma once
// The settings that `weft compare` and `weft sweep` go through (docs/sweeps.md).
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::testbench {

inline constexpr const char* kBaseline = "none";
/// No crafting, and a trunk as fast as the local links.
inline constexpr const char* kIdeal = "ideal";
/// The one key of --vary that is not the system file's.
inline constexpr const char* kSeedKey = "seed";

/// One --vary, as typed.
struct Axis {
  std::string key;
  std::vector<std::string> values;
};

/// Keys and their values, as typed.
using Overrides = std::vector<std::pair<std::string, std::string>>;

/// The flags of these two commands. `weft synth` has some of them too.
struct GridOptions {
  bool is_used = false;             ///< The command is one of them.
  std::vector<std::string> crafts;  ///< As to_string() spells them, or kIdeal; each once.
  std::vector<Axis> axes;
  unsigned jobs = 0;  ///< 0 for one on each processor.
  unsigned timeout_s = 0;
  std::string journal;

  // Both throw InputError.
  void add_craft(std::string_view text);
  void add_axis(std::string_view text);

  /// Each combination of the axes' values, with the last axis changing fastest. Throws InputError
  /// if there are too many, at `rows_per_point` each.
  [[nodiscard]] std::vector<Overrides> points(std::size_t rows_per_point) const;
};

/// Replaces `paper` with its workloads, and drops names that come again.
std::vector<std::string> expand_workloads(const std::vector<std::string>& names);

}  // namespace weft::testbench
