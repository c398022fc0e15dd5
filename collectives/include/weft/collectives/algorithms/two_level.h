#pragma once
// `hier-ring` and `hier-recursive`, on two nodes or more.
//
// The members with the same place in their nodes form a rail, and all rails exchange at once, each
// through its own NIC. Inside a node, members fold straight from each other's sources and write
// straight to each other's destinations. That work is done while a step's messages are in flight.
//
// A rail's data is in rows: row i is the part of its member i nodes further on. An all-gather then
// sends rows [from, from + rows) some nodes back, where they are the rows [to, to + rows). A
// reduce-scatter takes the same steps backwards. With distances of 1, 2, 4 and so on, any number of
// nodes takes the fewest steps, and no row travels twice.
#include "weft/collectives/algorithms/lane.h"

namespace weft::collectives {

class TwoLevel {
 public:
  WEFT_DEVICE explicit TwoLevel(const Lane& lane)
      : lane_(lane),
        plan_(lane.plan),
        nodes_(plan_.nodes()),
        node_(plan_.rank / plan_.group),
        place_(plan_.rank % plan_.group),
        steps_(nodes_ - 1) {
    if (!plan_.is_recursive) return;
    for (steps_ = 0; 1 << steps_ < nodes_;) ++steps_;
  }

  WEFT_DEVICE void run() {
    tell_node(Flag::kRoom, 1);
    const unsigned rounds = lane_.for_each_piece([&](unsigned round, Piece piece) {
      begin_round(round, piece);
      if (plan_.reduces()) reduce_scatter();
      if (plan_.gathers()) all_gather();
      tell_node(Flag::kRoom, round + 2);
    });
    if (plan_.gathers() && plan_.shares_destination) {
      tell_node(Flag::kData, ++offers_);
      await_node(Flag::kData, offers_);
    } else {
      await_node(Flag::kRoom, rounds + 1);
    }
  }

 private:
  struct Step {
    int distance;
    int from;
    int to;
    int rows;
  };

  [[nodiscard]] WEFT_DEVICE Step step_at(int index) const {
    if (!plan_.is_recursive) return {1, index, index + 1, 1};
    const int distance = 1 << index;
    return {distance, 0, distance, smaller(distance, nodes_ - distance)};
  }

  /// The member of the rail that is `distance` nodes further on, or back.
  [[nodiscard]] WEFT_DEVICE int partner(int distance) const {
    return (node_ + nodes_ + distance) % nodes_ * plan_.group + place_;
  }
  [[nodiscard]] WEFT_DEVICE int first_in_node() const { return plan_.rank - place_; }

  WEFT_DEVICE void tell_node(Flag flag, unsigned count) const {
    lane_.tell_all(first_in_node(), plan_.group, flag, count);
  }
  WEFT_DEVICE void await_node(Flag flag, unsigned count) const {
    lane_.await_all(first_in_node(), plan_.group, flag, count);
  }

  /// Shares out the members that this one sends to, or with `sign` -1 those that send to it.
  template <class Visit>
  WEFT_DEVICE void share_partners(int sign, Visit visit) const {
    Lane::share(2 * (plan_.is_recursive ? steps_ : 1), [&](int i) {
      const int distance = sign << i / 2;
      if (i % 2 == 0 ? plan_.reduces() : plan_.gathers()) {
        visit(partner(i % 2 == 0 ? distance : -distance));
      }
    });
  }

  /// Rounds take turns with two halves of the window, so one may start once the one before the last
  /// has ended everywhere.
  WEFT_DEVICE void begin_round(unsigned round, Piece piece) {
    const int pieces = plan_.staged_pieces() + plan_.rail_pieces() + plan_.inbox_pieces();
    round_ = round;
    piece_ = piece;
    stage_ = lane_.window + round % 2 * pieces * plan_.piece_bytes;
    rail_ = stage_ + plan_.staged_pieces() * plan_.piece_bytes;
    inbox_ = rail_ + plan_.rail_pieces() * plan_.piece_bytes;
    // Partners hear of room a round ahead, which hides the way there.
    if (round >= 1) await_node(Flag::kRoom, round + 1);
    share_partners(-1, [&](int rank) { lane_.tell(rank, Flag::kRoom, round + 1); });
    if (round >= 2) await_partners(round);
  }

  WEFT_DEVICE void await_partners(unsigned room) const {
    share_partners(1, [&](int rank) { lane_.await(rank, Flag::kRoom, room); });
    layer::meet_leaders();
  }

