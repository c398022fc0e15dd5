#pragma once
// Checkpoints and replay. A ring keeps each message until a checkpoint covers it, and a log keeps
// the order in which they were taken, so a successor does just what its forerunner did.
#include "weft/device/ring/actor_state.h"

namespace weft::ring::detail {

/// What an actor's block does next.
enum class Step : std::uint8_t { kPoll, kStart, kReceive, kCheckpoint, kEnd };

WEFT_DEVICE std::uint64_t checkpoint_at(const Setup& setup, unsigned copy) {
  return setup.checkpoints + 16 + std::uint64_t{copy} * setup.checkpoint_bytes;
}

/// Frees the slots of the messages that the last checkpoint covers.
WEFT_DEVICE void give_credits(ActorState& self) {
  WEFT_ROLLED
  for (unsigned input = 0; input < self.setup.inputs; ++input) {
    Link& link = self.inputs()[input];
    if (link.credited == link.count) continue;
    if (!keep_lease()) return;
    link.credited = link.count;
    write_word(link.credit, link.count);
  }
}

/// For the whole block.
WEFT_OUTLINED void take_checkpoint() {
  ActorState& self = actor_state();
  const unsigned copy = self.checkpoint_copy ^ 1U;
  layer::copy<false>(checkpoint_at(self.setup, copy),
                     reinterpret_cast<std::uint64_t>(&self.progress()), self.setup.checkpoint_bytes,
                     layer::thread_rank(), layer::block_threads());
  layer::sync_block();
  if (layer::thread_rank() != 0 || !keep_lease()) return;
  // No fence: only a successor reads this, long after all of it has landed.
  write_near<1>(self.setup.checkpoints, {{copy}});
  self.checkpoint_copy = static_cast<std::uint8_t>(copy);
  self.checkpoint_due = self.progress().handled + self.setup.checkpoint_interval;
  give_credits(self);
  if (self.answering == self.answered || !keep_lease()) return;
  write_near<2>(self.setup.report + offsetof(Report, answer_handled),
                {{self.progress().handled, self.progress().sent}});
  layer::fence();  // It also drops what the caches hold of older tables.
  self.answered = self.answering;
  write_near<1>(self.setup.report + offsetof(Report, answer), {{self.answered}});
}

WEFT_DEVICE void resolve_links(ActorState& self) {
  const unsigned inputs = self.setup.inputs;
  WEFT_ROLLED
  for (unsigned i = 0; i < inputs + 2U * self.setup.queues; ++i) {
    Link& link = self.inputs()[i];
    if (link.pe == Link::kResolved) continue;
    std::uint64_t& far = i < inputs ? link.credit : link.ring;
    far = layer::on_pe(far, link.pe, sizeof far);
    link.pe = Link::kResolved;
  }
}

/// They may be on another queue, and may still wait for room in it.
WEFT_DEVICE void await_forerunners_requests() {
  const device::Network& network = layer::network();
  WEFT_ROLLED
  for (int pe = 0; device::has_network() && pe < n_pes(); ++pe) {
    WEFT_ROLLED
    for (unsigned i = 0; i < network.queues_per_peer; ++i) {
      device::Queue& queue = network.queues[pe * network.queues_per_peer + i];
      const std::uint64_t reserved = layer::load_own(queue.reserved);
      for (layer::Vigil vigil(pe); layer::load_own(queue.ready) < reserved;) vigil.doze(0);
    }
  }
  fence();
}

/// For the whole block. Every start is from a checkpoint; the host writes the first.
WEFT_OUTLINED void restore(Incarnation incarnation) {
  ActorState& self = actor_state();
  const bool leads = layer::thread_rank() == 0;
  if (leads) {
    self = {};
    self.setup = incarnation.setups.load(layer::block_number());
    self.host_heard_ns = layer::now_ns();
    self.offset_ns = incarnation.host_time_ns - self.host_heard_ns;
    if (incarnation.has_forerunner) {
      sleep_ns(2 * self.setup.heartbeat_ns);
      await_forerunners_requests();
    }
    self.checkpoint_copy = static_cast<std::uint8_t>(read_near<1>(self.setup.checkpoints).at[0]);
  }
  layer::sync_block();
  layer::copy<true>(reinterpret_cast<std::uint64_t>(&self.progress()),
                    checkpoint_at(self.setup, self.checkpoint_copy), self.setup.checkpoint_bytes,
                    layer::thread_rank(), layer::block_threads());
  layer::sync_block();
  if (!leads) return;
  resolve_links(self);
  const Words<4> report = read_near<4>(self.setup.report);
  self.pulse = value_of<Pulse>(report);
  self.replayed = report.at[offsetof(Report, replayed) / 8];
  self.duplicates = report.at[offsetof(Report, duplicates) / 8];
  self.incarnation = incarnation.number;
  self.checkpoint_due = self.progress().handled + self.setup.checkpoint_interval;
  self.next_input[static_cast<unsigned>(Priority::kNormal)] = self.setup.high_inputs;
  self.is_replaying = self.needs_attention = true;
  give_credits(self);
}

/// Sets up the next logged message, or gives kPoll at the log's end.
WEFT_DEVICE Step replay(ActorState& self) {
  const auto logged = [&](std::uint64_t number) {
    const auto entry = value_of<LogEntry>(read_near<2>(self.log_entry(number)));
    return (entry.number_and_input ^ number << 16U) >> 16U == 0 ? entry : LogEntry{};
  };
  Progress& progress = self.progress();
  const LogEntry entry = logged(progress.handled + 1);
  if (entry.clock == 0) return Step::kPoll;
  progress.clock.last = entry.clock;
  self.is_muted = logged(++progress.handled + 1).clock != 0;
  if (progress.handled == 1) return Step::kStart;

  const auto input = static_cast<std::uint16_t>(entry.number_and_input);
  Link& link = self.inputs()[input];
  self.message = open(link.read_slot(link.count++, self.setup.depth), link.peer,
                      input < self.setup.high_inputs ? Priority::kHigh : Priority::kNormal);
  ++self.replayed;
  return Step::kReceive;
}

/// Between messages: whatever comes before the next new one.
WEFT_OUTLINED Step attend() {
  ActorState& self = actor_state();
  if (self.is_replaying && !self.is_over) {
    if (const Step step = replay(self); step != Step::kPoll) {
      return keep_lease() ? step : Step::kEnd;
    }
    self.is_replaying = self.is_muted = false;
    self.lease_ns = 0;  // So that the host hears of the replay at once.
  }
  if (!keep_lease()) return Step::kEnd;
  Progress& progress = self.progress();
  if (progress.handled == 0) {
    progress.handled = 1;
    const std::uint64_t clock = progress.clock.tick(layer::now_ns() + self.offset_ns);
    write_near<2>(self.log_entry(1), {{1U << 16U, clock}});
    return Step::kStart;
  }
  self.needs_attention = false;
  if (self.question == self.answered && progress.handled < self.checkpoint_due) return Step::kPoll;
  // Tables change only here, so a replay routes as the first run did.
  self.answering = self.question;
  progress.tables = static_cast<std::uint32_t>(self.question >> 32U);
  return Step::kCheckpoint;
}

}  // namespace weft::ring::detail
