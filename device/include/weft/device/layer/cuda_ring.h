#pragma once
// What ring kernels need of a GPU. layer/fiber_ring.h has the same functions.
#include "weft/device/layer/cuda_queues.h"

namespace weft::device::layer {

/// One turn of a wait that keeps its own time. Others run, for about `ns`.
WEFT_DEVICE void relax(unsigned ns) {
  constexpr unsigned kWorthSleeping = 128;
  if (ns >= kWorthSleeping) __nanosleep(ns);
}

/// Such a wait must ask now and then, and end if so.
WEFT_DEVICE bool job_has_failed() {
  return control_word(weft_state.control->stop).load(cuda::memory_order_relaxed) != 0;
}

// Rows of words, in a heap or in mapped memory of the host. Each word is written and read whole,
// and never from a stale cache. An even number of them lies in aligned pairs.

template <unsigned Count>
WEFT_DEVICE void store_words(std::uint64_t address, const std::uint64_t* words) {
  static_assert(Count == 1 || Count % 2 == 0);
  if constexpr (Count == 1) atomic_store(address, words[0]);
#pragma unroll
  for (unsigned i = 0; i + 1 < Count; i += 2) {
    asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%1, %2};" ::"l"(address + 8 * i),
                 "l"(words[i]), "l"(words[i + 1])
                 : "memory");
  }
}

template <unsigned Count>
WEFT_DEVICE void load_words(std::uint64_t address, std::uint64_t* words, unsigned pair_stride) {
  static_assert(Count == 1 || Count % 2 == 0);
  if constexpr (Count == 1) {
    asm volatile("ld.relaxed.sys.global.b64 %0, [%1];" : "=l"(words[0]) : "l"(address) : "memory");
  }
#pragma unroll
  for (unsigned i = 0; i + 1 < Count; i += 2) {
    asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];"
                 : "=l"(words[i]), "=l"(words[i + 1])
                 : "l"(address + i / 2 * pair_stride)
                 : "memory");
  }
}

// For memory that only this GPU's threads touch, these cost half of what the job's forms do.

WEFT_DEVICE void gpu_fence() { __threadfence(); }

WEFT_DEVICE std::uint64_t gpu_add(std::uint64_t address, std::uint64_t value) {
  return word_at<std::uint64_t, cuda::thread_scope_device>(address).fetch_add(
      value, cuda::memory_order_relaxed);
}

WEFT_DEVICE std::uint64_t gpu_compare_exchange(std::uint64_t address, std::uint64_t expected,
                                               std::uint64_t desired) {
  word_at<std::uint64_t, cuda::thread_scope_device>(address).compare_exchange_strong(
      expected, desired, cuda::memory_order_relaxed);
  return expected;
}

/// An add that follows the caller's earlier accesses, for whoever sees it with acquire_word().
template <bool AcrossPes>
WEFT_DEVICE std::uint64_t release_add(std::uint64_t address, std::uint64_t value) {
  std::uint64_t old;
  if constexpr (AcrossPes) {
    asm volatile("atom.release.sys.global.add.u64 %0, [%1], %2;"
                 : "=l"(old)
                 : "l"(address), "l"(value)
                 : "memory");
  } else {
    asm volatile("atom.release.gpu.global.add.u64 %0, [%1], %2;"
                 : "=l"(old)
                 : "l"(address), "l"(value)
                 : "memory");
  }
  return old;
}

template <bool AcrossPes>
WEFT_DEVICE std::uint64_t acquire_word(std::uint64_t address) {
  if constexpr (AcrossPes) return acquire<std::uint64_t>(address);
  std::uint64_t word;
  asm volatile("ld.acquire.gpu.global.b64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
  return word;
}

// Words in a block's shared memory. They order nothing without block_fence().

WEFT_DEVICE void block_fence() { __threadfence_block(); }
WEFT_DEVICE unsigned block_load(unsigned& word) { return load_own(word); }
WEFT_DEVICE unsigned block_add(unsigned& word, unsigned value) { return atomicAdd(&word, value); }
WEFT_DEVICE unsigned block_compare_exchange(unsigned& word, unsigned expected, unsigned desired) {
  return atomicCAS(&word, expected, desired);
}
WEFT_DEVICE void block_raise(unsigned& word, unsigned least) { atomicMax(&word, least); }

WEFT_DEVICE unsigned lowest_bit(std::uint64_t bits) {
  return __ffsll(static_cast<long long>(bits)) - 1;
}

}  // namespace weft::device::layer
