#pragma once
// The bottom of the kernel API for the host compiler: every operation becomes a hook call.
// layer/cuda.h has the same functions.
#include <algorithm>
#include <utility>

#include "weft/device/hooks.h"

namespace weft::device::layer {

/// The running thread, or null in host code. Each module has its own copy, so the executor cannot
/// set it on a switch; instead every call that may suspend goes through a Call.
#ifdef WEFT_MODEL  // Each PE loads a copy of the program, and static TLS has room for only a few.
inline thread_local Thread* current = nullptr;
#else
[[gnu::tls_model("initial-exec")]] inline thread_local Thread* current = nullptr;
#endif

/// Makes `thread` the running one for as long as it lasts.
class Entry {
 public:
  explicit Entry(Thread& thread) { current = &thread; }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() { current = nullptr; }
};

class Call {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { current = &thread; }

  void check_pe(int pe) const {
    if (pe < 0 || pe >= block.pe.size) [[unlikely]] {
      block.fail(thread, {.kind = Fault::Kind::kNoSuchPe, .subject = pe});
    }
  }

  [[nodiscard]] Address check(Address address, std::size_t bytes) const {
    if (address.pe < 0 || address.pe >= block.pe.size || bytes > block.pe.heap_bytes ||
        address.offset > block.pe.heap_bytes - bytes) [[unlikely]] {
      const auto base = address.pe < 0 ? 0 : reinterpret_cast<std::uint64_t>(hooks.own_heap);
      block.fail(thread, {Fault::Kind::kOutsideHeap, 0, base + address.offset, bytes});
    }
    return address;
  }
  [[nodiscard]] Address check(std::uint64_t bits, std::size_t bytes) const {
    return check(Address::unpack(bits), bytes);
  }

