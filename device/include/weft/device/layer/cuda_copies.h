#pragma once
// Bulk copies and reductions on a GPU. layer/fiber_copies.h has the same functions.
#include "weft/device/layer/cuda.h"

namespace weft::device::layer {

/// A `Fresh` source is in global memory, and is read past the L1. Any other may be anywhere.
template <bool Fresh, class Word>
WEFT_DEVICE Word read_word(const Word* source) {
  if constexpr (Fresh) return __ldcv(source);
  return *source;
}

/// Copies as many whole Words as fit and returns their bytes.
template <bool Fresh, class Word, unsigned InFlight>
WEFT_DEVICE std::size_t copy_words(std::uint64_t destination, std::uint64_t source,
                                   std::size_t bytes, unsigned rank, unsigned threads) {
  Word* to = reinterpret_cast<Word*>(destination);
  const Word* from = reinterpret_cast<const Word*>(source);
  const std::size_t count = bytes / sizeof(Word);
  std::size_t i = rank;
  if constexpr (InFlight > 1) {
#pragma unroll 1
    for (; i + (InFlight - 1) * threads < count; i += InFlight * threads) {
      Word words[InFlight];
      for (unsigned k = 0; k < InFlight; ++k) words[k] = read_word<Fresh>(from + i + k * threads);
      for (unsigned k = 0; k < InFlight; ++k) to[i + k * threads] = words[k];
    }
  }
#pragma unroll 1
  for (; i < count; i += threads) to[i] = read_word<Fresh>(from + i);
  return count * sizeof(Word);
}

/// The share of a copy that falls to one of `threads` callers. A `Fresh` one reads nothing stale.
template <bool Fresh>
WEFT_DEVICE void copy(std::uint64_t destination, std::uint64_t source, std::size_t bytes,
                      unsigned rank, unsigned threads) {
  const std::uint64_t both = destination | source;
  using Word = unsigned long long;
  if ((bytes == sizeof(Word)) & (both % sizeof(Word) == 0)) {  // One word, and so one access.
    if (rank == 0) {
      *reinterpret_cast<Word*>(destination) = read_word<Fresh>(reinterpret_cast<Word*>(source));
    }
    return;
  }
  std::size_t done = 0;
  if (both % sizeof(uint4) == 0) {
    done = copy_words<Fresh, uint4, 4>(destination, source, bytes, rank, threads);
    if (done == bytes) return;
  }
  if (both % sizeof(unsigned) == 0) {
    done += copy_words<Fresh, unsigned, 4>(destination + done, source + done, bytes - done, rank,
                                           threads);
  }
  copy_words<Fresh, char, 1>(destination + done, source + done, bytes - done, rank, threads);
}

/// One thread's copy, of which both sides may be outside the heap.
template <bool Fresh>
static __device__ __noinline__ void copy_staged(std::uint64_t destination, std::uint64_t source,
                                                std::size_t bytes) {
  // Many threads do this side by side, so it spends no registers on keeping more in flight.
  const std::uint64_t both = destination | source;
  std::size_t done = 0;
  if (both % sizeof(uint4) == 0)
    done = copy_words<Fresh, uint4, 1>(destination, source, bytes, 0, 1);
  if (both % sizeof(std::uint64_t) == 0) {
    done += copy_words<Fresh, unsigned long long, 1>(destination + done, source + done,
                                                     bytes - done, 0, 1);
  }
  if (both % sizeof(unsigned) == 0) {
    done += copy_words<Fresh, unsigned, 1>(destination + done, source + done, bytes - done, 0, 1);
  }
  copy_words<Fresh, char, 1>(destination + done, source + done, bytes - done, 0, 1);
}

template <bool Fresh, class T>
WEFT_DEVICE void copy_element(std::uint64_t destination, std::uint64_t source) {
  *reinterpret_cast<T*>(destination) =
      Fresh ? load_fresh<T>(source) : *reinterpret_cast<const T*>(source);
}

/// A GPU's stores are posted as it is, so nothing is gained by putting a copy off.
WEFT_DEVICE bool defer(std::uint64_t, std::uint64_t, std::size_t, std::uint64_t, SignalOp,
                       std::uint64_t) {
  return false;
}

/// Reduces groups of N elements, each read in one access, and returns the elements done.
template <class T, class Op, unsigned N>
WEFT_DEVICE std::size_t reduce_groups(std::uint64_t destination, std::uint64_t source,
                                      std::size_t count, PeRange pes, unsigned rank,
                                      unsigned threads) {
  struct alignas(alignof(T) * N) Group {
    T elements[N];
  };
  for (std::size_t i = rank; i < count / N; i += threads) {
    const std::uint64_t from = source + i * sizeof(Group);
    Group result = load<Group>(on_pe(from, pes[0], sizeof(Group)));
    for (int k = 1; k < pes.count; ++k) {
      const Group next = load<Group>(on_pe(from, pes[k], sizeof(Group)));
      for (unsigned e = 0; e < N; ++e) {
        result.elements[e] = Op{}(result.elements[e], next.elements[e]);
      }
    }
    for (T& element : result.elements) element = Op::finish(element, pes.count);
    store(destination + i * sizeof(Group), result);
  }
  return count / N * N;
}

/// The share of a reduction that falls to one of `threads` callers.
template <class T, class Op>
WEFT_DEVICE void reduce(std::uint64_t destination, std::uint64_t source, std::size_t count,
                        PeRange pes, unsigned rank, unsigned threads) {
  if (pes.count < 1) return;
  std::size_t done = 0;
  if constexpr (sizeof(T) == alignof(T) && sizeof(T) < sizeof(uint4)) {
    if ((destination | source) % sizeof(uint4) == 0) {
      done = reduce_groups<T, Op, sizeof(uint4) / sizeof(T)>(destination, source, count, pes, rank,
                                                             threads);
    }
  }
  reduce_groups<T, Op, 1>(destination + done * sizeof(T), source + done * sizeof(T), count - done,
                          pes, rank, threads);
}

}  // namespace weft::device::layer
