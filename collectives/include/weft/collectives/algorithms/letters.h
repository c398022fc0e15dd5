#pragma once
// The low-latency form of `direct`: every member posts one letter to every member, with no
// handshake and no fence. In a small all-reduce each gets all the data, and folds it in the same
// order. A larger one is a reduce-scatter and an all-gather.
//
// A member that posts has collected a letter of the round before from everyone. So all have emptied
// the mailboxes of the round before that, and two sets suffice.
#include "weft/collectives/algorithms/lane.h"

namespace weft::collectives {

/// One round of letters.
WEFT_DEVICE void swap_letters(const Plan& plan, unsigned lane, std::uint64_t number,
                              Collective collective, std::uint64_t source,
                              std::uint64_t destination) {
  const Piece slice = slice_of(plan, lane);
  const unsigned mailbox_bytes = plan.layout.mailbox_bytes;
  const unsigned set_bytes = mailbox_bytes * plan.size;
  const unsigned parity = number % 2;
  const std::uint64_t set = plan.layout.mailboxes + (2 * lane + parity) * set_bytes;
  const bool scatters = device::source_has_parts(collective);
  const bool gathers = device::destination_has_parts(collective);
  const auto letter = [&](int rank, int sender, int receiver) {
    const int part = scatters ? receiver : gathers ? sender : 0;
    const bool is_empty = collective == Collective::kBroadcast && sender != plan.root;
    return device::Letter{member_of(plan, smaller(rank, plan.size - 1)).pe,
                          is_empty ? 0 : static_cast<unsigned>(bytes_in_part(plan, slice, part))};
  };
  device::Mail mail{.number = number,
                    .letters = plan.size,
                    .mailbox = set + mailbox_bytes * plan.rank,
                    .mailbox_bytes = mailbox_bytes,
                    .data = source + slice.offset,
                    .data_stride = scatters ? plan.part_bytes : 0,
                    .bytes = static_cast<unsigned>(slice.bytes)};

  layer::forget_old_letters(parity == 0 ? set + set_bytes : set - set_bytes, set_bytes, number);
  layer::post(mail, [&](int rank) { return letter(rank, plan.rank, rank); });
  layer::meet_block();  // The destination may be the source.

  mail.mailbox = set;
  mail.data = destination + slice.offset;
  mail.data_stride = gathers ? plan.part_bytes : 0;
  const auto letter_from = [&](int rank) { return letter(rank, rank, plan.rank); };
  if (device::reduces(collective)) {
    layer::collect_folded(mail, plan.arithmetic, letter_from);
  } else {
    layer::collect(mail, letter_from);
  }
}

WEFT_DEVICE void run_letters(const Plan& plan, unsigned lane) {
  const Signal counter = Signal(plan.layout.counters) + (lane * Layout::kCountersPerLane + 1);
  std::uint64_t number = counter.load_fresh();
  const bool has_two_rounds =
      plan.collective == Collective::kAllReduce && plan.part_bytes < plan.total_bytes;
  const std::uint64_t own_part = plan.destination + plan.rank * plan.part_bytes;
  if (has_two_rounds) {
    swap_letters(plan, lane, ++number, Collective::kReduceScatter, plan.source, own_part);
    layer::meet_block();
    swap_letters(plan, lane, ++number, Collective::kAllGather, own_part, plan.destination);
  } else {
    swap_letters(plan, lane, ++number, plan.collective, plan.source, plan.destination);
  }
  if (layer::thread_rank() == 0) counter.store(0, number);
}

}  // namespace weft::collectives
