#pragma once
#include <cstdint>
#include <span>

namespace weft::testbench {

/// SplitMix64's finalizer: every bit of the result depends on every bit of `value`.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
  return value ^ (value >> 31U);
}

/// A seeded stream that is the same with every standard library, and costs about a nanosecond.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }

  /// From 0 to `bound` - 1.
  std::uint32_t below(std::uint32_t bound) {
    return static_cast<std::uint32_t>(((next() >> 32U) * bound) >> 32U);
  }

 private:
  std::uint64_t state_;
};

/// What a line of a GPU's memory holds. It is a function of the line's place, so both ends of a
/// request can check a payload without storing any.
class Contents {
 public:
  Contents(std::uint64_t seed, unsigned gpu, std::uint64_t address)
      : hash_(scramble(seed ^ address ^ (std::uint64_t{gpu} << 56U))) {}

  [[nodiscard]] std::uint64_t hash() const { return hash_; }

  /// No two words of a line are equal.
  [[nodiscard]] std::uint32_t word(unsigned index) const {
    return static_cast<std::uint32_t>(hash_) + index * step();
  }

  void fill(std::span<std::uint32_t> words, unsigned first = 0) const {
    std::uint32_t value = word(first);
    for (std::uint32_t& slot : words) {
      slot = value;
      value += step();
    }
  }

  /// Whether `words` are the line's, from its word `first` on.
  [[nodiscard]] bool matches(std::span<const std::uint32_t> words, unsigned first = 0) const {
    std::uint32_t expected = word(first);
    std::uint32_t difference = 0;
    for (const std::uint32_t found : words) {
      difference |= found ^ expected;
      expected += step();
    }
    return difference == 0;
  }

 private:
  [[nodiscard]] std::uint32_t step() const { return static_cast<std::uint32_t>(hash_ >> 32U) | 1U; }

  std::uint64_t hash_;
};

}  // namespace weft::testbench
