#pragma once
// The vocabulary that kernels, the host library and back ends share.
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/device/layer/qualifiers.h"

namespace weft {

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kMaxBlockThreads = 1024;
/// Limit on a block's shared<T>() objects and dynamic shared memory together.
inline constexpr std::size_t kMaxSharedBytes = std::size_t{48} << 10U;

struct Dim3 {
  WEFT_HOST_DEVICE constexpr Dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1)
      : x(nx), y(ny), z(nz) {}
  [[nodiscard]] WEFT_HOST_DEVICE constexpr std::uint64_t count() const {
    return std::uint64_t{x} * y * z;
  }

  unsigned x, y, z;
};

/// What CUDA writes between <<< and >>>.
struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  std::size_t dynamic_shared_bytes = 0;
};

/// Who makes a call. All threads of a warp or block make it together, with the same arguments, and
/// it starts and ends with __syncwarp() or __syncthreads().
enum class Scope : std::uint8_t { kThread, kWarp, kBlock };
inline constexpr Scope kThread = Scope::kThread;
inline constexpr Scope kWarp = Scope::kWarp;
inline constexpr Scope kBlock = Scope::kBlock;

/// The PEs first, first + stride, and so on: `count` of them.
struct PeRange {
  int first = 0;
  int count = 1;
  int stride = 1;
  const int* list = nullptr;  ///< If set, the PEs are its first `count` entries instead.

  WEFT_HOST_DEVICE constexpr int operator[](int index) const {
    return list != nullptr ? list[index] : first + index * stride;
  }
};

/// Some PEs that can run collectives among themselves. It means the same on the host and in
/// kernels, but only on its members.
enum class Team : int {
  kNone = -1,
  kWorld = 0,
  kShared = 1,  ///< The PE's whole clique.
  kNode = 2,    ///< Its host; in simulation, its cluster. Splits make the other values.
};
inline constexpr int kMaxTeams = 64;  ///< On one PE at a time, those three included.

/// Distances between consecutive elements, in elements.
struct Strides {
  std::ptrdiff_t destination = 1;
  std::ptrdiff_t source = 1;
};

enum class Compare : std::uint8_t { kEqual, kNotEqual, kGreater, kGreaterEqual, kLess, kLessEqual };

enum class SignalOp : std::uint8_t { kSet, kAdd };

enum class AtomicOp : std::uint8_t { kAdd, kAnd, kOr, kXor, kExchange, kCompareExchange };

/// Atomics act on integers of 32 or 64 bits.
template <class T>
concept AtomicWord = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// Waits watch integers of 16, 32 or 64 bits.
template <class T>
concept WaitWord = std::is_integral_v<T> && sizeof(T) >= 2 && sizeof(T) <= 8;

template <class T>
WEFT_HOST_DEVICE constexpr bool holds(T left, Compare compare, T right) {
  switch (compare) {
    case Compare::kEqual:
      return left == right;
    case Compare::kNotEqual:
      return left != right;
    case Compare::kGreater:
      return left > right;
    case Compare::kGreaterEqual:
      return left >= right;
    case Compare::kLess:
      return left < right;
    case Compare::kLessEqual:
      return left <= right;
  }
  return false;
}

namespace device {

/// What a kernel knows about its job.
struct PeInfo {
  int rank = 0;
  int size = 1;
  /// PE p is in cluster p / cluster_size. The last cluster may be short.
  int cluster_size = 1;
  std::uint64_t heap_bytes = 0;
};

template <std::size_t Bytes>
using Unsigned = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

/// Where loads and stores reach another PE's copy of something, if they do.
struct Near {
  std::uint64_t address = 0;
  bool found = false;
};

/// A thread's wait for an integer in its own PE's heap.
struct Wait {
  std::uint64_t offset = 0;
  std::uint64_t value = 0;  ///< Widened with its sign, if it has one.
  Compare compare = Compare::kEqual;
  std::uint8_t bytes = 8;
  bool is_signed = false;
  /// In barrier number `value` of `team`, or in a collective, the PE that is awaited. Otherwise -1.
  int barrier_peer = -1;
  int team = 0;

  /// The integer in the low `bytes` of `word`, widened as `value` is.
  [[nodiscard]] WEFT_HOST_DEVICE constexpr std::uint64_t widen(std::uint64_t word) const {
    const unsigned spare = 64 - 8U * bytes;
    return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(word << spare) >> spare)
                     : word << spare >> spare;
  }

  [[nodiscard]] WEFT_HOST_DEVICE constexpr bool satisfied_by(std::uint64_t word) const {
    return is_signed ? holds<std::int64_t>(widen(word), compare, value)
                     : holds(widen(word), compare, value);
  }
};

/// A call that names something that is not there, that the network fails, or that ends the job.
struct Fault {
  enum class Kind : std::uint8_t {
    kNoSuchPe,
    kOutsideHeap,
    kNoPath,
    kNoSuchTeam,
    kNoSuchRoot,
    kNoSuchOperator,
    kExit,
    kRequestFailed,  ///< `address` is the queue's number, and `bytes` the two syndromes.
    kDisagreement,   ///< `address` is the caller's CallSummary, and `bytes` that of the other PE.
  };

  Kind kind = Kind::kNoSuchPe;
  int subject = 0;            ///< The PE, team, root, operator or exit status.
  std::uint64_t address = 0;  ///< For kOutsideHeap a pointer, or zero for an empty handle.
  std::uint64_t bytes = 0;
};

}  // namespace device
}  // namespace weft
