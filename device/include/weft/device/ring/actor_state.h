#pragma once
// A running actor's state, and its lease.
#include "weft/device/ring/actor_layout.h"

namespace weft::ring::detail {

/// The start of the block's dynamic shared memory. What a checkpoint holds follows it.
struct alignas(16) ActorState {
  [[nodiscard]] WEFT_DEVICE Progress& progress() { return *reinterpret_cast<Progress*>(this + 1); }
  [[nodiscard]] WEFT_DEVICE Link* inputs() { return reinterpret_cast<Link*>(&progress() + 1); }
  [[nodiscard]] WEFT_DEVICE Link* outputs() { return inputs() + setup.inputs; }
  [[nodiscard]] WEFT_DEVICE void* own_state() { return outputs() + 2 * setup.queues; }

  [[nodiscard]] WEFT_DEVICE Router router() {
    return {Symmetric<std::uint32_t>(setup.routes) + (progress().tables & 1U) * setup.route_stride,
            setup.route_slots};
  }
  [[nodiscard]] WEFT_DEVICE Subscriptions subscriptions() {
    return {Symmetric<Subscription>(setup.subscriptions) +
                (progress().tables & 1U) * setup.subscription_slots,
            setup.subscription_slots};
  }
  [[nodiscard]] WEFT_DEVICE std::uint64_t log_entry(std::uint64_t number) const {
    return setup.log + (number & (setup.depth - 1)) * sizeof(LogEntry);
  }

  /// From now on this incarnation changes nothing outside its block.
  WEFT_DEVICE void end() {
    is_over = needs_attention = true;
    lease_ns = sends_until_ns = 0;
  }

  Setup setup;
  Message message;               ///< Where one thread leaves it for the others.
  std::uint64_t lease_ns;        ///< Until then, no successor can be acting.
  std::uint64_t sends_until_ns;  ///< The same, or zero while each send needs a closer look.
  std::uint64_t offset_ns;       ///< From the GPU's clock to the physical time of its Clock.
  std::uint64_t checkpoint_due;  ///< When so many messages have been handled.
  std::uint64_t question;
  std::uint64_t answering;
  std::uint64_t answered;
  std::uint64_t host_beats;
  std::uint64_t host_heard_ns;
  std::uint64_t replayed;
  std::uint64_t duplicates;
  Pulse pulse;
  std::uint32_t incarnation;
  std::uint32_t restarts;
  std::uint32_t idle_sweeps;
  std::uint16_t next_input[2];  // NOLINT(modernize-avoid-c-arrays): by Priority
  std::uint16_t last_input;
  std::uint8_t checkpoint_copy;
  std::uint8_t step;
  bool needs_attention;  ///< Before the next message.
  bool is_over;
  bool is_replaying;
  bool is_muted;  ///< A forerunner got to the end of this handler, so every send is a duplicate.
};

WEFT_DEVICE ActorState& actor_state() { return *dynamic_shared<ActorState>(); }

/// Once the lease has run out: takes the host's orders, and beats. False if the actor must end.
///
/// Every write outside the block follows a look at the lease, and a successor first waits out two.
/// So a kernel that has stalled in the program's own code can be replaced without its help.
WEFT_OUTLINED bool keep_lease(std::uint64_t blocked_on = 0) {
  ActorState& self = actor_state();
  if (self.is_over) return false;
  if (layer::now_ns() < self.lease_ns) return true;
  layer::relax(0);  // A busy actor must not keep other fibers from running.

  const std::uint64_t now_ns = layer::now_ns();
  const Words<4> orders = read_near<4>(self.setup.orders);
  const std::uint64_t incarnation = orders.at[offsetof(Orders, incarnation) / 8];
  if (const std::uint64_t beats = orders.at[offsetof(Orders, host_beats) / 8];
      beats != self.host_beats || self.setup.orphan_ns == 0) {
    self.host_beats = beats;
    self.host_heard_ns = now_ns;
  }
  if (static_cast<std::uint32_t>(incarnation) != self.incarnation ||
      now_ns - self.host_heard_ns > self.setup.orphan_ns || layer::job_has_failed()) {
    self.end();
    return false;
  }
  self.restarts = static_cast<std::uint32_t>(incarnation >> 32U);
  self.question = orders.at[offsetof(Orders, question) / 8];
  if (self.question != self.answered) self.needs_attention = true;
  self.lease_ns = now_ns + self.setup.heartbeat_ns;
  self.sends_until_ns = self.is_replaying ? 0 : self.lease_ns;

  ++self.pulse.beats;
  // A replay meets the same errors again.
  if (static_cast<std::int32_t>(self.progress().errors - self.pulse.errors) > 0) {
    self.pulse.errors = self.progress().errors;
  }
  write_near<6>(self.setup.report, {{words_of<1>(self.pulse).at[0], self.progress().handled,
                                     self.replayed, self.duplicates, self.progress().sent,
                                     blocked_on | (self.is_replaying ? Report::kReplaying : 0)}});
  return true;
}

WEFT_OUTLINED void give_up(Trouble trouble, Address address) {
  if (!keep_lease()) return;
  ActorState& self = actor_state();
  write_near<1>(self.setup.report + offsetof(Report, trouble),
                {{std::uint64_t{static_cast<std::uint8_t>(trouble)} << 16U | address}});
  self.end();
}

}  // namespace weft::ring::detail
