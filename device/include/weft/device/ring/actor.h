#pragma once
// Actors, as their own code sees them. docs/actors.md is the manual.
//
// An actor is a trivially copyable object that one block keeps in shared memory, with
//   WEFT_DEVICE void receive(ring::Context& context, const ring::Message& message);
// and, if it likes,
//   WEFT_DEVICE void start(ring::Context& context);  // before its first message
//   static constexpr unsigned kThreads = 128;        // that make each call together; otherwise 1
// After a restart these are called again for all since the last checkpoint. So what they send and
// keep must follow from the object and the message alone.
#include "weft/device/ring/actor_mail.h"
#include "weft/device/ring/actor_recovery.h"

namespace weft::ring {

/// One of the actor's threads may use it at a time, with __syncthreads() between two.
class Context {
 public:
  /// Sends at most 64 bytes, and waits while the ring is full. They arrive once, after all that
  /// this actor has sent through that ring before. An address with no ring ends the job.
  ///
  /// A message orders no other memory: for that, fence() before sending and after receiving.
  template <class T>
  WEFT_DEVICE void send(Address to, const T& payload, std::uint32_t tag = 0,
                        Priority priority = Priority::kNormal) {
    const unsigned queue = detail::actor_state().router().find(to);
    if (queue == detail::Router::kNoQueue) return detail::give_up(detail::Trouble::kNoRoute, to);
    detail::send_on(queue, priority, detail::message_of(payload, tag, false));
  }

  /// Sends to each subscriber once, with the highest priority of its subscriptions that match.
  /// Returns how many there were.
  template <class T>
  WEFT_DEVICE unsigned publish(const Topic& topic, const T& payload) {
    detail::ActorState& self = detail::actor_state();
    if (!topic) detail::give_up(detail::Trouble::kNoTopic, 0);
    std::uint64_t queues = 0;
    std::uint64_t high_queues = 0;
    self.subscriptions().match(topic, [&](const detail::Subscription& found) {
      const auto to = static_cast<Address>(found.address);
      const unsigned queue = self.router().find(to);
      if (queue == detail::Router::kNoQueue) return detail::give_up(detail::Trouble::kNoRoute, to);
      queues |= std::uint64_t{1} << queue;
      if ((found.flags & detail::Subscription::kHighPriority) != 0) {
        high_queues |= std::uint64_t{1} << queue;
      }
    });
    const Message message = detail::message_of(payload, topic.hash(), true);
    unsigned count = 0;
    for (; queues != 0; ++count) {  // A full ring of normal priority holds up none of high.
      const unsigned queue = device::layer::lowest_bit(high_queues != 0 ? high_queues : queues);
      detail::send_on(queue, high_queues != 0 ? Priority::kHigh : Priority::kNormal, message);
      queues &= ~(std::uint64_t{1} << queue);
      high_queues &= queues;
    }
    return count;
  }

  [[nodiscard]] WEFT_DEVICE Address address() const { return detail::actor_state().setup.address; }
  /// The stamp of its latest event: this message's arrival, or a send since.
  [[nodiscard]] WEFT_DEVICE std::uint64_t clock() const {
    return detail::actor_state().progress().clock.last;
  }
  /// How often it has failed and been restarted. Unlike all else, it differs in a replay.
  [[nodiscard]] WEFT_DEVICE unsigned restarts() const { return detail::actor_state().restarts; }

  /// A long handler calls it now and then, to show that it lives. Once it is false, this kernel has
  /// been replaced or halted, and nothing that it sends or keeps counts.
  WEFT_DEVICE bool beat() { return detail::keep_lease(); }

  /// Counts towards HealthRules' two thresholds.
  WEFT_DEVICE void report_error() { ++detail::actor_state().progress().errors; }

  /// Acts as a crash would: nothing more counts, the kernel ends with this handler, and nobody is
  /// told.
  WEFT_DEVICE void crash() { detail::actor_state().end(); }
};

namespace detail {

template <class Actor>
inline constexpr unsigned kThreadsOf = 1;
template <class Actor>
  requires requires { Actor::kThreads; }
inline constexpr unsigned kThreadsOf<Actor> = Actor::kThreads;

WEFT_DEVICE Step next_step(Message& message) {
  ActorState& self = actor_state();
  bool is_due = self.needs_attention | (self.progress().handled >= self.checkpoint_due);
  for (;; is_due = true) {
    if (const Step step = is_due ? attend() : Step::kPoll; step != Step::kPoll) {
      message = self.message;
      return step;
    }
    if (take_message(message)) return Step::kReceive;
  }
}

template <class Actor>
__global__ void run_actor(Incarnation incarnation) {
  constexpr bool kIsAlone = kThreadsOf<Actor> == 1;
  restore(incarnation);
  ActorState& self = actor_state();
  Actor& actor = *static_cast<Actor*>(self.own_state());
  Context context;
  for (;;) {
    Message message;
    Step step{};
    if constexpr (kIsAlone) {
      step = next_step(message);
    } else {
      __syncthreads();
      if (layer::thread_rank() == 0) {
        self.step = static_cast<std::uint8_t>(next_step(message));
        self.message = message;
      }
      __syncthreads();
      step = static_cast<Step>(self.step);
      message = self.message;
    }
    if (step == Step::kReceive) {
      actor.receive(context, message);
    } else if (step == Step::kCheckpoint) {
      take_checkpoint();
    } else if (step == Step::kEnd) {
      return;
    } else if constexpr (requires { actor.start(context); }) {
      actor.start(context);
    }
  }
}

}  // namespace detail
}  // namespace weft::ring
