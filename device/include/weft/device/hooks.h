#pragma once
// What a back end implements to run kernels on fibers. docs/memory-model.md is the contract.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "weft/device/network/state.h"
#include "weft/device/types.h"

namespace weft::device {

/// A byte in some PE's heap.
struct Address {
  int pe = 0;
  std::uint64_t offset = 0;

  static constexpr unsigned kOffsetBits = 48;

  /// The form that handles hold. An ordinary pointer unpacks to PE -1.
  [[nodiscard]] constexpr std::uint64_t pack() const {
    return (static_cast<std::uint64_t>(pe + 1) << kOffsetBits) + offset;
  }
  static constexpr Address unpack(std::uint64_t bits) {
    return {static_cast<int>(bits >> kOffsetBits) - 1,
            bits & ((std::uint64_t{1} << kOffsetBits) - 1)};
  }
};

/// A read-modify-write of an aligned word of 4 or 8 bytes.
struct Atomic {
  AtomicOp op = AtomicOp::kAdd;
  unsigned bytes = 8;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;  ///< kCompareExchange only.

  /// The word that replaces `old`; only its low `bytes` count.
  [[nodiscard]] constexpr std::uint64_t apply(std::uint64_t old) const {
    switch (op) {
      case AtomicOp::kAdd:
        return old + operand;
      case AtomicOp::kAnd:
        return old & operand;
      case AtomicOp::kOr:
        return old | operand;
      case AtomicOp::kXor:
        return old ^ operand;
      case AtomicOp::kExchange:
        return operand;
      case AtomicOp::kCompareExchange:
        return old == expected ? operand : old;
    }
    return old;
  }
};

/// Where one side of a bulk operation starts. No alignment is promised beyond the element's.
struct Operand {
  Address address;
  /// If set, the side is there instead: in the PE's memory outside its heap, which takes no time to
  /// reach.
  std::byte* outside = nullptr;
  std::uint64_t row_stride = 0;  ///< In bytes.

  [[nodiscard]] constexpr Operand after(std::uint64_t bytes) const {
    return {{address.pe, address.offset + bytes}, outside != nullptr ? outside + bytes : nullptr};
  }
};

/// A bulk copy. At most one side is outside the heaps.
struct Transfer {
  Operand destination;
  Operand source;
  std::size_t bytes = 0;  ///< Never zero.
};

/// A bulk reduction: the sources are combined in order, and the result goes to every destination.
/// With one source it is a copy. A destination is one of the sources or overlaps none, so a piece
/// must be read from every source before it is written.
class Fold {
 public:
  [[nodiscard]] virtual Operand source(int index) const = 0;
  [[nodiscard]] virtual Operand destination(int index) const = 0;
  /// Element by element. `result` may be `left` or `right`.
  virtual void combine(std::byte* /*result*/, const std::byte* /*left*/, const std::byte* /*right*/,
                       std::size_t /*bytes*/) const {}
  /// Follows a piece's last combine(), even if there was none.
  virtual void finish(std::byte* /*result*/, std::size_t /*bytes*/) const {}

  int sources = 1;
  int destinations = 1;
  std::size_t bytes = 0;          ///< Of each row. Never zero.
  std::size_t rows = 1;           ///< Never zero.
  std::size_t element_bytes = 1;  ///< A row may be cut at any multiple of this.

 protected:
  ~Fold() = default;
};

/// An update of a 64-bit word that nobody waits to hear back from.
struct Notice {
  Address address;
  SignalOp op = SignalOp::kSet;
  std::uint64_t value = 0;
};

struct Thread;

/// Global memory, as one back end provides it. Each call comes on the fiber of `thread`, which the
/// back end may suspend for as long as the operation takes. Addresses have been checked.
///
/// Writes are posted: they may complete later and in any order, except that writes by one block to
/// one byte keep their order and that block's later reads, atomics and waits see them.
class Hooks {
 public:
  virtual ~Hooks() = default;

  /// Reads 1, 2, 4, 8 or 16 bytes, aligned to their size. The value may come from a cache.
  virtual void load(Thread& thread, Address address, void* value, unsigned bytes) = 0;

  /// Posts a write of 1, 2, 4, 8 or 16 bytes, aligned to their size.
  virtual void store(Thread& thread, Address address, const void* value, unsigned bytes) = 0;

  /// A store of at most 8 bytes that may race with waits and atomics.
  virtual void atomic_store(Thread& thread, Address address, const void* value, unsigned bytes) {
    store(thread, address, value, bytes);
  }

  /// Posts writes of `count` words in a row. Each lands whole, in any order, and may race with
  /// load_words().
  virtual void store_words(Thread& thread, Address address, const std::uint64_t* words,
                           unsigned count) = 0;

  /// Reads `count` words in a row, each whole and none from a stale cache.
  virtual void load_words(Thread& thread, Address address, std::uint64_t* words,
                          unsigned count) = 0;

  /// Later loads by the block see nothing older than this moment. Never suspends.
  virtual void refresh(Thread& thread) = 0;

