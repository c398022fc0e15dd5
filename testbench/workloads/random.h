#pragma once
// Data as a function of the seed and a position, so that any PE can make any part of it.
#include <cstdint>

#include "weft/device/types.h"

namespace weft::workloads {

/// SplitMix64's output function: one-to-one, and every input bit changes about half the result.
WEFT_HOST_DEVICE std::uint64_t mix(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
  return value ^ (value >> 31U);
}

/// One of the independent sequences that a seed gives.
class Random {
 public:
  WEFT_HOST_DEVICE Random(std::uint64_t seed, std::uint64_t sequence)
      : key_(mix(mix(seed) + sequence)) {}

  [[nodiscard]] WEFT_HOST_DEVICE std::uint64_t bits(std::uint64_t position) const {
    return mix(key_ + position);
  }

  /// From -1 up to 1.
  [[nodiscard]] double real(std::uint64_t position) const {
    return static_cast<double>(bits(position) >> 11U) * 0x1p-52 - 1;
  }

 private:
  std::uint64_t key_;
};

/// An array of floats from `low` to `high`, as a function of the index.
class RandomFloats {
 public:
  RandomFloats(std::uint64_t seed, std::uint64_t sequence, double low = -1, double high = 1)
      : random_(seed, sequence), middle_((low + high) / 2), reach_((high - low) / 2) {}

  float operator()(std::uint64_t index) const {
    return static_cast<float>(middle_ + reach_ * random_.real(index));
  }

 private:
  Random random_;
  double middle_;
  double reach_;
};

/// A shuffle of the numbers below `size` that needs no table: a Feistel network on the next even
/// power of two, applied again until the result is in range.
class Permutation {
 public:
  Permutation(std::uint64_t size, Random random) : size_(size), random_(random) {
    while ((std::uint64_t{1} << (2 * half_bits_)) < size) ++half_bits_;
  }

  WEFT_HOST_DEVICE std::uint64_t operator()(std::uint64_t index) const {
    constexpr unsigned kRounds = 4;
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    for (;;) {
      for (unsigned round = 0; round < kRounds; ++round) {
        const std::uint64_t low = index & mask;
        const std::uint64_t high = (index >> half_bits_) ^ random_.bits(low * kRounds + round);
        index = (low << half_bits_) | (high & mask);
      }
      if (index < size_) return index;
    }
  }

 private:
  std::uint64_t size_;
  Random random_;
  unsigned half_bits_ = 1;
};

}  // namespace weft::workloads
