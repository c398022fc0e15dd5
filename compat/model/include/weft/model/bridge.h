#pragma once
// What a library built with `weftcc --for model` needs to mix CUDA's streams and kernels with a Pe.
#include <exception>
#include <utility>

#include "weft/runtime/pe.h"

struct CUstream_st;
using cudaStream_t = CUstream_st*;

namespace weft::model {

/// The stream to queue one piece of work on. Call it just before queueing: it applies the implicit
/// ordering between CUDA's null stream and its blocking streams.
Stream stream_for(cudaStream_t stream);

/// Queues a __global__ function with arguments as cudaLaunchKernel takes them. Failures are the
/// errors of weft/system/error.h.
void launch(const void* kernel, const Launch& how, void** arguments);

/// Ends the program at once, without unwinding it, and throws `failure` in `weft run`.
[[noreturn]] void leave(std::exception_ptr failure);

/// For C functions that wait or fail. Their callers expect no exception: they may be destructors.
template <class Call>
auto or_leave(Call call) {
  std::exception_ptr failure;
  try {
    return call();
  } catch (...) {
    failure = std::current_exception();
  }
  leave(std::move(failure));
}

}  // namespace weft::model
