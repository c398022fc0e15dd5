#include "weft/operations/launch.h"

#include <algorithm>

#include "weft/device/kernel.h"
#include "weft/runtime/pe.h"

namespace weft {
namespace {

using detail::Operation;
using Kind = Operation::Kind;
using Byte = std::uint8_t;

constexpr unsigned kThreads = 256;
/// What a block copies at a time.
constexpr std::size_t kTileBytes = std::size_t{32} << 10U;

struct alignas(8) Pair {
  std::uint64_t low, high;
};

/// The caller's side of a copy, whether `address` came from a handle or a pointer.
template <class T>
WEFT_DEVICE Global<T> local(std::uint64_t address) {
  return Global<T>(address);
}

__global__ void copy_tiles(Operation op) {
  const std::size_t bytes = op.count * op.element_bytes;
  for (std::size_t at = blockIdx.x * kTileBytes; at < bytes; at += gridDim.x * kTileBytes) {
    const std::size_t tile = bytes - at < kTileBytes ? bytes - at : kTileBytes;
    if (op.kind == Kind::kGet) {
      get<kBlock>(local<Byte>(op.destination + at), Symmetric<Byte>(op.source + at), tile, op.pe);
    } else {
      put<kBlock>(Symmetric<Byte>(op.destination + at), local<Byte>(op.source + at), tile, op.pe);
    }
  }
}

template <class T>
__global__ void copy_strided(Operation op) {
  if (op.kind == Kind::kGetStrided) {
    get_strided<kBlock>(local<T>(op.destination), Symmetric<T>(op.source), op.strides, op.count,
                        op.pe);
  } else {
    put_strided<kBlock>(Symmetric<T>(op.destination), local<T>(op.source), op.strides, op.count,
                        op.pe);
  }
}

template <class T>
__global__ void store_value(Operation op) {
  Symmetric<T>(op.word).on(op.pe).atomic_store(0, static_cast<T>(op.value));
}

__global__ void send_signal(Operation op) {
  signal(Signal(op.word), op.signal_op, op.value, op.pe);
}

template <class T>
__global__ void wait_for_word(Operation op) {
  wait_until(Symmetric<T>(op.word), op.compare, static_cast<T>(op.value));
}

template <class T>
WEFT_DEVICE T update(Global<T> word, AtomicOp op, T operand, T expected) {
  switch (op) {
    case AtomicOp::kAdd:
      return word.fetch_add(0, operand);
    case AtomicOp::kAnd:
      return word.fetch_and(0, operand);
    case AtomicOp::kOr:
      return word.fetch_or(0, operand);
    case AtomicOp::kXor:
      return word.fetch_xor(0, operand);
    case AtomicOp::kExchange:
      return word.exchange(0, operand);
    case AtomicOp::kCompareExchange:
      break;
  }
  return word.compare_exchange(0, expected, operand);
}

/// The fences let it order the operations around it, as their place in the stream promises.
template <class T>
__global__ void update_word(Operation op) {
  fence();
  const T old = update<T>(Symmetric<T>(op.word).on(op.pe), op.atomic_op, static_cast<T>(op.value),
                          static_cast<T>(op.expected));
  fence();
  Signal(op.source).store(0, old);
}

__global__ void finish_requests() { device::finish_requests(); }

__global__ void meet_team(Operation op) { barrier<kBlock>(op.team); }

__global__ void agree(Operation op) {
  all_reduce<kBlock, And>(op.team, Signal(op.word), Signal(op.word), 1);
}

using Kernel = void (*)(Operation);

template <class T>
Kernel kernel_for_integer(const Operation& op) {
  using Bits = std::make_unsigned_t<T>;
  if (op.kind == Kind::kPutValue) return store_value<Bits>;
  if constexpr (WaitWord<T>) {
    if (op.kind == Kind::kWait) return wait_for_word<T>;
  }
  if constexpr (AtomicWord<T>) {
    if (op.kind == Kind::kAtomic) return update_word<Bits>;
  }
  return copy_strided<Bits>;
}

template <class Bits>
Kernel kernel_for_width(const Operation& op) {
  return op.is_signed ? kernel_for_integer<std::make_signed_t<Bits>>(op)
                      : kernel_for_integer<Bits>(op);
}

/// For the kinds whose kernel depends on the element.
Kernel typed_kernel(const Operation& op) {
  switch (op.element_bytes) {
    case 1:
      return kernel_for_width<std::uint8_t>(op);
    case 2:
      return kernel_for_width<std::uint16_t>(op);
    case 4:
      return kernel_for_width<std::uint32_t>(op);
    case 8:
      return kernel_for_width<std::uint64_t>(op);
    default:
      return copy_strided<Pair>;
  }
}

}  // namespace

PlainKernel quiet_kernel() { return finish_requests; }

void launch_operation(Pe& pe, const Operation& operation, Stream stream) {
  const Launch one_thread{.grid = 1, .block = 1, .stream = stream};
  const Launch one_block{.grid = 1, .block = kThreads, .stream = stream};
  switch (operation.kind) {
    case Kind::kPut:
    case Kind::kGet:
    case Kind::kPutSignal: {
      const std::size_t tiles = (operation.count * operation.element_bytes - 1) / kTileBytes + 1;
      // On fibers, one thread copies for its block, and the others would only take stacks.
      const Topology::Bulk& bulk = pe.topology().bulk;
      const unsigned threads = std::min(bulk.threads, kThreads);
      const auto blocks =
          std::min<std::size_t>(tiles, threads == 1 ? bulk.blocks : pe.resident_blocks(threads));
      if (operation.count != 0) {
        pe.launch(copy_tiles, {static_cast<unsigned>(blocks), threads, 0, stream}, operation);
      }
      if (operation.kind == Kind::kPutSignal) pe.launch(send_signal, one_thread, operation);
      return;
    }
    case Kind::kSignal:
      return pe.launch(send_signal, one_thread, operation);
    case Kind::kPutValue:
    case Kind::kWait:
    case Kind::kAtomic:
      return pe.launch(typed_kernel(operation), one_thread, operation);
    case Kind::kBarrier:
    case Kind::kAgree:
      return pe.launch(operation.kind == Kind::kBarrier ? meet_team : agree,
                       {1, std::min<unsigned>(pe.size(), kThreads), 0, stream}, operation);
    case Kind::kPutStrided:
    case Kind::kGetStrided:
      return pe.launch(typed_kernel(operation), one_block, operation);
  }
}

}  // namespace weft
