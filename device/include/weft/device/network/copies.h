#pragma once
// Bulk copies and reductions of which some side is across the network.
#include "weft/device/network/requests.h"

namespace weft::device::network {

/// Between the PE's own heap, which the NIC reaches by itself, and another.
WEFT_DEVICE void copy_registered(mlx5::Opcode opcode, std::uint64_t remote, std::uint64_t offset,
                                 std::size_t bytes, Until until) {
  for (std::size_t done = 0; done < bytes;) {
    const Piece near = local_piece(offset + done, bytes - done);
    const bool is_last = done + near.bytes == bytes;
    transfer(opcode, remote + done, near.place, near.bytes, is_last ? until : Until::kPosted);
    done += near.bytes;
  }
  if (opcode == mlx5::Opcode::kRead && until == Until::kDone) see_arrivals();
}

/// Writes at most a large slot's worth, from anywhere.
WEFT_DEVICE void write_staged(std::uint64_t remote, std::uint64_t source, std::size_t bytes) {
  const Slot slot(layer::network().large_slots, pe_of(remote));
  if (is_remote(source)) {
    transfer(mlx5::Opcode::kRead, source, slot.place, bytes, Until::kDone);
  } else {
    layer::copy_staged<false>(slot.memory, source, bytes);
  }
  transfer(mlx5::Opcode::kWrite, remote, slot.place, bytes, Until::kDone);
}

/// The share of a copy that falls to one of `threads` callers. With Until::kPosted, a side that is
/// in the PE's own heap may be read or written as late as the next quiet().
WEFT_OUTLINED void copy(std::uint64_t destination, std::uint64_t source, std::size_t bytes,
                        unsigned rank, unsigned threads, Until until) {
  if (bytes == 0) return;
  const bool writes = is_remote(destination);
  const std::uint64_t near = writes ? source : destination;
  if (writes && !is_remote(source) && bytes <= mlx5::kMaxInlineBytes) {
    if (rank != 0) return;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): device code
    mlx5::Unit data[mlx5::inline_units(mlx5::kMaxInlineBytes)];
    layer::copy_staged<false>(reinterpret_cast<std::uint64_t>(data), source, bytes);
    return write_inline(destination, data, bytes);
  }
  if (const std::uint64_t own =
          is_remote(near) ? 0 : layer::as_remote(near, bytes, layer::my_pe())) {
    if (rank != 0) return;
    return copy_registered(writes ? mlx5::Opcode::kWrite : mlx5::Opcode::kRead,
                           writes ? destination : source, RemoteAddress::unpack(own).offset, bytes,
                           until);
  }
  const std::size_t slot_bytes = layer::network().large_slots.slot_bytes;
  for (std::size_t at = rank * slot_bytes; at < bytes; at += threads * slot_bytes) {
    const std::size_t size = smaller<std::size_t>(bytes - at, slot_bytes);
    if (writes) {
      write_staged(destination + at, source + at, size);
    } else {
      read(destination + at, source + at, size);
    }
  }
}

/// One thread's copy, by whichever path.
WEFT_OUTLINED void copy_by_any_path(std::uint64_t destination, std::uint64_t source,
                                    std::size_t bytes) {
  if (is_remote(destination | source)) return copy(destination, source, bytes, 0, 1, Until::kDone);
  layer::copy_staged<false>(destination, source, bytes);
}

/// Whether a reduction touches memory that only the network reaches.
WEFT_OUTLINED bool is_needed(std::uint64_t destination, std::uint64_t source, std::size_t bytes,
                             PeRange pes) {
  std::uint64_t all = destination;
  WEFT_ROLLED
  for (int i = 0; i < pes.count; ++i) all |= layer::on_pe(source, pes[i], bytes);
  return is_remote(all);
}

/// The share of a reduction that falls to one of `threads` callers.
template <class T, class Op>
WEFT_DEVICE void reduce(std::uint64_t destination, std::uint64_t source, std::size_t count,
                        PeRange pes, unsigned rank, unsigned threads) {
  // CUDA gives a thread 1 KiB of stack, and to give more it waits for every running kernel.
  constexpr std::size_t kPiece = sizeof(T) < 128 ? 128 / sizeof(T) : 1;
  struct alignas(16) alignas(T) Elements {
    T at[kPiece];  // NOLINT(modernize-avoid-c-arrays): device code
  };
  Elements result;
  Elements next;
  for (std::size_t first = rank * kPiece; pes.count > 0 && first < count;
       first += threads * kPiece) {
    const std::size_t size = smaller<std::size_t>(count - first, kPiece);
    const std::size_t bytes = size * sizeof(T);
    WEFT_ROLLED
    for (int i = 0; i < pes.count; ++i) {
      layer::apart(copy_by_any_path)(reinterpret_cast<std::uint64_t>(i == 0 ? &result : &next),
                                     layer::on_pe(source + first * sizeof(T), pes[i], bytes),
                                     bytes);
      WEFT_ROLLED
      for (std::size_t k = 0; i > 0 && k < size; ++k) result.at[k] = Op{}(result.at[k], next.at[k]);
    }
    WEFT_ROLLED
    for (std::size_t k = 0; k < size; ++k) result.at[k] = Op::finish(result.at[k], pes.count);
    layer::apart(copy_by_any_path)(destination + first * sizeof(T),
                                   reinterpret_cast<std::uint64_t>(&result), bytes);
  }
}

}  // namespace weft::device::network
