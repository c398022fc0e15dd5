#pragma once
// Elementary functions made of + - * and /, which round alike everywhere. Those of libm and CUDA
// differ in their last bits, and so would the digests.
#include <cstdint>
#include <cstring>

#include "weft/device/types.h"

namespace weft::workloads {

/// ln 2 in two parts. The first has so few bits that its small multiples are exact.
inline constexpr float kLn2High = 355.0F / 512;
inline constexpr float kLn2Low = -2.12194440e-4F;

/// e^x, within 3 parts in 10^7, for x up to 88. Below -80 it gives 0.
WEFT_HOST_DEVICE float exponential(float x) {
  if (x < -80) return 0;
  const auto twos = static_cast<int>(x * 1.44269504F + (x < 0 ? -0.5F : 0.5F));
  const float r = (x - static_cast<float>(twos) * kLn2High) - static_cast<float>(twos) * kLn2Low;
  const float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
  const auto bits = static_cast<std::uint32_t>(twos + 127) << 23U;
  float power = 0;
  memcpy(&power, &bits, sizeof power);
  return power * (1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * tail))));
}

/// ln x, within 3 parts in 10^7, for a positive, normal x.
WEFT_HOST_DEVICE float logarithm(float x) {
  constexpr std::uint32_t kRootOfHalf = 0x3f3504f3;
  std::uint32_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  // x = m 2^twos, with m between the roots of 1/2 and of 2.
  const std::int32_t twos = static_cast<std::int32_t>(bits - kRootOfHalf) >> 23;
  bits -= static_cast<std::uint32_t>(twos) << 23U;
  float m = 0;
  memcpy(&m, &bits, sizeof m);
  const float s = (m - 1) / (m + 1);
  const float q = s * s;
  const float series = s * (2 + q * (2.0F / 3 + q * (2.0F / 5 + q * (2.0F / 7 + q * (2.0F / 9)))));
  return static_cast<float>(twos) * kLn2High + (series + static_cast<float>(twos) * kLn2Low);
}

}  // namespace weft::workloads
