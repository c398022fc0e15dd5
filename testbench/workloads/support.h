#pragma once
// Host code that the workloads share: choosing a size, and judging and digesting an answer.
#include <cstdint>
#include <span>
#include <string>

#include "weft/device/types.h"
#include "weft/testbench/workload.h"

namespace weft::workloads {

template <class T>
T by_size(const testbench::Options& options, T tiny, T small, T large) {
  if (options.size == testbench::Size::kTiny) return tiny;
  return options.size == testbench::Size::kSmall ? small : large;
}

inline std::uint64_t flag_or(const testbench::Options& options, const char* name,
                             std::uint64_t otherwise) {
  const auto found = options.flags.find(name);
  return found == options.flags.end() ? otherwise : found->second;
}

WEFT_HOST_DEVICE std::uint32_t divide_up(std::uint32_t count, std::uint32_t each) {
  return (count + each - 1) / each;
}

WEFT_HOST_DEVICE std::uint32_t at_most(std::uint32_t value, std::uint32_t most) {
  return value < most ? value : most;
}

/// A PE's run of items. Each has `most`, until they run out.
struct Share {
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t most;
};

Share share_of(std::uint32_t items, int pe, int pes);

/// How one PE's part of an answer compares with the reference.
struct Verdict {
  std::uint64_t digest = 0;  ///< The parts' digests add up to the whole's, however it was cut.
  std::uint64_t wrong = 0;
  std::uint64_t first_wrong = 0;  ///< Index in the whole answer.
  std::uint64_t found_bits = 0;
  std::uint64_t expected_bits = 0;

  /// Takes in a further part.
  Verdict& operator+=(const Verdict& later);
};

/// Compares bit for bit, except that all NaNs are alike. `first` is the index of found[0] in the
/// whole answer. T is std::uint64_t, double or float.
template <class T>
Verdict judge(std::uint64_t first, std::span<const T> found, std::span<const T> expected);

/// For a reference that works in another precision or order. The digest is still of the bits.
Verdict judge_within(double tolerance, std::uint64_t first, std::span<const float> found,
                     std::span<const double> expected);

/// Joins every PE's verdict. `array` names the answer in the message about a difference.
testbench::Outcome conclude(const std::string& array, std::span<const Verdict> verdicts);

}  // namespace weft::workloads
