#include "model/cluster_queue.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "fabric/bits.h"

namespace weft::sim::model {

using regs::Counter;

ClusterQueue::ClusterQueue(const LaneContext& context, Link& link, Counters& counters)
    : geometry_(context.geometry),
      registers_(context.registers),
      store_(context.store),
      link_(link),
      counters_(counters),
      packer_(geometry_.flit_words, link, counters) {}

Rooms ClusterQueue::closed_rooms() const {
  const TypeSet no_data = state_.full | (state_.in_use & state_.urgent);
  const TypeSet no_urgent = state_.full | (state_.in_use & ~state_.urgent);
  return no_data | (no_urgent << kUrgentRooms);
}

void ClusterQueue::reserve(Ticket packet) {
  const unsigned type = packet.type();
  state_.in_use |= 1U << type;
  state_.full |= TypeSet{++state_.queues[type].spent == geometry_.capacity[type]} << type;
  state_.urgent = (state_.urgent & ~(1U << type)) | (TypeSet{packet.urgent()} << type);
}

void ClusterQueue::adapt(Ticket& read, Cycle now) {
  wire::Packet& stored = store_[read];
  if (!state_.scores.clears(stored, now)) return;
  stored.set_trim(false);
  read.header = stored.words[0];
  ++counters_[Counter::kUntrimmed];
}

void ClusterQueue::enter(Ticket packet, Cycle now) {
  const unsigned type = packet.type();
  if (registers_.adapt() && registers_.trim() &&
      type == static_cast<unsigned>(wire::PacketType::kReadRequest)) {
    adapt(packet, now);
  }
  Queue& queue = state_.queues[type];
  const bool piece_waits = state_.piece_leaves != kNever && state_.piece_type == type;
  if (queue.packets.empty() && !piece_waits && queue.emptied != now) {
    queue.closes = now + 1 + registers_.window_cycles();
    state_.in_window |= 1U << type;
  }
  queue.packets.push() = packet;
  state_.occupied |= 1U << type;
}

Cycle ClusterQueue::step(Cycle now) {
  if (state_.piece_leaves <= now) {
    state_.piece_leaves = kNever;
    free_slot(state_.piece_type, now);
  }
  if (!link_.is_packing() && !packer_.is_drained()) [[unlikely]] {
    packer_.discard(store_);
  }
  if (registers_.pack() != link_.is_packing() && packer_.is_drained()) [[unlikely]] {
    if (state_.occupied != 0 && link_.next_issue() <= now) {
      if (!link_.has_any_credit(now)) return link_.next_credit();
      link_.send_marker(now);
      ++counters_[Counter::kFlits];
      return now + 1;
    }
  } else if (link_.is_packing()) {
    return step_packed(now);
  } else if (state_.occupied != 0 && link_.next_issue() <= now) {
    const Heads heads = look(now);
    Cycle wake = kNever;
    const TypeSet able = heads.ready & ~pool(heads, now, wake);
    if (able == 0) return std::min(wake, link_.next_credit());
    const unsigned winner = sequence(able, able | (state_.occupied & ~heads.ready));
    issue(winner, registers_.stitch() ? companion(heads, winner) : 0, now);
  }
  return std::min(state_.piece_leaves, state_.occupied != 0 ? link_.next_issue() : kNever);
}

Cycle ClusterQueue::step_packed(Cycle now) {
  if (state_.occupied != 0 && registers_.pack() && packer_.is_free(now)) {
    if (const Heads heads = look(now); heads.ready != 0) {
      const unsigned winner = interleave(heads.ready);
      packer_.start(pop(winner));
      free_slot(winner, now);
    } else if (packer_.is_drained()) {
      return link_.next_credit();
    }
  }
  packer_.step(now);
  return state_.occupied == 0 && packer_.is_drained() ? kNever : now + 1;
}

ClusterQueue::Heads ClusterQueue::look(Cycle now) {
  const TypeSet data = state_.occupied & ~state_.urgent;
  const TypeSet urgent = state_.occupied & state_.urgent;
  Heads heads{{data & ~kResponses, data & kResponses, urgent & ~kResponses, urgent & kResponses}};
#pragma GCC unroll 4
  for (unsigned channel = 0; channel < wire::kNumChannels; ++channel) {
    const unsigned credits = link_.usable_credits(channel, now);
    heads.ready |= credits > 0 ? heads.in_channel[channel] : 0;
    heads.two_credits |= credits > 1 ? heads.in_channel[channel] : 0;
  }
  return heads;
}

unsigned ClusterQueue::channel_of(unsigned type) const {
  return ((kResponses >> type & 1U) * wire::kResponseChannel) |
         ((state_.urgent >> type & 1U) * wire::kUrgentChannel);
}

unsigned ClusterQueue::companion(const Heads& heads, unsigned type) const {
  const TypeSet self = 1U << type;
  const TypeSet unpaid = (heads.two_credits & self) != 0 ? 0 : heads.in_channel[channel_of(type)];
  const TypeSet fitting = geometry_.fits[type] & heads.ready & ~unpaid;
  const TypeSet partners = fitting & ~self;
  if (partners != 0) return std::countr_zero(partners);
  return fitting != 0 && state_.queues[type].packets.size() > 1 ? type : 0;
}

TypeSet ClusterQueue::pool(const Heads& heads, Cycle now, Cycle& wake) {
  if (!registers_.pool() || !registers_.stitch()) return 0;
  const TypeSet exempt = state_.urgent | registers_.never_pooled();
  TypeSet held = 0;
  for_each_bit(heads.ready & state_.in_window & geometry_.pairable & ~exempt, [&](unsigned type) {
    const Cycle closed = state_.queues[type].closes;
    if (closed <= now) {
      state_.in_window &= ~(1U << type);
    } else if (companion(heads, type) == 0 &&
               state_.queues[type].packets.size() < geometry_.capacity[type]) {
      held |= 1U << type;
      wake = std::min(wake, closed);
    }
  });
  if (registers_.adapt() && held == heads.ready) return 0;
  counters_[Counter::kPooled] += std::popcount(held & ~state_.held_before);
  state_.held_before |= held;
  return held;
}

unsigned ClusterQueue::interleave(TypeSet ready) {
  const TypeSet data = ~state_.urgent;
  const TypeSet due = state_.shorts < kShortsInARow ? ~geometry_.long_types : geometry_.long_types;
  if (state_.passes < kMostPasses && (ready & data & due) != 0) ready &= due | ~data;
  const bool in_turn = state_.turns[0].is_with_one_of(ready, state_.occupied & data);
  const unsigned winner = sequence(ready, state_.occupied);
  state_.shorts = geometry_.is_long(winner) ? 0 : std::min(state_.shorts + 1, kShortsInARow);
  if ((data >> winner & 1U) != 0)
    state_.passes = in_turn ? 0 : std::min(state_.passes + 1, kMostPasses);
  return winner;
}

unsigned ClusterQueue::sequence(TypeSet able, TypeSet waiting) {
  const bool data = (able & ~state_.urgent) != 0;
  const bool urgent = state_.rule.serves_urgent((able & state_.urgent) != 0, data);
  state_.rule.remember(urgent, data);
  const TypeSet group = urgent ? state_.urgent : ~state_.urgent;
  return std::countr_zero(state_.turns[urgent ? 1 : 0].take(able & group, waiting & group));
}

void ClusterQueue::issue(unsigned winner, unsigned other, Cycle now) {
  if (other == 0) {
    link_.send(pop(winner), now);
    free_slot(winner, now);
    counters_[Counter::kFlits] += geometry_.flits[winner];
    return;
  }
  const bool winner_rides = geometry_.is_long(other) && !geometry_.is_long(winner);
  const unsigned parent = winner_rides ? other : winner;
  const unsigned rider = winner_rides ? winner : other;
  const Ticket parent_packet = pop(parent);
  const Cycle parent_sent = link_.send(parent_packet, pop(rider), now);
  free_slot(parent, now);
  if (geometry_.is_long(rider)) {
    state_.piece_type = rider;
    state_.piece_leaves = parent_sent;
    ++counters_[Counter::kPieces];
  } else {
    free_slot(rider, now);
  }
  ++counters_[Counter::kStitched];
  counters_[Counter::kFlits] += geometry_.flits[parent] + geometry_.flits[rider] - 1;
}

Ticket ClusterQueue::pop(unsigned type) {
  Ring<Ticket>& packets = state_.queues[type].packets;
  const Ticket packet = packets.front();
  packets.pop();
  state_.occupied &= ~(TypeSet{packets.empty()} << type);
  state_.held_before &= ~(1U << type);
  ++counters_[Counter::kLanePackets];
  counters_[Counter::kUsefulWords] += wire::kTypes[type].words;
  counters_[Counter::kUrgent] += packet.urgent() ? 1 : 0;
  return packet;
}

void ClusterQueue::free_slot(unsigned type, Cycle now) {
  Queue& queue = state_.queues[type];
  queue.emptied = now;
  state_.full &= ~(1U << type);
  state_.in_use &= ~(TypeSet{--queue.spent == 0} << type);
}

void ClusterQueue::discard() {
  packer_.discard(store_);
  for (Queue& queue : state_.queues) {
    for (; !queue.packets.empty(); queue.packets.pop()) store_.remove(queue.packets.front());
  }
  state_ = {};
}

}  // namespace weft::sim::model
