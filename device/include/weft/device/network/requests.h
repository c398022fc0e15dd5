#pragma once
// Reads, writes and atomics over the network, as work requests. `remote` is a RemoteAddress.
#include "weft/device/extremes.h"
#include "weft/device/network/queue.h"

namespace weft::device::network {

/// A slot of a pool, for as long as this lasts. Take it before posting: its holders then wait only
/// for the NIC, and so every ticket's turn comes.
class Slot {
 public:
  WEFT_DEVICE Slot(const SlotPool& pool, int pe) {
    const std::uint64_t ticket = layer::add_own(pool.tickets[0], 1);
    const std::uint64_t index = ticket & (pool.slots - 1);
    uses_ = &pool.tickets[1 + index];
    turn_ = ticket - index;
    next_turn_ = turn_ + pool.slots;
    for (Backoff backoff(pe); layer::load_own(*uses_) != turn_;) backoff.sleep();
    memory = reinterpret_cast<std::uint64_t>(pool.memory) + index * pool.slot_bytes;
    place = {pool.place.address + index * pool.slot_bytes, pool.place.key};
  }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  WEFT_DEVICE ~Slot() { layer::release_own(*uses_, next_turn_); }

  std::uint64_t memory;
  Keyed place;

 private:
  std::uint64_t* uses_;
  std::uint64_t turn_;
  std::uint64_t next_turn_;
};

/// The region that holds `offset`. `bytes` is for the report if none does.
WEFT_DEVICE const Region& region_of(std::uint64_t offset, std::size_t bytes) {
  const RegionTable& table = *layer::network().table;
  const Region* region = table.regions;
  for (std::uint64_t count = table.count; count > 1; count -= count / 2) {
    if (region[count / 2].begin <= offset) region += count / 2;
  }
  if (offset >= region->end) {
    layer::fail({Fault::Kind::kOutsideHeap, 0, layer::own_pointer(offset), bytes});
  }
  return *region;
}

/// The start of a range, as far as one request can name it.
struct Piece {
  Keyed place;
  std::size_t bytes;
};

WEFT_DEVICE Piece remote_piece(std::uint64_t remote, std::size_t bytes) {
  const auto [pe, offset] = RemoteAddress::unpack(remote);
  const Region& region = region_of(offset, bytes);
  const Keyed start = region.remote[pe];
  return {{start.address + (offset - region.begin), start.key},
          smaller<std::size_t>(smaller<std::size_t>(bytes, region.end - offset),
                               mlx5::kMaxRequestBytes)};
}

WEFT_DEVICE Piece local_piece(std::uint64_t offset, std::size_t bytes) {
  const Region& region = region_of(offset, bytes);
  return {{region.local.address + (offset - region.begin), region.local.key},
          smaller<std::size_t>(bytes, region.end - offset)};
}

WEFT_DEVICE int pe_of(std::uint64_t remote) { return RemoteAddress::unpack(remote).pe; }

/// Posts a write whose bytes travel in the request, so `data` may be anywhere and is free on
/// return.
WEFT_OUTLINED void write_inline(std::uint64_t remote, const void* data, std::size_t bytes,
                                std::uint32_t flags = 0) {
  for (std::size_t done = 0; done < bytes;) {
    const Piece to =
        remote_piece(remote + done, smaller<std::size_t>(bytes - done, mlx5::kMaxInlineBytes));
    const auto* const from = static_cast<const std::uint8_t*>(data) + done;
    const auto size = static_cast<unsigned>(to.bytes);
    const auto word_at = [&](unsigned at) {
      std::uint32_t word = 0;
      for (unsigned i = 0; i < 4 && at + i < size; ++i)
        word |= std::uint32_t{from[at + i]} << 8 * i;
      return word;
    };
    post(pe_of(remote), mlx5::Opcode::kWrite, flags, Until::kPosted, 1 + mlx5::inline_units(size),
         [&](unsigned i) -> mlx5::Unit {
           if (i == 0) return mlx5::remote_address(to.place.address, to.place.key);
           const unsigned at = (i - 1) * mlx5::kUnitBytes;
           return {{at == 0 ? mlx5::inline_header(size) : word_at(at - 4), word_at(at),
                    word_at(at + 4), word_at(at + 8)}};
         });
    done += size;
  }
}

/// Reads into, or writes from, registered memory that one key covers.
WEFT_OUTLINED void transfer(mlx5::Opcode opcode, std::uint64_t remote, Keyed local,
                            std::size_t bytes, Until until) {
  for (std::size_t done = 0; done < bytes;) {
    const Piece far = remote_piece(remote + done, bytes - done);
    const bool is_last = done + far.bytes == bytes;
    post(pe_of(remote), opcode, 0, is_last ? until : Until::kPosted, 2, [&](unsigned i) {
      return i == 0 ? mlx5::remote_address(far.place.address, far.place.key)
                    : mlx5::local_data(local.address + done, local.key, mlx5::low(far.bytes));
    });
    done += far.bytes;
  }
}

/// Reads into any memory that the caller can write.
WEFT_OUTLINED void read(std::uint64_t destination, std::uint64_t remote, std::size_t bytes) {
  const Network& network = layer::network();
  const SlotPool& pool =
      bytes <= Network::kSmallSlotBytes ? network.small_slots : network.large_slots;
  for (std::size_t done = 0; done < bytes; done += pool.slot_bytes) {
    const std::size_t size = smaller<std::size_t>(bytes - done, pool.slot_bytes);
    const Slot slot(pool, pe_of(remote));
    transfer(mlx5::Opcode::kRead, remote + done, slot.place, size, Until::kDone);
    layer::copy_staged<true>(destination + done, slot.memory, size);
  }
}

/// Makes the NIC read the GPU's memory, which pushes its earlier writes there into sight.
WEFT_OUTLINED void flush() {
  const int pe = layer::my_pe();
  transfer(mlx5::Opcode::kRead, RemoteAddress{pe, 0}.pack(), layer::network().discard, 1,
           Until::kDone);
}

/// After a flag or a completion that vouches for the NIC's writes.
WEFT_DEVICE void see_arrivals() {
  if (layer::network().needs_flush) layer::apart(flush)();
}

WEFT_OUTLINED void post_atomic(std::uint64_t remote, mlx5::AtomicForm form, Keyed result,
                               unsigned bytes, std::uint32_t flags, Until until) {
  const Keyed word = remote_piece(remote, bytes).place;
  post(pe_of(remote), form.opcode, flags, until, form.units + 2, [&](unsigned i) {
    if (i == 0) return mlx5::remote_address(word.address, word.key);
    if (i > form.units) return mlx5::local_data(result.address, result.key, bytes);
    return i == 1 ? form.operands : form.masks;
  });
}

/// Returns the old value. `remote` may name a word of the caller's own clique.
WEFT_OUTLINED std::uint64_t atomic(std::uint64_t remote, AtomicOp op, unsigned bytes,
                                   std::uint64_t operand, std::uint64_t expected) {
  const Slot slot(layer::network().small_slots, pe_of(remote));
  post_atomic(remote, mlx5::atomic_form(op, bytes, operand, expected), slot.place, bytes, 0,
              Until::kDone);
  layer::refresh();
  std::uint64_t old = 0;
  layer::copy_staged<true>(reinterpret_cast<std::uint64_t>(&old), slot.memory, sizeof old);
  if (bytes == 4) return mlx5::swapped(mlx5::low(old));
  return layer::network().swaps_wide_results ? mlx5::swapped(old) : old;
}

/// Returns once the PE's requests so far are done.
WEFT_OUTLINED void quiet() {
  drain();
  see_arrivals();
}

/// Updates a word of any heap, in a job with a network. An ordered update lands after the caller's
/// earlier writes, whichever way they went.
WEFT_OUTLINED void signal(std::uint64_t address, SignalOp op, std::uint64_t value, bool ordered) {
  const bool far = is_remote(address);
  if (ordered) drain(far ? pe_of(address) : -1);  // The signal follows those on its own queue.
  const std::uint32_t flags = ordered ? mlx5::kFenced : 0;
  if (op == SignalOp::kAdd) {
    // In the clique it must be done on return, as the caller's next load does not pass the NIC.
    post_atomic(far ? address : layer::as_remote(address, sizeof value),
                mlx5::fetch_add(sizeof value, value, 0), layer::network().discard, sizeof value,
                flags, far ? Until::kPosted : Until::kDone);
    layer::refresh();
  } else if (far) {
    write_inline(address, &value, sizeof value, flags);
  } else {
    layer::signal<true>({address, true}, op, value);
  }
}

}  // namespace weft::device::network
