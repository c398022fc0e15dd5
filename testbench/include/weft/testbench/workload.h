#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/input/sparse_matrix.h"

namespace weft {
class Pe;
}  // namespace weft

namespace weft::testbench {

enum class Size : std::uint8_t { kTiny, kSmall, kLarge };

/// A flag of a workload's own, after `--`. It takes one of `choices`, or else a whole number.
struct Flag {
  const char* name = nullptr;
  const char* help = nullptr;
  std::span<const std::string_view> choices{};
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

/// The flags that were given, by name. A choice counts as its index.
using FlagValues = std::map<std::string, std::uint64_t>;

/// What the user chose for one run. Every PE sees the same options, already checked.
struct Options {
  Size size = Size::kSmall;
  std::uint64_t seed = 1;
  const input::SparseMatrix* matrix = nullptr;  ///< From --input; null means make one from `seed`.
  std::optional<int> skip_barrier;  ///< This PE leaves out the last barrier, and the run hangs.
  FlagValues flags{};
};

/// What a workload found.
struct Outcome {
  bool verified = false;                  ///< The whole answer matches an independent reference.
  std::string mismatch;                   ///< When it does not: the first difference, for the user.
  std::uint64_t digest = 0;               ///< Of the whole answer; equal on every back end.
  std::map<std::string, double> figures;  ///< The workload's own results, by dotted result key.
  std::vector<double> answer;             ///< What --output writes, a value a line.
  std::map<std::string, std::string> labels{};  ///< Like `figures`, in words.
  bool has_payloads = true;                     ///< If not, there is no answer to verify or digest.

  [[nodiscard]] bool is_wrong() const { return has_payloads && !verified; }
};

/// A program made of kernels, which runs on every back end.
struct Workload {
  const char* name = nullptr;
  const char* summary = nullptr;  ///< One line for `weft info`.
  bool reads_matrix = false;      ///< Takes --input.
  bool has_answer = false;        ///< Takes --output.
  bool is_opt_in = false;         ///< A regression runs it only on request.
  bool is_in_paper = false;       ///< One of the NetCrafter paper's 15.
  bool needs_payloads = true;     ///< If not, it takes --no-payloads.
  std::span<const Flag> flags{};

  /// The host code of one PE, called once for each. PE 0's outcome is the run's.
  Outcome (*run)(Pe& pe, const Options& options) = nullptr;
};

/// What a workload module exports, as `extern "C"`, under the name kWorkloadsSymbol.
using ListWorkloads = void (*)(std::span<const Workload>& workloads);
inline constexpr const char* kWorkloadsSymbol = "weft_list_workloads";

}  // namespace weft::testbench
