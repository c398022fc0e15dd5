#pragma once
// All that differs between a program for the model and one for GPUs. The rest of weft/nvshmem/ is
// the same for both.
//
// Three kinds of translation unit get here. The model's runs kernels and host code alike, and looks
// at run time which it is in. nvcc compiles each function once for either side. The host compiler's
// share of a GPU program has no kernels.
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>

#include "weft/runtime/init.h"
#include "weft/system/error.h"

#if defined(__CUDACC__) || defined(WEFT_MODEL)
#include "weft/device/kernel.h"
#define WEFT_NVSHMEM_KERNELS
#define WEFT_NVSHMEM_IF_KERNELS(...) __VA_ARGS__
#else
#define WEFT_NVSHMEM_IF_KERNELS(...)
#endif

namespace weft::nvshmem {
inline void report(const Error& error) { std::fprintf(stderr, "weft: %s\n", error.what()); }
}  // namespace weft::nvshmem

// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef WEFT_MODEL
#include "weft/model/bridge.h"

#define WEFT_NVSHMEM_HALVES(X)
#define WEFT_NVSHMEM_EITHER(in_kernel, on_host) \
  (::weft::device::layer::current != nullptr ? in_kernel : on_host)

namespace weft::nvshmem {

inline constexpr bool kIsForGpu = false;

/// For a call that cannot return an error: one ends the job.
template <class Call>
auto or_exit(Call call) {
  return model::or_leave(call);
}

/// Call it just before queueing.
inline Stream native_stream(cudaStream_t stream) { return model::stream_for(stream); }

/// The kernel's CUfunction, which the model does without.
inline void* function_of(Pe& /*pe*/, const void* /*kernel*/) { return nullptr; }

inline void launch_kernel(Pe& /*pe*/, const void* kernel, const Launch& how, void** arguments) {
  model::launch(kernel, how, arguments);
}

/// Lets kernels reach a buffer, and says whether it needs unpin(). The model's reach everything.
inline bool pin_if_pageable(void* /*buffer*/, std::size_t /*bytes*/) { return false; }
inline void unpin(void* /*buffer*/) {}

/// An atomic store, which on the caller's own PE may go outside the heap.
template <class T>
WEFT_DEVICE void store_anywhere(T* to, T value, int pe) {
  const Symmetric<T> word = Symmetric<T>::of(to);
  if (pe == my_pe() && to != nullptr && device::Address::unpack(word.address()).pe < 0) {
    *to = value;
    return;
  }
  word.on(pe).atomic_store(0, value);
}

}  // namespace weft::nvshmem

#else  // The same names, for GPUs.
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define WEFT_NVSHMEM_HALVES(X) X(half, __half) X(bfloat16, __nv_bfloat16)
#ifdef __CUDA_ARCH__
#define WEFT_NVSHMEM_EITHER(in_kernel, on_host) in_kernel
#else
#define WEFT_NVSHMEM_EITHER(in_kernel, on_host) on_host
#endif

namespace weft::nvshmem {

inline constexpr bool kIsForGpu = true;

template <class Call>
auto or_exit(Call call) {
  ExitStatus status{};
  try {
    return call();
  } catch (const Error& error) {
    detail::report_failure(error.what());
    status = error.status();
  }
  exit_job(static_cast<int>(status));
}

inline Stream native_stream(cudaStream_t stream) {
  return {stream == nullptr ? cudaStreamLegacy : stream};
}

inline void* function_of(Pe& pe, const void* kernel) {
  pe.start();
  cudaFunction_t function = nullptr;
  if (const cudaError_t result = cudaGetFuncBySymbol(&function, kernel); result != cudaSuccess) {
    cudaGetLastError();
    throw InputError(std::string("CUDA cannot load the kernel: ") + cudaGetErrorString(result));
  }
  return function;
}

inline void launch_kernel(Pe& pe, const void* kernel, const Launch& how, void** arguments) {
  pe.launch_cuda(function_of(pe, kernel), how, arguments);
}

inline bool pin_if_pageable(void* buffer, std::size_t bytes) {
  cudaPointerAttributes attributes{};
  cudaError_t result = cudaPointerGetAttributes(&attributes, buffer);
  if (result == cudaSuccess && attributes.type != cudaMemoryTypeUnregistered) return false;
  if (result == cudaSuccess) result = cudaHostRegister(buffer, bytes, cudaHostRegisterDefault);
  if (result == cudaSuccess) return true;
  cudaGetLastError();
  throw InputError(std::string("cannot register a buffer: ") + cudaGetErrorString(result));
}
inline void unpin(void* buffer) { cudaHostUnregister(buffer); }

#ifdef WEFT_NVSHMEM_KERNELS
template <class T>
WEFT_DEVICE void store_anywhere(T* to, T value, int pe) {
  const std::uint64_t address = Symmetric<T>::of(to).address();
  Global<T>(device::layer::on_pe<true>(address, pe, sizeof(T))).atomic_store(0, value);
}
#endif

}  // namespace weft::nvshmem

#endif
// NOLINTEND(bugprone-macro-parentheses)
