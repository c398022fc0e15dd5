#pragma once
// How a GPU thread knows its job, and how it gives up and says why.
#include <cuda_runtime.h>

#include <cstdio>
#include <cuda/atomic>

#include "weft/device/cuda_state.h"

#ifdef WEFT_CUBIN  // One translation unit, which Pe::add_cubin() looks into.
extern "C" {
__constant__ weft::device::CudaState weft_state{weft::kAbiVersion, sizeof(weft::device::CudaState)};
}
#endif

namespace weft::device::layer {

#ifndef WEFT_CUBIN
static __constant__ CudaState weft_state{kAbiVersion, sizeof(CudaState)};

namespace {

/// Keeps this translation unit known to the host library for as long as it is loaded.
const struct Registration {
  Registration() { weft_add_cuda_module(&module); }
  Registration(const Registration&) = delete;
  ~Registration() { weft_remove_cuda_module(&module); }

  CudaModule module{kAbiVersion, sizeof(CudaState), []() -> void* {
                      void* address = nullptr;
                      return cudaGetSymbolAddress(&address, weft_state) == cudaSuccess ? address
                                                                                       : nullptr;
                    }};
} kRegistration;

}  // namespace
#endif

template <class Word>
WEFT_DEVICE cuda::atomic_ref<Word, cuda::thread_scope_device> control_word(Word& word) {
  return cuda::atomic_ref<Word, cuda::thread_scope_device>(word);
}

WEFT_DEVICE int my_pe() { return weft_state.rank; }
WEFT_DEVICE int n_pes() { return weft_state.size; }
WEFT_DEVICE int cluster_size() { return weft_state.cluster_size; }
WEFT_DEVICE unsigned thread_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
WEFT_DEVICE unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

WEFT_DEVICE std::uint64_t now_ns() {
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

/// Differs from one launch to the next.
WEFT_DEVICE std::uint64_t grid_id() {
  std::uint64_t grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  return grid;
}

/// Tells every other wait on this PE to end, and returns the record of this thread's stall, if
/// there is room for it.
static __device__ __noinline__ Stall* begin_stall(Stall::Kind kind) {
  if (weft_state.size == 0) {
    printf("weft: a kernel runs before its program or library has called init() and allocated\n");
    __trap();
  }
  CudaControl& control = *weft_state.control;
  const unsigned slot = atomicAdd(&control.stall_count, 1U);
  control_word(control.stop).store(1, cuda::memory_order_release);
  if (slot >= CudaControl::kMaxStalls) return nullptr;
  Stall& stall = control.stalls[slot];
  stall.kind = kind;
  stall.grid = grid_id();
  stall.block = (std::uint64_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  stall.thread = thread_rank();
  return &stall;
}

/// Ends the calling thread. A trap would lose the report and, under MPS, take the other PEs'
/// kernels with it.
[[noreturn]] WEFT_DEVICE void end_stalled() {
  cuda::atomic_ref<std::uint32_t>(*weft_state.gave_up).store(1, cuda::memory_order_release);
  asm volatile("exit;");
  __builtin_unreachable();
}

[[noreturn]] static __device__ __noinline__ void fail(Fault fault) {
  if (Stall* const stall = begin_stall(Stall::Kind::kFault)) stall->fault = fault;
  end_stalled();
}

[[noreturn]] static __device__ __noinline__ void give_up_waiting(Wait wait, std::uint64_t word) {
  if (Stall* const stall = begin_stall(Stall::Kind::kWait)) {
    stall->wait = wait;
    stall->word = word;
  }
  end_stalled();
}

[[noreturn]] static __device__ __noinline__ void give_up_polling() {
  begin_stall(Stall::Kind::kPoll);
  end_stalled();
}

WEFT_DEVICE bool overdue(std::uint64_t since_ns) {
  return weft_state.size == 0 ||
         control_word(weft_state.control->stop).load(cuda::memory_order_relaxed) != 0 ||
         now_ns() > since_ns + weft_state.timeout_ns;
}

/// A loop looks at the clock so rarely that a short wait pays nothing.
inline constexpr unsigned kTurnsPerLook = 1024;

/// Bounds one loop.
class Patience {
 public:
  /// The time runs from the first call.
  WEFT_DEVICE bool spent() {
    if (since_ns_ == 0) since_ns_ = now_ns();
    return overdue(since_ns_);
  }

  /// For every turn of a polling loop.
  WEFT_DEVICE void wear() {
    if (++turns_ % kTurnsPerLook == 0 && spent()) give_up_polling();
  }

 private:
  unsigned turns_ = 0;
  std::uint64_t since_ns_ = 0;
};

}  // namespace weft::device::layer
