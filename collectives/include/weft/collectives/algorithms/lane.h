#pragma once
// What every algorithm is made of: one block's folds, messages and flags.
//
// Calls of any algorithm can follow each other in one workspace, because of one rule: a PE writes
// to a peer's window or buffers only after that peer has told it of room in this call, and leaves a
// call only when nobody will read its own any more.
#include "weft/collectives/plan.h"
#include "weft/device/kernel.h"
#include "weft/device/layer/bulk.h"

namespace weft::collectives {

namespace layer = device::layer;
using device::Side;
using device::smaller;

struct Member {
  int pe;
  bool is_far;  ///< Outside the clique.
};

WEFT_DEVICE Member member_of(const Plan& plan, int rank) {
  if (const Plan::Members& all = plan.members; all.stride != 0) {
    return {all.first + rank * all.stride, rank < all.near_begin || rank >= all.near_end};
  }
  const int entry = layer::heap_constant<int>(plan.layout.members - layer::heap_address(0))[rank];
  return {entry < 0 ? ~entry : entry, entry < 0};
}

WEFT_DEVICE std::uint64_t await_word(std::uint64_t word, std::uint64_t value, int pe) {
  return device::wait<std::uint64_t>(word, {.value = value,
                                            .compare = Compare::kGreaterEqual,
                                            .barrier_peer = pe,
                                            .team = device::kInCollective});
}

/// For the leaders: adds one to a word of its own, and returns the sum.
WEFT_DEVICE std::uint64_t count_up(Signal counter) {
  const std::uint64_t number = counter.load_fresh() + 1;
  layer::meet_leaders();
  if (layer::thread_rank() == 0) counter.store(0, number);
  return number;
}

/// Some bytes of each part.
struct Piece {
  std::uint64_t offset;
  std::uint64_t bytes;
};

WEFT_DEVICE Piece slice_of(const Plan& plan, unsigned lane) {
  const std::uint64_t offset = lane * plan.slice_bytes;
  return {offset, smaller(plan.slice_bytes, plan.part_bytes - offset)};
}

/// How much of `piece` the part of `rank` has.
WEFT_DEVICE std::uint64_t bytes_in_part(const Plan& plan, Piece piece, int rank) {
  const std::uint64_t start = rank * plan.part_bytes + piece.offset;
  return start < plan.total_bytes ? smaller(piece.bytes, plan.total_bytes - start) : 0;
}

/// All of the block's leaders make each call, unless it says otherwise.
class Lane {
 public:
  WEFT_DEVICE Lane(const Plan& call, unsigned lane, device::Order& orders)
      : plan(call),
        index(lane),
        slice(slice_of(call, lane)),
        window(call.layout.window + lane * call.lane_window_bytes),
        order(orders),
        call_(count_up(Signal(call.layout.counters) + lane * Layout::kCountersPerLane)
              << kCountBits) {}

  /// Shares out visit(0) to visit(count - 1) among the leaders.
  template <class Visit>
  static WEFT_DEVICE void share(int count, Visit visit) {
    const auto threads = static_cast<int>(layer::leaders());
    WEFT_ROLLED
    for (auto i = static_cast<int>(layer::thread_rank()); i < count; i += threads) visit(i);
  }

  /// Calls visit(round, piece) for each piece of the slice, and returns their number.
  template <class Visit>
  WEFT_DEVICE unsigned for_each_piece(Visit visit) const {
    unsigned round = 0;
    WEFT_ROLLED
    for (std::uint64_t done = 0; done < slice.bytes; done += plan.piece_bytes) {
      visit(round++, Piece{slice.offset + done, smaller(plan.piece_bytes, slice.bytes - done)});
    }
    return round;
  }

  /// Where a member of the clique has what this PE has at `address` of its heap.
  [[nodiscard]] WEFT_DEVICE std::uint64_t at(int rank, std::uint64_t address) const {
    return layer::in_clique(address, member_of(plan, rank).pe);
  }

  /// Does `work` on the sides of `order`, which the leaders have filled in.
  template <class Meanwhile>
  WEFT_DEVICE void run(const device::Work& work, Meanwhile meanwhile) const {
    layer::meet_leaders();
    layer::fold(order, work, meanwhile);
  }

