#pragma once
// How an actor sends and takes messages.
#include "weft/device/ring/actor_state.h"

namespace weft::ring::detail {

/// Waits for room for message `number` of an output. False if it is not to be written.
WEFT_OUTLINED bool clear_to_send(unsigned output, std::uint32_t number) {
  ActorState& self = actor_state();
  Link& link = self.outputs()[output];
  if (link.ring == 0) give_up(Trouble::kNoRing, link.peer);
  for (unsigned turns = 0; keep_lease(turns == 0 ? 0 : Report::kBlocked | link.peer); ++turns) {
    link.credited = static_cast<std::uint32_t>(read_near<1>(link.credit).at[0]);
    // A duplicate with no credit yet is written over itself, which no receiver can see.
    if (self.is_muted || static_cast<std::int32_t>(link.credited - number) > 0) {
      ++self.duplicates;
      return false;
    }
    if (number - link.credited < self.setup.depth) return keep_lease();
    relax(turns);
  }
  return false;
}

WEFT_DEVICE void send_on(unsigned queue, Priority priority, Message message) {
  ActorState& self = actor_state();
  const unsigned output = 2 * queue + static_cast<unsigned>(priority);
  Link& link = self.outputs()[output];
  const std::uint32_t depth = self.setup.depth;
  const std::uint32_t number = link.count++;
  const std::uint64_t slot = slot_address(link.ring, number, depth, kPacked);
  ++self.progress().sent;
  message.clock = self.progress().clock.tick();  // No physical time, which a replay would not have.
  const bool is_plain = (number - link.credited < depth) & (layer::now_ns() < self.sends_until_ns);
  if (!is_plain && !clear_to_send(output, number)) return;
  write(slot, seal(message, lap_of(number, depth)));
}

/// Takes the next message, of high priority if any waits. False if something else
/// needs attention.
WEFT_DEVICE bool take_message(Message& message) {
  // A look at the host's memory takes as long as five at the GPU's.
  constexpr std::uint16_t kHostSkips = 15;
  ActorState& self = actor_state();
  const unsigned inputs = self.setup.inputs;
  const unsigned high_inputs = self.setup.high_inputs;
  const std::uint32_t depth = self.setup.depth;
  for (unsigned sweeps = self.idle_sweeps;; relax(sweeps++)) {
    WEFT_ROLLED
    for (unsigned turn = 0; turn < inputs; ++turn) {
      const bool is_high = turn < high_inputs;
      const unsigned input = self.next_input[is_high ? 1 : 0];
      const bool wraps = input + 1 == (is_high ? high_inputs : inputs);
      self.next_input[is_high ? 1 : 0] = wraps ? (is_high ? 0 : high_inputs) : input + 1;
      Link& link = self.inputs()[input];
      if (link.skips != 0) {
        --link.skips;
        continue;
      }
      const std::uint32_t number = link.count;
      const Slot slot = link.read_slot(number, depth);
      const std::uint64_t now_ns = layer::now_ns();
      // The sweep goes on, since it may take longer than a lease.
      if (now_ns >= self.lease_ns && !keep_lease()) return false;
      if (!is_whole(slot, lap_of(number, depth))) {
        if (link.peer == kHost && !is_high && self.last_input != input && inputs > 1) {
          link.skips = kHostSkips;
        }
        continue;
      }
      message = open(slot, link.peer, is_high ? Priority::kHigh : Priority::kNormal);
      link.count = number + 1;
      self.last_input = static_cast<std::uint16_t>(input);
      self.idle_sweeps = 0;
      Progress& progress = self.progress();
      const std::uint64_t clock = progress.clock.receive(message.clock, now_ns + self.offset_ns);
      const std::uint64_t handled = ++progress.handled;
      write_near<2>(self.log_entry(handled), {{handled << 16U | input, clock}});
      return true;
    }
    if (self.needs_attention || (inputs == 0 && layer::now_ns() >= self.lease_ns)) {
      self.idle_sweeps = smaller(sweeps, 1U << 16U);
      return false;
    }
  }
}

}  // namespace weft::ring::detail