  Thread& thread = *std::exchange(current, nullptr);
  Block& block = *thread.block;
  Hooks& hooks = *block.hooks;
};

inline void fail(const Fault& fault) { current->block->fail(*current, fault); }

inline int my_pe() { return current->block->pe.rank; }
inline int n_pes() { return current->block->pe.size; }
inline int cluster_size() { return current->block->pe.cluster_size; }
inline unsigned thread_rank() { return current->rank; }
inline unsigned block_threads() {
  return static_cast<unsigned>(current->block->shape.block.count());
}

inline std::uint64_t heap_address(std::uint64_t offset) { return Address{my_pe(), offset}.pack(); }

/// What only the host writes, read in no time.
template <class T>
const T* heap_constant(std::uint64_t offset) {
  return reinterpret_cast<const T*>(current->block->hooks->own_heap + offset);
}

/// The address for a pointer. One outside the heap stays as it is.
inline std::uint64_t locate(const void* pointer) {
  const Block& block = *current->block;
  const auto bits = reinterpret_cast<std::uint64_t>(pointer);
  const std::uint64_t offset = bits - reinterpret_cast<std::uint64_t>(block.hooks->own_heap);
  return offset < block.pe.heap_bytes ? heap_address(offset) : bits;
}

/// A handle's address, or a pointer, into the heap or not.
inline Address resolve(std::uint64_t bits) {
  return Address::unpack(Address::unpack(bits).pe < 0 ? locate(reinterpret_cast<void*>(bits))
                                                      : bits);
}

/// For reports.
inline std::uint64_t own_pointer(std::uint64_t offset) {
  return reinterpret_cast<std::uint64_t>(current->block->hooks->own_heap) + offset;
}

inline Near near(std::uint64_t address, int pe, std::size_t bytes) {
  const Call call;
  call.check_pe(pe);
  const std::uint64_t offset = bytes == 0 ? 0 : call.check(address, bytes).offset;
  const std::vector<bool>& in_clique = call.hooks.in_clique;
  return {Address{pe, offset}.pack(), in_clique.empty() || in_clique[pe]};
}

/// The address on `pe`, which is a RemoteAddress outside the clique.
inline std::uint64_t on_pe(std::uint64_t address, int pe, std::size_t bytes) {
  if (const Near usual = near(address, pe, bytes); usual.found) return usual.address;
  if (current->block->hooks->network.queues == nullptr) fail({Fault::Kind::kNoPath, pe});
  return RemoteAddress{pe, Address::unpack(address).offset}.pack();
}

inline void* pointer(std::uint64_t bits) {
  if (is_remote(bits)) return nullptr;
  const Call call;
  return call.hooks.pointer(call.check(bits, 0));
}

/// Null where loads and stores through a pointer cannot reach `pe`.
inline void* peer_pointer(std::uint64_t address, int pe) {
  const Near usual = near(address, pe, 1);
  return usual.found ? pointer(usual.address) : nullptr;
}

inline void refresh() { current->block->hooks->refresh(*current); }

/// The widest access that a T's alignment allows, as on a GPU.
template <class T>
inline constexpr unsigned kAccessBytes = std::min<std::size_t>(alignof(T), 16);

template <class T>
T load(std::uint64_t bits) {
  const Call call;
  const Address address = call.check(bits, sizeof(T));
  T value;
  for (unsigned done = 0; done < sizeof(T); done += kAccessBytes<T>) {
    call.hooks.load(call.thread, {address.pe, address.offset + done},
                    reinterpret_cast<std::byte*>(&value) + done, kAccessBytes<T>);
  }
  return value;
}

template <class T>
T load_fresh(std::uint64_t bits) {
  refresh();
  return load<T>(bits);
}

template <class T>
void store(std::uint64_t bits, const T& value) {
  const Call call;
  const Address address = call.check(bits, sizeof(T));
  for (unsigned done = 0; done < sizeof(T); done += kAccessBytes<T>) {
    call.hooks.store(call.thread, {address.pe, address.offset + done},
                     reinterpret_cast<const std::byte*>(&value) + done, kAccessBytes<T>);
  }
}

template <AtomicOp Op, class Word>
Word atomic(std::uint64_t bits, Word operand, Word expected) {
  const Call call;
  return static_cast<Word>(call.hooks.atomic(call.thread, call.check(bits, sizeof(Word)),
                                             {Op, sizeof(Word), operand, expected}));
}

template <class Word>
Word atomic_load(std::uint64_t bits) {
  return atomic<AtomicOp::kOr, Word>(bits, 0, 0);
}

template <class Word>
void atomic_store(std::uint64_t bits, Word value) {
  const Call call;
  call.hooks.atomic_store(call.thread, call.check(bits, sizeof value), &value, sizeof value);
}

/// Does nothing unless the word was found.
template <bool Ordered>
void signal(Near word, SignalOp op, std::uint64_t value) {
  if (!word.found) return;
  const Call call;
  call.hooks.signal(call.thread, {call.check(word.address, sizeof value), op, value}, Ordered);
}

inline void fence() {
  const Call call;
  call.hooks.fence(call.thread);
}

/// Need not order an earlier write before a later read.
inline void delivery_fence() { fence(); }

template <class Word>
Word peek(std::uint64_t bits) {
  const Call call;
  return static_cast<Word>(
      call.hooks.peek(call.thread, call.check(bits, sizeof(Word)).offset, sizeof(Word)));
}

/// `wait` lacks only its offset.
template <class Word>
Word wait(std::uint64_t bits, Wait wait) {
  const Call call;
  wait.offset = call.check(bits, sizeof(Word)).offset;
  call.thread.wait = &wait;
  const std::uint64_t word = call.hooks.wait(call.thread, wait);
  call.thread.wait = nullptr;
  return static_cast<Word>(word);
}

inline void pause() {
  const Call call;
  call.thread.polling = true;
  call.hooks.pause(call.thread);
  call.thread.polling = false;
}

inline void sleep_ns(std::uint64_t ns) {
  constexpr std::uint64_t kLongestNs = 100'000'000;
  for (const Call call; ns > 0; ns -= std::min(ns, kLongestNs)) {
    call.hooks.doze(call.thread, static_cast<unsigned>(std::min(ns, kLongestNs)), true);
  }
}

/// Bounds one polling loop. Here the back end does that.
struct Patience {
  static void wear() { pause(); }
};

inline void sync_block() {
  const Call call;
  call.block.sync_block(call.thread);
}

inline WarpResult exchange(std::uint32_t mask, std::uint64_t value, unsigned source_lane) {
  const Call call;
  return call.block.exchange(call.thread, mask, value, source_lane);
}

inline void sync_warp() { exchange(~0U, 0, 0); }

template <class T, class Tag>
T& shared() {
  static char key = 0;
  return *static_cast<T*>(current->block->shared(&key, sizeof(T)));
}

inline void* dynamic_shared() { return current->block->dynamic_shared(); }

}  // namespace weft::device::layer
