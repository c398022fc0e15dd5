#pragma once
// `direct` for the three main collectives. Each member folds its own part straight from the others'
// sources and writes it straight to their destinations, in one pass.
//
// Peers cannot reach an ordinary buffer. So a member first sends each of them its piece of the
// source, or leaves its piece of the result in its window for them to fetch. The fence and flags
// for the next round's sources and the last round's results pass while it folds this round. Rounds
// take turns with three sets of pieces, which need no flags of their own: a member's flag comes
// after all its reads of the set that is written next.
#include "weft/collectives/algorithms/lane.h"

namespace weft::collectives {

/// Without `MayUseWindow`, the code for ordinary buffers is left out.
template <bool MayUseWindow>
class Direct {
 public:
  WEFT_DEVICE explicit Direct(const Lane& lane)
      : lane_(lane),
        plan_(lane.plan),
        stages_(MayUseWindow && plan_.staged_pieces() != 0),
        fetches_(MayUseWindow && plan_.rail_pieces() != 0) {}

  WEFT_DEVICE void run() {
    const bool pushes = plan_.gathers() && !fetches_;
    const bool needs_room = plan_.reduces() || pushes;
    if (needs_room) lane_.tell_all(0, plan_.size, Flag::kRoom, 1);
    if (stages_ || fetches_) {
      if (needs_room) lane_.await_all(0, plan_.size, Flag::kRoom, 1);
      run_rounds();
    } else {
      list_own_part(0, lane_.slice);
      lane_.await_all(0, plan_.size, Flag::kRoom, 1);
      fold_own_part(0, lane_.slice, [] {});
    }
    if (pushes) return swap_data();
    if (stages_ && !fetches_) return;  // Nobody reads this member's memory.
    lane_.tell_all(0, plan_.size, Flag::kRoom, 2);
    lane_.await_all(0, plan_.size, Flag::kRoom, 2);
  }

 private:
  struct Copy {
    Side to;
    Side from;
  };

  /// In turn t it sends round t, folds round t - 1 and fetches round t - 2.
  WEFT_DEVICE void run_rounds() {
    const std::uint64_t end = lane_.slice.offset + lane_.slice.bytes;
    Piece next{lane_.slice.offset, 0};
    Piece present{};
    Piece last{};
    WEFT_ROLLED
    for (unsigned turn = 0;; ++turn) {
      last = present;
      present = next;
      next.offset += next.bytes;
      next.bytes = smaller(plan_.piece_bytes, end - next.offset);
      const bool sends = stages_ && next.bytes != 0;
      const bool fetches = fetches_ && last.bytes != 0;
      if (!sends && !fetches && present.bytes + next.bytes == 0) return;

      if (sends) {
        copy_for_others(next, [&](int rank) {
          return Copy{{lane_.at(rank, slot(turn, plan_.rank))}, in_part(plan_.source, rank, next)};
        });
      }
      if (present.bytes != 0) list_own_part(turn - 1, present);
      fold_own_part(turn - 1, present, [&] {
        if (sends || fetches) swap_data();
      });
      if (fetches) {
        copy_for_others(last, [&](int rank) {
          return Copy{in_part(plan_.destination, rank, last), {lane_.at(rank, result(turn - 2))}};
        });
      }
    }
  }

  WEFT_DEVICE void swap_data() {
    lane_.tell_all(0, plan_.size, Flag::kData, ++offers_);
    lane_.await_all(0, plan_.size, Flag::kData, offers_);
  }

  /// Where the window has a round's piece from a member.
  [[nodiscard]] WEFT_DEVICE std::uint64_t slot(unsigned round, int sender) const {
    const int pieces = plan_.staged_pieces() + plan_.rail_pieces();
    return lane_.window + (round % kDirectSets * pieces + sender) * plan_.piece_bytes;
  }
  [[nodiscard]] WEFT_DEVICE std::uint64_t result(unsigned round) const {
    return slot(round, plan_.staged_pieces());
  }

  /// The program's buffers must not push the pieces on their way out of the cache.
  [[nodiscard]] WEFT_DEVICE Side in_part(std::uint64_t buffer, int rank, Piece piece) const {
    return {buffer + rank * plan_.part_bytes + piece.offset, 0, /*once=*/true};
  }

  /// Each member starts with its neighbour, so that they do not all turn to one PE at a time.
  [[nodiscard]] WEFT_DEVICE int other(int index) const {
    const int rank = plan_.rank + 1 + index;
    return rank < plan_.size ? rank : rank - plan_.size;
  }

  template <class CopyOf>
  WEFT_DEVICE void copy_for_others(Piece piece, CopyOf copy_of) const {
    const int others = plan_.size - 1;
    // They go in one step, unless the last parts are short.
    const int together = bytes_in_part(plan_, piece, others) == piece.bytes ? others : 1;
    WEFT_ROLLED
    for (int first = 0; first < others; first += together) {
      Lane::share(together, [&](int i) {
        const Copy copy = copy_of(other(first + i));
        lane_.order.destinations[i] = copy.to;
        lane_.order.sources[i] = copy.from;
      });
      lane_.copy_pairs(together, bytes_in_part(plan_, piece, other(first)));
    }
  }

  /// Destinations besides the member's own, which is listed after them.
  [[nodiscard]] WEFT_DEVICE int copies() const {
    if (!plan_.gathers()) return 0;
    return fetches_ ? 1 : plan_.size - 1;
  }

  WEFT_DEVICE void list_own_part(unsigned round, Piece piece) const {
    Lane::share(plan_.size, [&](int i) {
      Side from = in_part(plan_.source, plan_.reduces() ? plan_.rank : 0, piece);
      if (plan_.reduces() && i != plan_.rank) {
        from = {stages_ ? slot(round, i) : lane_.at(i, from.address), 0, /*once=*/true};
      }
      Side to = in_part(plan_.destination, plan_.gathers() ? plan_.rank : 0, piece);
      if (i < copies() && fetches_) to = {result(round)};
      if (i < copies() && !fetches_) to.address = lane_.at(other(i), to.address);
      lane_.order.sources[i] = from;
      lane_.order.destinations[i] = to;
    });
  }

  template <class Meanwhile>
  WEFT_DEVICE void fold_own_part(unsigned round, Piece piece, Meanwhile meanwhile) const {
    const bool is_there =
        !plan_.reduces() && plan_.source == plan_.destination + plan_.rank * plan_.part_bytes;
    device::Work work = lane_.work(plan_.reduces() ? plan_.size : 1, copies() + (is_there ? 0 : 1),
                                   bytes_in_part(plan_, piece, plan_.rank), 1, /*is_final=*/true);
    if (stages_) {
      work.spent = slot(round, 0);
      work.spent_bytes = static_cast<unsigned>(plan_.size * plan_.piece_bytes);
    }
    lane_.run(work, meanwhile);
  }

  const Lane& lane_;
  const Plan& plan_;
  bool stages_;
  bool fetches_;
  unsigned offers_ = 0;
};

}  // namespace weft::collectives
