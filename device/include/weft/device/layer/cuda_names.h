#pragma once
// CUDA's built-in names, for kernels that the host compiler builds.
#ifndef __CUDACC__
#include <cstring>
#include <type_traits>

#include "weft/device/layer/fiber.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA chose the names.
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __grid_constant__

#define threadIdx (static_cast<const ::weft::Dim3&>(::weft::device::layer::current->index))
#define blockIdx (static_cast<const ::weft::Dim3&>(::weft::device::layer::current->block->index))
#define blockDim \
  (static_cast<const ::weft::Dim3&>(::weft::device::layer::current->block->shape.block))
#define gridDim \
  (static_cast<const ::weft::Dim3&>(::weft::device::layer::current->block->shape.grid))

inline constexpr int warpSize = weft::kWarpSize;

namespace weft::device::layer {

inline unsigned lane() { return current->lane(); }

template <class T>
T shuffle(unsigned mask, T value, unsigned source_lane) {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = exchange(mask, bits, source_lane).value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace weft::device::layer

inline void __syncthreads() { weft::device::layer::sync_block(); }
inline void __syncwarp(unsigned mask = ~0U) { weft::device::layer::exchange(mask, 0, 0); }

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return weft::device::layer::exchange(mask, predicate != 0 ? 1 : 0, 0).ballot;
}
inline int __any_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0 ? 1 : 0;
}
inline int __all_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate == 0 ? 1 : 0) == 0 ? 1 : 0;
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, unsigned width = warpSize) {
  const unsigned first = weft::device::layer::lane() & ~(width - 1);
  return weft::device::layer::shuffle(mask, value,
                                      first + (static_cast<unsigned>(source) & (width - 1)));
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = warpSize) {
  const unsigned lane = weft::device::layer::lane();
  return weft::device::layer::shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = warpSize) {
  const unsigned lane = weft::device::layer::lane();
  return weft::device::layer::shuffle(mask, value,
                                      lane % width + delta < width ? lane + delta : lane);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask, unsigned width = warpSize) {
  const unsigned lane = weft::device::layer::lane();
  const unsigned source = lane ^ static_cast<unsigned>(lane_mask);
  return weft::device::layer::shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif
