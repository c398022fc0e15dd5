#pragma once
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace weft::sim {

/// Figures of a run by dotted result key, such as "trunk.flits".
using Metrics = std::map<std::string, std::uint64_t>;

/// Likewise, for those that are lists.
using Series = std::map<std::string, std::vector<std::uint64_t>>;

/// A distribution in bounded memory. Values under 2,048 are kept exactly and larger ones to one
/// part in 1,024, rounded down; the maximum is exact.
class Histogram {
 public:
  void add(std::uint64_t value) {
    const unsigned shift = std::bit_width(value >> (kPrecisionBits + 1));
    const std::size_t bin = (std::size_t{shift} << kPrecisionBits) + (value >> shift);
    if (bin >= bins_.size()) bins_.resize(bin + 1);
    ++bins_[bin];
    ++count_;
    sum_ += value;
    max_ = value > max_ ? value : max_;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t max() const { return max_; }

  /// The smallest value that `percent` of the samples do not exceed; 0 without samples.
  [[nodiscard]] std::uint64_t percentile(unsigned percent) const { return permille(10 * percent); }

  /// Adds `prefix`.count, .mean, .min, .p10 to .p999 and .max, unless there are no samples.
  void report(const std::string& prefix, Metrics& metrics) const;

 private:
  static constexpr unsigned kPrecisionBits = 10;

  [[nodiscard]] std::uint64_t permille(unsigned thousandths) const;

  std::vector<std::uint64_t> bins_;
  std::uint64_t count_ = 0;
  std::uint64_t sum_ = 0;
  std::uint64_t max_ = 0;
};

}  // namespace weft::sim
