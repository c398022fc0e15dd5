#pragma once
// What ring kernels need of a back end with fibers. layer/cuda_ring.h has the same functions.
#include "weft/device/host_words.h"
#include "weft/device/layer/fiber_queues.h"

namespace weft::device::layer {

inline std::uint64_t now_ns() { return current->block->hooks->now_ns(*current); }

/// One turn of a wait that keeps its own time. Others run, for about `ns`.
inline void relax(unsigned ns) {
  const Call call;
  call.hooks.doze(call.thread, ns, false);
}

/// The back end drops a failed job's fibers.
inline bool job_has_failed() { return false; }

// Rows of words, in a heap or in mapped memory of the host. Each word is written and read whole,
// and never from a stale cache. Here their pairs always lie side by side.

template <unsigned Count>
void store_words(std::uint64_t bits, const std::uint64_t* words) {
  if (Address::unpack(bits).pe < 0) {
    return store_words_at(reinterpret_cast<void*>(bits), words, Count);
  }
  const Call call;
  call.hooks.store_words(call.thread, call.check(bits, Count * sizeof *words), words, Count);
}

template <unsigned Count>
void load_words(std::uint64_t bits, std::uint64_t* words, unsigned /*pair_stride*/) {
  if (Address::unpack(bits).pe < 0) {
    return load_words_at(reinterpret_cast<void*>(bits), words, Count);
  }
  const Call call;
  call.hooks.load_words(call.thread, call.check(bits, Count * sizeof *words), words, Count);
}

// For memory that only this PE's kernels touch.

inline void gpu_fence() { fence(); }

inline std::uint64_t gpu_add(std::uint64_t bits, std::uint64_t value) {
  return atomic<AtomicOp::kAdd, std::uint64_t>(bits, value, 0);
}

inline std::uint64_t gpu_compare_exchange(std::uint64_t bits, std::uint64_t expected,
                                          std::uint64_t desired) {
  return atomic<AtomicOp::kCompareExchange>(bits, desired, expected);
}

/// An add that follows the caller's earlier accesses, for whoever sees it with acquire_word().
template <bool AcrossPes>
std::uint64_t release_add(std::uint64_t bits, std::uint64_t value) {
  fence();
  return gpu_add(bits, value);
}

template <bool AcrossPes>
std::uint64_t acquire_word(std::uint64_t bits) {
  std::uint64_t word = 0;
  load_words<1>(bits, &word, 0);
  refresh();
  return word;
}

// Words in a block's shared memory. As with add_own(), each is one instruction.

inline void block_fence() {}
inline unsigned block_load(unsigned& word) { return __atomic_load_n(&word, __ATOMIC_RELAXED); }
inline unsigned block_add(unsigned& word, unsigned value) {
  return __atomic_fetch_add(&word, value, __ATOMIC_RELAXED);
}
inline unsigned block_compare_exchange(unsigned& word, unsigned expected, unsigned desired) {
  __atomic_compare_exchange_n(&word, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
inline void block_raise(unsigned& word, unsigned least) {
  for (unsigned seen = 0; seen < least;) seen = block_compare_exchange(word, seen, least);
}

inline unsigned lowest_bit(std::uint64_t bits) { return std::countr_zero(bits); }

}  // namespace weft::device::layer
