#pragma once
// What network queues need of a back end with fibers. layer/cuda_queues.h has the same functions.
#include <atomic>
#include <bit>
#include <cstring>

#include "weft/device/layer/fiber.h"
#include "weft/device/network/mlx5.h"

/// For what is too large to inline at every access.
#define WEFT_OUTLINED [[gnu::noinline]] inline
#define WEFT_ROLLED

namespace weft::device::layer {

template <class Function>
Function* apart(Function* function) {
  return function;
}

inline const Network& network() { return current->block->hooks->network; }
inline unsigned block_number() {
  const Block& block = *current->block;
  return (block.index.z * block.shape.grid.y + block.index.y) * block.shape.grid.x + block.index.x;
}

/// The RemoteAddress of `bytes` in any heap of the clique, or zero for a pointer to other memory.
inline std::uint64_t as_remote(std::uint64_t bits, std::size_t bytes) {
  const Address address = resolve(bits);
  if (address.pe < 0) return 0;
  return RemoteAddress{address.pe, Call().check(address, bytes).offset}.pack();
}

/// The same for the heap of `pe` alone.
inline std::uint64_t as_remote(std::uint64_t bits, std::size_t bytes, int pe) {
  return resolve(bits).pe == pe ? as_remote(bits, bytes) : 0;
}

/// The lanes of the caller's warp that are here now with the same key.
inline std::uint32_t lanes_with(std::uint32_t key) {
  const Call call;
  return call.block.match(call.thread, key);
}
inline unsigned count_lanes(std::uint32_t lanes) { return std::popcount(lanes); }
inline unsigned last_lane(std::uint32_t lanes) { return std::bit_width(lanes) - 1; }

/// Meets `lanes`, and gives each the value of the last.
inline std::uint64_t meet_lanes(std::uint32_t lanes, std::uint64_t value = 0) {
  return std::has_single_bit(lanes) ? value : exchange(lanes, value, last_lane(lanes)).value;
}

/// For a whole warp, whose lanes' blocks follow one another in a ring. `start` and `mask` are in
/// units.
inline void store_warps_blocks(mlx5::Unit* ring, std::uint64_t start, std::uint64_t mask,
                               const mlx5::Block& block) {
  std::memcpy(&ring[start & mask], &block, sizeof block);
}

// Words that only this PE's kernels touch. They all run on one thread of the host.

template <class Word>
Word load_own(Word& word) {
  return word;
}
inline std::uint64_t acquire_own(std::uint64_t& word) { return word; }
inline void store_own(std::uint64_t& word, std::uint64_t value) { word = value; }
inline void release_own(std::uint64_t& word, std::uint64_t value) { word = value; }
// As one instruction each, since the model may preempt a program's own code at any branch.
inline std::uint64_t add_own(std::uint64_t& word, std::uint64_t value) {
  return __atomic_fetch_add(&word, value, __ATOMIC_RELAXED);
}
inline bool replace_own(std::uint64_t& word, std::uint64_t expected, std::uint64_t value) {
  return __atomic_compare_exchange_n(&word, &expected, value, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
}

// Words that the NIC or the host reads or writes. Only one side writes each.

inline std::uint32_t acquire_shared(std::byte* place) {
  return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(place)).load(std::memory_order_acquire);
}
inline void store_shared(std::uint32_t* word, std::uint32_t value) {
  std::atomic_ref(*word).store(value, std::memory_order_release);
}
inline void ring(std::uint64_t* doorbell, std::uint64_t value) {
  std::atomic_ref(*doorbell).store(value, std::memory_order_release);
  const Call call;
  call.hooks.rang();
}

/// Bounds one wait for the network path to a PE. Here the back end does that.
class Vigil {
 public:
  explicit Vigil(int pe) : pe_(pe) {}

  /// For every turn of the loop. It lets about `ns` pass.
  void doze(unsigned ns) {
    const Call call;
    call.thread.network_peer = pe_;
    call.hooks.doze(call.thread, ns, std::exchange(is_new_, false));
    call.thread.network_peer = -1;
  }

 private:
  int pe_;
  bool is_new_ = true;
};

}  // namespace weft::device::layer