  [[nodiscard]] WEFT_DEVICE Side window_row(std::uint64_t start, int row) const {
    return {start + row * plan_.piece_bytes, plan_.piece_bytes};
  }
  /// The piece of the part of `rank` in a buffer, with those of its rail as further rows.
  [[nodiscard]] WEFT_DEVICE Side buffer_row(std::uint64_t buffer, int rank) const {
    return {buffer + rank * plan_.part_bytes + piece_.offset, plan_.group * plan_.part_bytes};
  }

  /// Calls visit(index, rank, ranks, bytes) for runs of `count` ranks that are `stride` apart, so
  /// that no run wraps around, and all its parts have the same bytes of the piece.
  template <class Visit>
  WEFT_DEVICE void for_each_run(int first, int stride, int count, Visit visit) const {
    WEFT_ROLLED
    for (int index = 0, ranks = 0; index < count; index += ranks) {
      const int rank = (first + index * stride) % plan_.size;
      const std::uint64_t bytes = bytes_in_part(plan_, piece_, rank);
      ranks = smaller(count - index, (plan_.size - 1 - rank) / stride + 1);
      while (bytes_in_part(plan_, piece_, rank + (ranks - 1) * stride) != bytes) {
        ranks = (ranks + 1) / 2;
      }
      if (bytes != 0) visit(index, rank, ranks, bytes);
    }
  }

  /// The same for some rows of the rail of the node's member at `place`. It passes the row.
  template <class Visit>
  WEFT_DEVICE void for_each_run_of_rows(int place, int first, int count, Visit visit) const {
    for_each_run((node_ + first) * plan_.group + place, plan_.group, count,
                 [&](int index, int rank, int rows, std::uint64_t bytes) {
                   visit(first + index, rank, rows, bytes);
                 });
  }

  /// Makes the sources the node's copies of the part of `rank`, and those after it in its rail.
  WEFT_DEVICE void list_node_sources(int rank) const {
    Lane::share(plan_.group, [&](int place) {
      Side side = buffer_row(plan_.source, rank);
      if (place != place_) {
        if (!plan_.shares_source) {
          side = {window_row(stage_, rank).address, plan_.group * plan_.piece_bytes};
        }
        side.address = lane_.at(first_in_node() + place, side.address);
      }
      lane_.order.sources[place] = side;
    });
  }

  /// Makes the destinations the copies of `side` on the node's other members.
  WEFT_DEVICE void list_node_destinations(Side side) const {
    Lane::share(plan_.group - 1, [&](int i) {
      const int rank = first_in_node() + (place_ + 1 + i) % plan_.group;
      lane_.order.destinations[i] = {lane_.at(rank, side.address), side.row_stride};
    });
  }

  /// Folds the listed sources into this member's own part of the result.
  WEFT_DEVICE void place_own_part(int sources) const {
    const Side own = plan_.gathers() ? buffer_row(plan_.destination, plan_.rank)
                                     : Side{plan_.destination + piece_.offset, 0};
    const bool is_there =
        plan_.collective == Collective::kAllGather && own.address == plan_.source + piece_.offset;
    int destinations = 0;
    const auto add = [&](Side side) {
      if (layer::thread_rank() == 0) lane_.order.destinations[destinations] = side;
      ++destinations;
    };
    if (!is_there) add(own);
    if (plan_.gathers() && !plan_.shares_destination) add(window_row(rail_, 0));
    lane_.fold(sources, destinations, bytes_in_part(plan_, piece_, plan_.rank), 1,
               /*is_final=*/true);
  }

  /// Sends rows of the window as one message.
  WEFT_DEVICE void send_rows(int rank, Side to, int from, int rows) const {
    lane_.send(rank, to, window_row(rail_, from), (rows - 1) * plan_.piece_bytes + piece_.bytes);
  }
  WEFT_DEVICE void end_sending(int rank) {
    ++messages_;
    if (layer::thread_rank() == 0) lane_.tell(rank, Flag::kData, messages_);
  }

