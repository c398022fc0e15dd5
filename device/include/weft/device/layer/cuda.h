#pragma once
// The bottom of the kernel API for nvcc: addresses are pointers into heaps that are all mapped.
// layer/fiber.h has the same functions.
#include "weft/device/layer/cuda_stalls.h"

namespace weft::device::layer {

template <class Word, cuda::thread_scope Reach = cuda::thread_scope_system>
WEFT_DEVICE cuda::atomic_ref<Word, Reach> word_at(std::uint64_t address) {
  return cuda::atomic_ref<Word, Reach>(*reinterpret_cast<Word*>(address));
}

WEFT_DEVICE std::uint64_t heap_address(std::uint64_t offset) { return weft_state.heap + offset; }

/// What only the host writes.
template <class T>
WEFT_DEVICE const T* heap_constant(std::uint64_t offset) {
  return reinterpret_cast<const T*>(heap_address(offset));
}

WEFT_DEVICE std::uint64_t locate(const void* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

/// Whether `bytes` at `offset` lie below `end`. It has no branch, and nor should its callers: each
/// costs a lone thread about as much as five instructions.
WEFT_DEVICE bool ends_by(std::uint64_t offset, std::size_t bytes, std::uint64_t end) {
  return (offset < end) & (bytes <= end - offset);
}

WEFT_DEVICE bool is_in_heap(std::uint64_t offset, std::size_t bytes) {
  const bool registered =
      (offset >= weft_state.registered_begin) & ends_by(offset, bytes, weft_state.registered_end);
  return ends_by(offset, bytes, weft_state.heap_bytes) | registered | (bytes == 0);
}

WEFT_DEVICE std::uint64_t heap_offset(std::uint64_t address, std::size_t bytes) {
  const std::uint64_t offset = address - weft_state.heap;
  if (!is_in_heap(offset, bytes)) fail({Fault::Kind::kOutsideHeap, 0, address, bytes});
  return offset;
}

/// For reports.
WEFT_DEVICE std::uint64_t own_pointer(std::uint64_t offset) { return heap_address(offset); }

/// Zero if the heap of `pe` is not mapped here.
WEFT_DEVICE std::uint64_t heap_of(int pe) {
  if (static_cast<unsigned>(pe) >= static_cast<unsigned>(weft_state.size)) {
    fail({Fault::Kind::kNoSuchPe, pe});
  }
  return pe < CudaState::kNearPes ? weft_state.near_heaps[pe] : weft_state.heaps[pe];
}

static __device__ __noinline__ std::uint64_t on_any_pe(std::uint64_t address, int pe,
                                                       std::size_t bytes) {
  const std::uint64_t heap = heap_of(pe);
  if (heap != 0) return heap + heap_offset(address, bytes);
  if (weft_state.network.queues == nullptr) fail({Fault::Kind::kNoPath, pe});
  return RemoteAddress{pe, bytes == 0 ? 0 : heap_offset(address, bytes)}.pack();
}

/// Finds the usual case. It has no branch and reads only constant memory.
WEFT_DEVICE Near near(std::uint64_t address, int pe, std::size_t bytes) {
  constexpr unsigned kNearPes = CudaState::kNearPes;
  const auto index = static_cast<unsigned>(pe);
  const std::uint64_t heap = weft_state.near_heaps[index % kNearPes];
  const std::uint64_t offset = address - weft_state.heap;
  // Half of a pointer is quicker to test. One in the lowest 4 GiB merely counts as unusual.
  return {heap + offset,
          static_cast<bool>((index < kNearPes) & ends_by(offset, bytes, weft_state.heap_bytes) &
                            (static_cast<std::uint32_t>(heap >> 32U) != 0))};
}

/// The address on `pe`, which is a RemoteAddress outside the clique.
/// With `AnyOwn`, the caller's own PE may be named with an address outside the heap.
template <bool AnyOwn = false>
WEFT_DEVICE std::uint64_t on_pe(std::uint64_t address, int pe, std::size_t bytes) {
  const Near usual = near(address, pe, bytes);
  // The second test lets the compiler drop the handle's own.
  if (__builtin_expect(usual.found & !is_remote(usual.address), 1)) return usual.address;
  return AnyOwn && pe == my_pe() && address != 0 ? address : on_any_pe(address, pe, bytes);
}

/// Null where loads and stores through a pointer cannot reach `pe`.
WEFT_DEVICE void* peer_pointer(std::uint64_t address, int pe) {
  const std::uint64_t heap = heap_of(pe);
  return heap == 0 ? nullptr : reinterpret_cast<void*>(heap + heap_offset(address, 1));
}

/// The conversion tells the compiler the address space. Assuming __isGlobal() would too, but
/// nvcc 13.0 fails on that in an unrolled loop.
template <class T>
WEFT_DEVICE T* global_pointer(std::uint64_t address) {
  return static_cast<T*>(__cvta_global_to_generic(address));
}

WEFT_DEVICE void* pointer(std::uint64_t address) {
  return is_remote(address) ? nullptr : reinterpret_cast<void*>(address);
}

template <class T>
WEFT_DEVICE T load(std::uint64_t address) {
  return *global_pointer<T>(address);
}

template <class T>
WEFT_DEVICE T load_fresh(std::uint64_t address) {
  using Word = Unsigned<(alignof(T) < 8 ? alignof(T) : 8)>;
  Word words[sizeof(T) / sizeof(Word)];
  for (unsigned i = 0; i < sizeof(T) / sizeof(Word); ++i) {
    words[i] = *static_cast<volatile Word*>(global_pointer<Word>(address) + i);
  }
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

template <class T>
WEFT_DEVICE void store(std::uint64_t address, const T& value) {
  *global_pointer<T>(address) = value;
}

template <AtomicOp Op, class Word>
WEFT_DEVICE Word atomic(std::uint64_t address, Word operand, Word expected) {
  constexpr auto kOrder = cuda::memory_order_relaxed;
  const auto word = word_at<Word>(address);
  if constexpr (Op == AtomicOp::kAdd) {
    return word.fetch_add(operand, kOrder);
  } else if constexpr (Op == AtomicOp::kAnd) {
    return word.fetch_and(operand, kOrder);
  } else if constexpr (Op == AtomicOp::kOr) {
    return word.fetch_or(operand, kOrder);
  } else if constexpr (Op == AtomicOp::kXor) {
    return word.fetch_xor(operand, kOrder);
  } else if constexpr (Op == AtomicOp::kExchange) {
    return word.exchange(operand, kOrder);
  } else {
    word.compare_exchange_strong(expected, operand, kOrder);
    return expected;
  }
}

template <class Word>
WEFT_DEVICE Word atomic_load(std::uint64_t address) {
  return word_at<Word>(address).load(cuda::memory_order_relaxed);
}

/// PTX gives a volatile access the strength of a relaxed one at system scope, at any width.
template <class Word>
WEFT_DEVICE void atomic_store(std::uint64_t address, Word value) {
  *static_cast<volatile Word*>(global_pointer<Word>(address)) = value;
}

#define WEFT_IF_FOUND(instruction)                                     \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p " instruction \
               " [%0], %1; }" ::"l"(word.address),                     \
               "l"(value), "r"(word.found ? 1 : 0)                     \
               : "memory")

/// An ordered one releases; peek() and wait() acquire. It does nothing unless the word was found.
template <bool Ordered>
WEFT_DEVICE void signal(Near word, SignalOp op, std::uint64_t value) {
  if (op == SignalOp::kSet && Ordered) {
    WEFT_IF_FOUND("st.release.sys.global.b64");
  } else if (op == SignalOp::kSet) {
    WEFT_IF_FOUND("st.relaxed.sys.global.b64");
  } else if (Ordered) {
    WEFT_IF_FOUND("red.release.sys.global.add.u64");
  } else {
    WEFT_IF_FOUND("red.relaxed.sys.global.add.u64");
  }
}

#undef WEFT_IF_FOUND

/// Sequentially consistent, so that it also orders an earlier write before a later read.
WEFT_DEVICE void fence() { __threadfence_system(); }

/// A cheaper fence, which orders all but an earlier write and a later read.
WEFT_DEVICE void delivery_fence() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }

template <class Word>
WEFT_DEVICE Word acquire(std::uint64_t address) {
  Unsigned<sizeof(Word)> bits;
  if constexpr (sizeof bits == 2) {
    asm volatile("ld.acquire.sys.global.b16 %0, [%1];" : "=h"(bits) : "l"(address) : "memory");
  } else if constexpr (sizeof bits == 4) {
    asm volatile("ld.acquire.sys.global.b32 %0, [%1];" : "=r"(bits) : "l"(address) : "memory");
  } else {
    asm volatile("ld.acquire.sys.global.b64 %0, [%1];" : "=l"(bits) : "l"(address) : "memory");
  }
  return static_cast<Word>(bits);
}

template <class Word>
WEFT_DEVICE Word peek(std::uint64_t address) {
  heap_offset(address, sizeof(Word));
  return acquire<Word>(address);
}

/// `wait` lacks only its offset. The poll comes last, so that success falls out of the loop.
template <class Word>
WEFT_DEVICE Word wait(std::uint64_t address, Wait wait) {
  wait.offset = heap_offset(address, sizeof(Word));
  Word word = 0;
  Patience patience;
  unsigned turns = 0;
#pragma unroll 1
  do {
    if (__builtin_expect(++turns % kTurnsPerLook == 0, 0) && patience.spent()) {
      give_up_waiting(wait, static_cast<std::uint64_t>(word));
    }
    word = acquire<Word>(address);
  } while (!holds(word, wait.compare, static_cast<Word>(wait.value)));
  return word;
}

/// A polling loop has no start that we can see, so its time runs from the grid's first pause().
WEFT_DEVICE void pause() {
  constexpr unsigned kSleepNs = 100;
  if (weft_state.size == 0) give_up_polling();
  CudaControl& control = *weft_state.control;
  const std::uint64_t grid = grid_id();
  if (control_word(control.polling_grid).load(cuda::memory_order_acquire) != grid + 1) {
    control_word(control.polling_since_ns).store(now_ns(), cuda::memory_order_relaxed);
    control_word(control.polling_grid).store(grid + 1, cuda::memory_order_release);
  }
  if (overdue(control_word(control.polling_since_ns).load(cuda::memory_order_relaxed))) {
    give_up_polling();
  }
  __nanosleep(kSleepNs);
}

/// Ends early once the job has failed.
WEFT_DEVICE void sleep_ns(std::uint64_t ns) {
  constexpr unsigned kNapNs = 200;
  const std::uint64_t start_ns = now_ns();
  while (now_ns() - start_ns < ns && !overdue(now_ns())) __nanosleep(kNapNs);
}

WEFT_DEVICE void sync_block() { __syncthreads(); }
WEFT_DEVICE void sync_warp() { __syncwarp(); }

template <class T, class Tag>
WEFT_DEVICE T& shared() {
  __shared__ T object;
  return object;
}

WEFT_DEVICE void* dynamic_shared() {
  extern __shared__ uint4 weft_dynamic_shared[];
  return weft_dynamic_shared;
}

}  // namespace weft::device::layer
