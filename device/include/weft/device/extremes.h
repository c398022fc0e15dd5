#pragma once
// std::min and std::max are not for kernels, unless every user gives nvcc a flag.
#include "weft/device/layer/qualifiers.h"

namespace weft::device {

template <class T>
WEFT_HOST_DEVICE constexpr T smaller(T one, T other) {
  return one < other ? one : other;
}

template <class T>
WEFT_HOST_DEVICE constexpr T larger(T one, T other) {
  return one < other ? other : one;
}

}  // namespace weft::device