  WEFT_DEVICE void reduce_scatter() {
    if (plan_.staged_pieces() != 0) {
      for_each_run(plan_.rank + 1, 1, plan_.size - 1,
                   [&](int /*index*/, int rank, int ranks, std::uint64_t bytes) {
                     lane_.copy(window_row(stage_, rank),
                                {buffer_row(plan_.source, rank).address, plan_.part_bytes}, bytes,
                                ranks);
                   });
      tell_node(Flag::kData, ++offers_);
      await_node(Flag::kData, offers_);
    } else if (round_ == 0) {
      await_node(Flag::kRoom, 1);
    }

    int unfolded = nodes_;
    const auto fold_node_from = [&](int first) {
      for_each_run_of_rows(place_, first, unfolded - first,
                           [&](int row, int rank, int rows, std::uint64_t bytes) {
                             list_node_sources(rank);
                             if (layer::thread_rank() == 0)
                               lane_.order.destinations[0] = window_row(rail_, row);
                             lane_.fold(plan_.group, 1, bytes, rows);
                           });
      unfolded = smaller(unfolded, first);
    };
    WEFT_ROLLED
    for (int index = steps_ - 1; index >= 0; --index) {
      const Step step = step_at(index);
      fold_node_from(step.to);
      if (round_ == 0 && index == steps_ - 1) await_partners(1);
      send_rows(partner(step.distance), window_row(inbox_, step.to), step.to, step.rows);
      end_sending(partner(step.distance));
      fold_node_from(step.from);

      lane_.await_all(partner(-step.distance), 1, Flag::kData, messages_);
      if (layer::thread_rank() == 0) {
        lane_.order.sources[0] = lane_.order.destinations[0] = window_row(rail_, step.from);
        lane_.order.sources[1] = window_row(inbox_, step.to);
      }
      if (index > 0) lane_.fold(2, 1, piece_.bytes, step.rows);
    }
    place_own_part(2);
  }

  /// Gives the node some rows that have arrived. From a window, each member fetches them.
  WEFT_DEVICE void spread(int first, int count) {
    if (plan_.shares_destination) {
      if (first == 0) await_node(Flag::kRoom, 1);
      return for_each_run_of_rows(place_, first, count,
                                  [&](int /*row*/, int rank, int rows, std::uint64_t bytes) {
                                    const Side side = buffer_row(plan_.destination, rank);
                                    if (layer::thread_rank() == 0) lane_.order.sources[0] = side;
                                    list_node_destinations(side);
                                    lane_.fold(1, plan_.group - 1, bytes, rows);
                                  });
    }
    tell_node(Flag::kData, ++offers_);
    await_node(Flag::kData, offers_);
    WEFT_ROLLED
    for (int turn = first == 0 ? 1 : 0; turn < plan_.group; ++turn) {
      const int place = (place_ + turn) % plan_.group;
      const std::uint64_t rail = lane_.at(first_in_node() + place, rail_);
      for_each_run_of_rows(
          place, first, count, [&](int row, int rank, int rows, std::uint64_t bytes) {
            lane_.copy(buffer_row(plan_.destination, rank), window_row(rail, row), bytes, rows);
          });
    }
  }

  WEFT_DEVICE void all_gather() {
    if (!plan_.reduces()) {
      if (layer::thread_rank() == 0) lane_.order.sources[0] = {plan_.source + piece_.offset, 0};
      place_own_part(1);
      if (round_ == 0) await_partners(1);
    }
    Step arrived{0, 0, 0, 1};
    WEFT_ROLLED
    for (int index = 0; index <= steps_; ++index) {
      const Step step = step_at(index);
      if (index < steps_) forward(step);
      spread(arrived.to, arrived.rows);
      if (index < steps_) lane_.await_all(partner(step.distance), 1, Flag::kData, messages_);
      arrived = step;
    }
  }

  WEFT_DEVICE void forward(Step step) {
    const int receiver = partner(-step.distance);
    if (plan_.shares_destination) {
      for_each_run_of_rows(place_, step.from, step.rows,
                           [&](int /*row*/, int rank, int rows, std::uint64_t bytes) {
                             const Side side = buffer_row(plan_.destination, rank);
                             lane_.send(receiver, side, side, bytes, rows);
                           });
    } else {
      send_rows(receiver, window_row(rail_, step.to), step.from, step.rows);
    }
    end_sending(receiver);
  }

  const Lane& lane_;
  const Plan& plan_;
  int nodes_;
  int node_;
  int place_;
  int steps_;
  unsigned messages_ = 0;  ///< Sent along the rail, and so far the same on all its members.
  unsigned offers_ = 0;    ///< Data flags to the node.
  unsigned round_ = 0;
  Piece piece_{};
  std::uint64_t stage_ = 0;
  std::uint64_t rail_ = 0;
  std::uint64_t inbox_ = 0;
};

}  // namespace weft::collectives
