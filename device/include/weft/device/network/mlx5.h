#pragma once
// The bytes of mlx5 work requests and completions. Kernels cannot include rdma-core's header, so
// these are written out here, and tests compare them with what its setters make.
#include <cstdint>

#include "weft/device/layer/byte_order.h"
#include "weft/device/types.h"

namespace weft::device::mlx5 {

/// A work request starts on a block of its ring, and is a run of units.
inline constexpr unsigned kBlockBytes = 64;
inline constexpr unsigned kUnitBytes = 16;
inline constexpr unsigned kUnitsPerBlock = kBlockBytes / kUnitBytes;
inline constexpr unsigned kCompletionBytes = 64;
inline constexpr std::uint64_t kMaxRequestBytes = std::uint64_t{1} << 30U;
/// What fits in a request of two blocks.
inline constexpr unsigned kMaxInlineBytes = 92;

struct alignas(kUnitBytes) Unit {
  std::uint32_t words[4];  // NOLINT(modernize-avoid-c-arrays): device code indexes it
};

struct Block {
  Unit units[kUnitsPerBlock];  // NOLINT(modernize-avoid-c-arrays): device code indexes it
};

/// The opcode in the low byte, and its modifier in the high one.
enum class Opcode : std::uint32_t {
  kWrite = 0x08,
  kRead = 0x10,
  kCompareSwap = 0x11,
  kFetchAdd = 0x12,
  kMaskedCompareSwap32 = 0x08000014,
  kMaskedCompareSwap64 = 0x09000014,
  kMaskedFetchAdd32 = 0x08000015,
  kMaskedFetchAdd64 = 0x09000015,
};

// Flags of the control unit.
inline constexpr std::uint32_t kSignalled = 0x08;
inline constexpr std::uint32_t kFenced =
    0x80;  ///< Waits for its queue's earlier reads and atomics.

/// To or from big-endian.
WEFT_HOST_DEVICE std::uint32_t swapped(std::uint32_t word) { return layer::swap_bytes(word); }

WEFT_HOST_DEVICE std::uint32_t low(std::uint64_t word) { return static_cast<std::uint32_t>(word); }
WEFT_HOST_DEVICE std::uint32_t high(std::uint64_t word) { return low(word >> 32U); }

WEFT_HOST_DEVICE std::uint64_t swapped(std::uint64_t word) {
  return std::uint64_t{swapped(low(word))} << 32U | swapped(high(word));
}

WEFT_HOST_DEVICE Unit big_endian(std::uint32_t first, std::uint32_t second, std::uint32_t third,
                                 std::uint32_t fourth) {
  return {{swapped(first), swapped(second), swapped(third), swapped(fourth)}};
}

WEFT_HOST_DEVICE constexpr unsigned blocks_for(unsigned units) {
  return (units + kUnitsPerBlock - 1) / kUnitsPerBlock;
}

/// `block` is the request's first, counted from the queue's start. `units` includes this one.
WEFT_HOST_DEVICE Unit control(Opcode opcode, std::uint64_t block, std::uint32_t queue_number,
                              unsigned units, std::uint32_t flags) {
  return big_endian(static_cast<std::uint32_t>(opcode) | (low(block) & 0xffffU) << 8U,
                    queue_number << 8U | units, flags, 0);
}

WEFT_HOST_DEVICE Unit remote_address(std::uint64_t address, std::uint32_t key) {
  return big_endian(high(address), low(address), key, 0);
}

/// `bytes` must not be zero, which the NIC reads as 2 GiB.
WEFT_HOST_DEVICE Unit local_data(std::uint64_t address, std::uint32_t key, std::uint32_t bytes) {
  return big_endian(bytes, key, high(address), low(address));
}

/// The word before an inline payload.
WEFT_HOST_DEVICE std::uint32_t inline_header(unsigned bytes) { return swapped(bytes | 1U << 31U); }

WEFT_HOST_DEVICE constexpr unsigned inline_units(unsigned bytes) {
  return (bytes + 4 + kUnitBytes - 1) / kUnitBytes;
}

/// An atomic's opcode, and the one or two units between its remote address and its result.
struct AtomicForm {
  Opcode opcode;
  unsigned units;
  Unit operands;
  Unit masks;
};

WEFT_HOST_DEVICE Unit operand_pair(std::uint64_t first, std::uint64_t second) {
  return big_endian(high(first), low(first), high(second), low(second));
}

/// A set bit of `boundaries` stops the carry out of that bit.
WEFT_HOST_DEVICE AtomicForm fetch_add(unsigned bytes, std::uint64_t addend,
                                      std::uint64_t boundaries) {
  if (bytes == 4) {
    return {Opcode::kMaskedFetchAdd32, 1, big_endian(low(addend), low(boundaries), 0, 0), {}};
  }
  return {boundaries == 0 ? Opcode::kFetchAdd : Opcode::kMaskedFetchAdd64,
          1,
          operand_pair(addend, boundaries),
          {}};
}

/// If the word equals `compare` within `compare_mask`, takes the bits of `swap` within `swap_mask`.
WEFT_HOST_DEVICE AtomicForm compare_swap(unsigned bytes, std::uint64_t swap, std::uint64_t compare,
                                         std::uint64_t swap_mask, std::uint64_t compare_mask) {
  if (bytes == 4) {
    return {Opcode::kMaskedCompareSwap32,
            1,
            big_endian(low(swap), low(compare), low(swap_mask), low(compare_mask)),
            {}};
  }
  if ((swap_mask & compare_mask) == ~std::uint64_t{0}) {
    return {Opcode::kCompareSwap, 1, operand_pair(swap, compare), {}};
  }
  return {Opcode::kMaskedCompareSwap64, 2, operand_pair(swap, compare),
          operand_pair(swap_mask, compare_mask)};
}

WEFT_HOST_DEVICE AtomicForm atomic_form(AtomicOp op, unsigned bytes, std::uint64_t operand,
                                        std::uint64_t expected) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  if (op == AtomicOp::kAdd || op == AtomicOp::kXor) {
    return fetch_add(bytes, operand, op == AtomicOp::kAdd ? 0 : kAll);
  }
  if (op == AtomicOp::kCompareExchange) return compare_swap(bytes, operand, expected, kAll, kAll);
  const std::uint64_t changed = op == AtomicOp::kAnd  ? ~operand
                                : op == AtomicOp::kOr ? operand
                                                      : kAll;
  return compare_swap(bytes, operand, 0, changed, 0);
}

