#pragma once
// The one header that kernels include. docs/memory-model.md says what each call orders.
#include <type_traits>

#include "weft/device/handles.h"
#include "weft/device/layer/cuda_names.h"
#include "weft/device/signals.h"
#include "weft/device/teams.h"
#include "weft/device/transfers.h"

namespace weft {

/// Stands for `__shared__ T`: one uninitialized object a block for each pair of T and Tag.
template <class T, class Tag = void>
WEFT_DEVICE T& shared() {
  static_assert(std::is_trivial_v<T> && alignof(T) <= 16 && sizeof(T) <= kMaxSharedBytes);
  return device::layer::shared<T, Tag>();
}

/// Stands for `extern __shared__ T[]`: the launch's dynamic_shared_bytes.
template <class T>
WEFT_DEVICE T* dynamic_shared() {
  static_assert(std::is_trivial_v<T> && alignof(T) <= 16);
  return static_cast<T*>(device::layer::dynamic_shared());
}

/// An untimed pointer to the copy of `array` on `pe`. It is null outside the clique, and for any
/// other PE in simulation.
template <class T>
[[nodiscard]] WEFT_DEVICE T* peer_pointer(Symmetric<T> array, int pe) {
  return static_cast<T*>(device::layer::peer_pointer(array.address(), pe));
}

}  // namespace weft