  /// Acts at the word's home and returns the old value. Orders nothing else.
  virtual std::uint64_t atomic(Thread& thread, Address address, const Atomic& atomic) = 0;

  /// Returns once the sources are read and the writes posted. For a block-wide call, one thread
  /// makes it while the others wait, so any number of lines may be in flight.
  virtual void fold(Thread& thread, const Fold& fold) = 0;

  /// Likewise. Unless overridden, it is a fold().
  virtual void transfer(Thread& thread, const Transfer& transfer) {
    struct Copy final : Fold {
      explicit Copy(const Transfer& whole) : sides(whole) { bytes = whole.bytes; }
      [[nodiscard]] Operand source(int /*index*/) const override { return sides.source; }
      [[nodiscard]] Operand destination(int /*index*/) const override { return sides.destination; }
      const Transfer& sides;
    };
    fold(thread, Copy(transfer));
  }

  /// Offers a copy between heaps that may start at any time up to the block's next fence, and then
  /// `notice`, if not null, which must land after it. If this returns false, the caller does both.
  virtual bool defer(Thread& /*thread*/, const Transfer& /*transfer*/, const Notice* /*notice*/) {
    return false;
  }

  /// Posts `notice`. If `ordered`, it lands only after the block's earlier writes have.
  virtual void signal(Thread& thread, const Notice& notice, bool ordered) = 0;

  /// Returns once the block's earlier writes, deferred copies and signals have landed, and
  /// refreshes. Serves both fence() and quiet().
  virtual void fence(Thread& thread) = 0;

  /// Reads an integer of the PE's own heap as it is now, and refreshes.
  virtual std::uint64_t peek(Thread& thread, std::uint64_t offset, unsigned bytes) = 0;

  /// Sleeps until the integer satisfies `wait`, refreshes, and returns it.
  virtual std::uint64_t wait(Thread& thread, const Wait& wait) = 0;

  /// One turn of a polling loop: lets other threads run and time pass.
  virtual void pause(Thread& thread) = 0;

  /// Lets `ns` pass. A turn of a wait for `thread.network_peer`, first or not, may end sooner. With
  /// no peer and not first, it is a turn of a wait that keeps its own time and needs no limit.
  virtual void doze(Thread& thread, unsigned ns, bool is_first) = 0;

  /// The back end's clock. Never suspends.
  virtual std::uint64_t now_ns(Thread& thread) = 0;

  /// Follows a store to a doorbell or a mailbox. Never suspends.
  virtual void rang() {}

  /// An untimed pointer through which a kernel may write, or null if `address` cannot be reached
  /// so. Never suspends.
  virtual void* pointer(Address address) = 0;

  std::byte* own_heap = nullptr;  ///< For reading, and for telling whether a pointer is in it.
  /// By PE: whether the calls above reach its heap. Empty if they reach all.
  std::vector<bool> in_clique;
  Network network{};
};

/// The result of a warp-wide exchange for one lane.
struct WarpResult {
  std::uint64_t value = 0;   ///< What the source lane offered.
  std::uint32_t ballot = 0;  ///< The lanes that offered something other than zero.
};

/// A running block. The fiber executor implements it, for all back ends alike.
class Block {
 public:
  virtual void sync_block(Thread& thread) = 0;
  /// Waits for the unfinished lanes in `mask`. A source outside them gives the caller's own value.
  virtual WarpResult exchange(Thread& thread, std::uint32_t mask, std::uint64_t value,
                              unsigned source_lane) = 0;
  /// Lets the other ready threads run, and returns the lanes that came meanwhile with this key.
  virtual std::uint32_t match(Thread& thread, std::uint32_t key) = 0;
  /// The block's one object for `key`, uninitialized at first.
  virtual void* shared(const void* key, std::size_t bytes) = 0;
  virtual void* dynamic_shared() = 0;
  /// Ends the run.
  [[noreturn]] virtual void fail(Thread& thread, const Fault& fault) = 0;

  Hooks* hooks = nullptr;
  PeInfo pe;
  LaunchShape shape;
  Dim3 index;            ///< blockIdx
  void* user = nullptr;  ///< The back end's own.

 protected:
  ~Block() = default;
};

/// A running GPU thread.
struct Thread {
  Block* block = nullptr;
  void* user = nullptr;        ///< The back end's own; null at first.
  const Wait* wait = nullptr;  ///< Set during Hooks::wait(), for the deadlock report.
  Dim3 index;                  ///< threadIdx
  unsigned rank = 0;           ///< Position in the block, x fastest.
  int network_peer = -1;       ///< Set during Hooks::doze(), for the deadlock report.
  bool polling = false;        ///< Set during Hooks::pause(), for the deadlock report.

  [[nodiscard]] unsigned warp() const { return rank / kWarpSize; }
  [[nodiscard]] unsigned lane() const { return rank % kWarpSize; }
};

/// A launch, with its arguments bound.
struct Kernel {
  LaunchShape shape;
  std::function<void(Thread&)> body;
};

}  // namespace weft::device