/// For the send queue's word of the doorbell record. `end` is the first unused block.
WEFT_HOST_DEVICE std::uint32_t doorbell_record(std::uint64_t end) {
  return swapped(low(end) & 0xffffU);
}

/// For the doorbell register.
WEFT_HOST_DEVICE std::uint64_t doorbell(std::uint64_t end, std::uint32_t queue_number) {
  return std::uint64_t{swapped(queue_number << 8U)} << 32U | swapped((low(end) & 0xffffU) << 8U);
}

/// For the completion queue's record.
WEFT_HOST_DEVICE std::uint32_t consumer_record(std::uint64_t consumed) {
  return swapped(low(consumed) & 0xffffffU);
}

/// The last four bytes of a completion, which the NIC writes last.
struct CompletionTail {
  static constexpr unsigned kOffset = 60;

  std::uint32_t word;

  /// Whether it is completion number `count`, and not what its entry held a lap before.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_number(std::uint64_t count, std::uint32_t entries) const {
    constexpr unsigned kNeverWritten = 15;
    return word >> 28U != kNeverWritten && (word >> 24U & 1U) == ((count & entries) != 0 ? 1U : 0U);
  }
  [[nodiscard]] WEFT_HOST_DEVICE bool failed() const { return word >> 28U != 0; }
  /// The low 16 bits of the finished request's first block.
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t block() const { return swapped(word) >> 16U; }
};

/// Of a failed completion: the word whose top byte is the syndrome, above the vendor's.
inline constexpr unsigned kSyndromeWordOffset = 52;

}  // namespace weft::device::mlx5