  /// Only a final fold divides an average.
  [[nodiscard]] WEFT_DEVICE device::Work work(int sources, int destinations, std::uint64_t bytes,
                                              int rows, bool is_final) const {
    device::Work work{};
    work.sources = sources;
    work.destinations = destinations;
    work.bytes = bytes;
    work.rows = rows;
    work.arithmetic = plan.arithmetic;
    if (!is_final) work.arithmetic.divisor = 1;
    return work;
  }

  WEFT_DEVICE void fold(int sources, int destinations, std::uint64_t bytes, int rows = 1,
                        bool is_final = false) const {
    run(work(sources, destinations, bytes, rows, is_final), [] {});
  }

  /// Copies each of the first sources to the destination with its index.
  WEFT_DEVICE void copy_pairs(int pairs, std::uint64_t bytes) const {
    device::Work copies = work(1, 1, bytes, pairs, /*is_final=*/false);
    copies.is_pairs = true;
    run(copies, [] {});
  }

  WEFT_DEVICE void copy(Side to, Side from, std::uint64_t bytes, int rows = 1) const {
    if (to.address == from.address && (rows == 1 || to.row_stride == from.row_stride)) return;
    if (layer::thread_rank() == 0) {
      order.sources[0] = from;
      order.destinations[0] = to;
    }
    fold(1, 1, bytes, rows);
  }

  /// Copies to `to` in the heap of `rank`. Outside the clique `from` must be in the heap, and is
  /// read at any time until that member has seen a later flag.
  WEFT_DEVICE void send(int rank, Side to, Side from, std::uint64_t bytes, int rows = 1) const {
    const Member peer = member_of(plan, rank);
    if (!peer.is_far) return copy({at(rank, to.address), to.row_stride}, from, bytes, rows);
    share(rows, [&](int row) {
      put_nbi(Symmetric<std::byte>(to.address + row * to.row_stride),
              Global<std::byte>(from.address + row * from.row_stride), bytes, peer.pe);
    });
    layer::meet_leaders();
  }

  /// For one thread: send() to a member outside the clique, and then a data flag.
  WEFT_DEVICE void send_far(int rank, std::uint64_t to, std::uint64_t from, std::uint64_t bytes,
                            unsigned count) const {
    put_signal_nbi(Symmetric<std::byte>(to), Global<std::byte>(from), bytes,
                   Signal(flag_of(plan.rank, Flag::kData)), SignalOp::kSet, call_ + count,
                   member_of(plan, rank).pe);
  }

  /// For one thread: raises this lane's flag on `rank`. Data follows the block's folds so far, and
  /// what it has sent to that member. Unlike signal(), it does not wait for the NIC.
  WEFT_DEVICE void tell(int rank, Flag flag, unsigned count) const {
    const Member peer = member_of(plan, rank);
    const Signal word(flag_of(plan.rank, flag));
    if (peer.is_far) return signal_unordered(word, SignalOp::kSet, call_ + count, peer.pe);
    const device::Near near{layer::in_clique(word.address(), peer.pe), true};
    // Room vouches only for reads, and those have returned.
    if (flag == Flag::kRoom) return layer::signal<false>(near, SignalOp::kSet, call_ + count);
    layer::signal<true>(near, SignalOp::kSet, call_ + count);
  }

  /// For one thread. The leaders must meet before they act on that.
  WEFT_DEVICE void await(int rank, Flag flag, unsigned count) const {
    await_word(flag_of(rank, flag), call_ + count, member_of(plan, rank).pe);
  }

  // The same with the other members among `ranks` of them, from `first` on.

  WEFT_DEVICE void tell_all(int first, int ranks, Flag flag, unsigned count) const {
    share(ranks, [&](int i) {
      if (first + i != plan.rank) tell(first + i, flag, count);
    });
  }
  WEFT_DEVICE void await_all(int first, int ranks, Flag flag, unsigned count) const {
    share(ranks, [&](int i) {
      if (first + i != plan.rank) await(first + i, flag, count);
    });
    layer::meet_leaders();
  }

  const Plan& plan;
  const unsigned index;
  const Piece slice;
  const std::uint64_t window;
  device::Order& order;

 private:
  [[nodiscard]] WEFT_DEVICE std::uint64_t flag_of(int sender, Flag flag) const {
    const std::uint64_t pair = std::uint64_t{plan.layout.most_lanes} * sender + index;
    return Signal(plan.layout.flags)
        .address(pair * Layout::kFlagsPerLane + static_cast<unsigned>(flag));
  }

  std::uint64_t call_;
};

}  // namespace weft::collectives
