#pragma once
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/gpu_model/address_space.h"
#include "weft/sim/clock.h"
#include "weft/wire/packet.h"

namespace weft::sim {

/// Bit i stands for byte i of a line.
using ByteMask = std::uint64_t;
inline constexpr ByteMask kWholeLine = ~ByteMask{0};

/// `count` bytes from byte `first` on; `count` is at least 1.
constexpr ByteMask byte_range(unsigned first, unsigned count) {
  return kWholeLine >> (kLineBytes - count) << first;
}

constexpr std::uint16_t bytes_in_sector(ByteMask bytes, unsigned sector) {
  return static_cast<std::uint16_t>(bytes >> (sector * kSectorBytes));
}

/// Copies the bytes that `bytes` selects, and touches no others.
inline void copy_masked(std::byte* to, const std::byte* from, ByteMask bytes) {
  while (bytes != 0) {
    const unsigned first = std::countr_zero(bytes);
    const unsigned count = std::countr_one(bytes >> first);
    std::memcpy(to + first, from + first, count);
    bytes &= ~byte_range(first, count);
  }
}

class MemoryUnit;

/// One trip of a warp to one line of memory.
struct Access {
  enum class Kind : std::uint8_t {
    kRead,       ///< May be served by the L1.
    kFreshRead,  ///< Goes to the memory's owner.
    kAtomic,     ///< Returns the old value.
    kWrite,      ///< Posted: the thread goes on, and a fence waits for it.
    kSignal,     ///< A posted atomic.
    kDrain,      ///< Ends when the compute unit's earlier posted accesses have.
    kFence,      ///< A drain that also sends a write that is being held back.
  };

  /// Told when one of its accesses ends.
  class Client {
   public:
    virtual void completed() = 0;

   protected:
    ~Client() = default;
  };

  [[nodiscard]] bool posted() const { return kind == Kind::kWrite || kind == Kind::kSignal; }

  // Grouped by the host's cache lines: what most stages touch, the data, and the rest.
  std::uint64_t line = 0;  ///< Virtual address of the line's first byte.
  ByteMask bytes = 0;
  MemoryUnit* unit = nullptr;
  std::uint64_t physical = 0;
  Cycle ready = 0;         ///< When it leaves the L1's pipeline.
  Access* next = nullptr;  ///< In the queue for a walk or a miss register.
  Access* next_in_order = nullptr;
  Kind kind = Kind::kRead;
  wire::Operation operation{};
  std::uint8_t unanswered = 0;
  bool remote = false;
  bool ordered = false;
  bool started = false;
  bool followed = false;  ///< A later access to its line has come.
  bool refetch = false;   ///< A read that missed while the L1 held other sectors of its line.

  /// The line's bytes, if it is remote. An atomic or signal starts with its packet's payload
  /// instead, and an atomic's old value replaces that.
  alignas(64) std::array<std::byte, kLineBytes> data{};

  Client* client = nullptr;  ///< Not told if the access is posted. Null for a prefetch.
  std::uint64_t l1_epoch = 0;
  Access** link_in_order = nullptr;  ///< The pointer that points here.
  Access* older_posted = nullptr;
  Access* newer_posted = nullptr;
};

}  // namespace weft::sim
