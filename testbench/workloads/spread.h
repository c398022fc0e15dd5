#pragma once
// Arrays that are spread over the PEs, as unified memory places pages: each element has one home,
// and any PE reads it there.
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "launch.h"

namespace weft::workloads {

/// Each PE holds one run of the array. The last ones may be short, or empty.
template <class T>
struct Spread {
  Symmetric<T> own;  ///< This PE's run, from index 0.
  std::uint32_t per_pe;
  std::uint32_t first;  ///< Where this PE's run starts in the whole.
  std::uint32_t count;  ///< Its length.

  /// Where an element of the whole array lives.
  [[nodiscard]] WEFT_DEVICE Global<T> at(std::uint32_t index) const {
    return own.on(static_cast<int>(index / per_pe)) + index % per_pe;
  }
};

/// Collective: zeros, in `rows` of `length` that are never cut. Arrays with equally many rows have
/// each row on the same PE.
template <class T>
Spread<T> spread(Pe& pe, std::uint32_t rows, std::uint32_t length) {
  const Share share = share_of(rows, pe.rank(), pe.size());
  return {pe.allocate<T>(std::size_t{share.most} * length), share.most * length,
          share.first * length, share.count * length};
}

/// `value_at(index)` for `count` indices from `first` on.
template <class T, class ValueAt>
std::vector<T> tabulate(std::uint32_t first, std::uint32_t count, const ValueAt& value_at) {
  std::vector<T> values(count);
  for (std::uint32_t i = 0; i < count; ++i) values[i] = value_at(first + i);
  return values;
}

/// The same, filled with `value_at(index in the whole)`.
template <class T, class ValueAt>
Spread<T> spread(Pe& pe, std::uint32_t rows, std::uint32_t length, const ValueAt& value_at) {
  const Spread<T> array = spread<T>(pe, rows, length);
  pe.copy_in(array.own, tabulate<T>(array.first, array.count, value_at));
  return array;
}

/// Collective: allocates room for the longest PE's values, and fills in this one's.
template <class T>
Symmetric<T> upload(Pe& pe, const std::vector<T>& values) {
  const auto array = pe.allocate<T>(std::ranges::max(pe.all_gather(std::vector{values.size()})));
  pe.copy_in(array, values);
  return array;
}

/// Compares this PE's run with `expected`, bit for bit.
inline Verdict judge_own(Pe& pe, const Spread<float>& array, const std::vector<float>& expected) {
  return judge<float>(array.first, pe.copy_out(array.own, array.count), expected);
}

/// Collective: joins the PEs' verdicts on `array`. `footprint_bytes` is of all PEs together.
inline testbench::Outcome conclude(Pe& pe, const std::string& array, const Verdict& verdict,
                                   std::uint64_t footprint_bytes) {
  testbench::Outcome outcome = conclude(array, pe.all_gather(std::vector{verdict}));
  outcome.figures["footprint_bytes"] = static_cast<double>(footprint_bytes);
  return outcome;
}

}  // namespace weft::workloads
