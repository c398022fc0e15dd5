#pragma once
// How host code queues a kernel that its own compiler has built. `Host` is Pe, and `How` is Launch.
#include "weft/device/layer/layer.h"

namespace weft::device::layer {

#ifdef __CUDACC__

constexpr bool kBuildsForGpu = true;

/// The kernel's CUfunction on the PE's GPU. Null if CUDA does not know it.
template <class Host, class... Parameters>
void* function_of(Host& pe, void (*kernel)(Parameters...)) {
  pe.start();
  cudaFunction_t function = nullptr;
  const auto* const symbol = reinterpret_cast<const void*>(kernel);
  return cudaGetFuncBySymbol(&function, symbol) == cudaSuccess ? function : nullptr;
}

template <class Host, class How, class... Parameters>
void launch(Host& pe, const How& how, void (*kernel)(Parameters...), Parameters&... arguments) {
  void* pointers[] = {&arguments..., nullptr};
  pe.launch_cuda(function_of(pe, kernel), how, pointers);
}

#else

constexpr bool kBuildsForGpu = false;

template <class Host, class... Parameters>
void* function_of(Host& /*pe*/, void (* /*kernel*/)(Parameters...)) {
  return nullptr;
}

/// Kernel::body, with copies of the arguments.
template <class... Parameters>
auto body_of(void (*kernel)(Parameters...), const Parameters&... arguments) {
  return [=](Thread& thread) {
    const Entry entry(thread);
    kernel(arguments...);
  };
}

template <class Host, class How, class... Parameters>
void launch(Host& pe, const How& how, void (*kernel)(Parameters...), Parameters&... arguments) {
  pe.launch_body(body_of(kernel, arguments...), how);
}

#endif

}  // namespace weft::device::layer
