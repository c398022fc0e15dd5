#pragma once
// Actors that stop, stall or err, and their successors.
#include <algorithm>

#include "message_cases.h"

namespace weft::conformance {

/// When an actor goes wrong. In the middle of a handler, it then ends or hangs.
struct Mishap {
  WEFT_DEVICE void strike(Context& context, Word count) const {
    // The clock makes the place differ from seed to seed, and the restarts from one try to the
    // next.
    const unsigned restarts = context.restarts();
    if (restarts >= times || (count != at && pattern(restarts, context.clock()) % 64 != 0)) return;
    stall_ns == 0 ? context.crash() : sleep_ns(stall_ns);
  }

  unsigned times = 0;
  Word at = 0;
  Word stall_ns = 0;
};

/// Folds in what comes from several senders, in whatever order that is, and says each time what it
/// took and what it now has. A replay in another order would contradict what it has said.
template <unsigned Threads>
struct Merger {
  static constexpr unsigned kThreads = Threads;
  struct Said {
    Word sender;
    Word number;
    Word state;
  };

  WEFT_DEVICE void receive(Context& context, const Message& message) {
    const auto number = message.as<Word>();
    states[threadIdx.x] = pattern(message.sender, states[threadIdx.x] + number);
    __syncthreads();
    if (threadIdx.x != Threads - 1) return;
    Word sum = 0;
    for (const Word state : states) sum += state;
    ++count;
    for (unsigned tag = 0; tag < 2; ++tag) {
      if (tag != count % 2) mishap.strike(context, count);  // Before either send, in turn.
      context.send(auditor, Said{message.sender, number, sum}, tag);
    }
  }

  Address auditor;
  Mishap mishap;
  Word count = 0;
  Word states[Threads] = {};  // NOLINT(modernize-avoid-c-arrays): device code
};

struct Auditor {
  WEFT_DEVICE void receive(Context& context, const Message& message) {
    const auto said = message.as<Merger<1>::Said>();
    if (message.tag == 0) {
      state = pattern(static_cast<int>(said.sender), state + said.number);
      wrong += said.number == counts[said.sender]++ ? 0 : 1;
    }
    wrong += message.tag == count % 2 && said.state == threads * state ? 0 : 1;
    wrong += message.clock > stamp ? 0 : 1;
    stamp = message.clock;
    mishap.strike(context, ++count);
  }

  Word threads;
  Mishap mishap;
  Word counts[3] = {};  // NOLINT(modernize-avoid-c-arrays): device code
  Word count = 0;
  Word state = 0;
  Word stamp = 0;
  Word wrong = 0;
};

enum class Harm : std::uint8_t { kStop, kStall };

template <Harm How, Word Count, unsigned Threads = 1>
void a_failed_kernel_is_replaced_and_changes_nothing(Pe& pe) {
  constexpr Address kMerger = 3;
  constexpr Address kAuditor = 4;
  const ring::ActorOptions options = watchful(pe, 8);
  // It wakes while its successor is at work.
  const Word stall_ns = How == Harm::kStop ? 0 : 3 * options.health->grace_ns;
  ring::Graph graph;
  for (Address each = 0; each < 3; ++each) {
    graph.add(each, "counter", each % pe.size(), Counter{kMerger, 1, Count});
    graph.connect(each, kMerger);
  }
  graph.add(kMerger, "merger", kMerger % pe.size(),
            Merger<Threads>{kAuditor, {2, 2 * Count - 1, stall_ns}});
  graph.add(kAuditor, "auditor", kAuditor % pe.size(), Auditor{Threads, {1, Count, stall_ns}});
  graph.connect(kMerger, kAuditor);
  ring::Actors actors(pe, graph, options);
  actors.start();
  actors.stop();
  if (kMerger % pe.size() == pe.rank()) {
    const ring::ActorStatus status = actors.status(kMerger);
    expect(pe, status.restarts > 0 && status.replayed > 0,
           "the merger was restarted, and replayed");
    expect(pe, status.handled == 3 * Count, "it counts each message once");
  }
  if (kAuditor % pe.size() == pe.rank()) {
    const auto auditor = actors.state<Auditor>(kAuditor);
    expect(pe, auditor.wrong == 0, "the merger tells one story, and each part of it once");
    expect(pe, auditor.count == 6 * Count, "it tells all of it");
  }
}

/// Its start() is all of its work, so a successor must go through all of it again.
struct Spout {
  WEFT_DEVICE void start(Context& context) const {
    if (context.restarts() == 0) sleep_ns(stall_ns);
    for (Word number = 0; number < 24; ++number) {
      if (number == 17 && context.restarts() == 0) context.crash();
      context.send(kHost, Numbered::of(number));
    }
  }
  WEFT_DEVICE void receive(Context& context, const Message& message) const {
    for (unsigned i = 0; i < message.tag; ++i) context.report_error();
    if (message.as<bool>()) context.crash();
  }

  Word stall_ns = 0;
};

inline ring::Graph one_spout(const Spout& spout = {}) {
  ring::Graph graph;
  graph.add(0, "spout", 0, spout);
  graph.connect(0, kHost);
  graph.connect(kHost, 0);
  return graph;
}

inline void take_from_spout(const Pe& pe, ring::Actors& actors) {
  for (Word i = 0; i < 24; ++i) {
    expect(pe, actors.receive().as<Numbered>().is(i), "the host gets each message once");
  }
}

inline void duplicates_never_reach_the_host(Pe& pe) {
  ring::Actors actors(pe, one_spout(), watchful(pe, 4));
  actors.start();
  if (pe.rank() == 0) take_from_spout(pe, actors);
  actors.stop();
  if (pe.rank() != 0) return;
  expect(pe, !actors.try_receive() && actors.status(0).duplicates >= 13, "the rest are left out");
}

/// It wakes when all is over, and its first message would pass for the host's 25th.
inline void a_kernel_that_wakes_too_late_sends_nothing(Pe& pe) {
  const ring::ActorOptions options = watchful(pe, 4);
  ring::Actors actors(pe, one_spout({10 * options.health->grace_ns}), options);
  actors.start();
  if (pe.rank() == 0) take_from_spout(pe, actors);
  actors.stop();
  if (pe.rank() != 0) return;
  expect(pe, actors.status(0).restarts > 0 && !actors.try_receive(), "no more comes");
}

inline void errors_lead_through_all_five_states(Pe& pe) {
  using ring::Health;
  std::vector<Health> states;
  ring::ActorOptions options{.on_change = [&](Address, Health now) { states.push_back(now); }};
  options.health = watchful(pe, 0).health;
  options.most_restarts = 100;
  options.health->error_window_ns = 1'000'000'000'000;
  ring::Actors actors(pe, one_spout(), options);
  actors.start();
  const auto reach = [&](Health wanted) {
    while (actors.status(0).health != wanted) pe.pause(0);
  };
  if (pe.rank() == 0) {
    take_from_spout(pe, actors);
    reach(Health::kHealthy);
    states.clear();
    actors.send(0, false, 3);
    reach(Health::kDegraded);
    actors.send(0, false, 7);
    reach(Health::kRecovering);
    reach(Health::kHealthy);
  }
  actors.stop();
  if (pe.rank() != 0) return;
  const std::array expected = {Health::kDegraded, Health::kFailed, Health::kRecovering,
                               Health::kHealthy, Health::kStopped};
  auto next = expected.begin();
  for (const Health each : states) next += next != expected.end() && each == *next ? 1 : 0;
  expect(pe, next == expected.end(), "the host hears of each state in turn");
  if (!pe.topology().is_simulated) return;  // A busy machine may add failures of its own.
  expect(pe, std::ranges::count(states, Health::kFailed) == 1,
         "a replay's errors do not count again");
}

/// Each of its first launches gets a little further than the last, all within start().
struct Plodder {
  WEFT_DEVICE void start(Context& context) const {
    for (Word number = 0; number < 12; ++number) {
      sleep_ns(2 * heartbeat_ns);
      context.send(kHost, number);
      if (number == 2 * context.restarts() && number < 8) return context.crash();
    }
  }
  WEFT_DEVICE void receive(Context& /*context*/, const Message& /*message*/) const {}
  Word heartbeat_ns;
};

inline void restarts_that_get_further_have_no_limit(Pe& pe) {
  ring::ActorOptions options = watchful(pe, 32);
  options.most_restarts = pe.topology().is_simulated ? 1 : 3;
  options.heartbeat_ns = scaled_ns(pe, 2000);
  ring::Graph graph;
  graph.add(0, "plodder", 0, Plodder{options.heartbeat_ns});
  graph.connect(0, kHost);
  ring::Actors actors(pe, graph, options);
  actors.start();
  actors.stop();
  for (Word i = 0; pe.rank() == 0 && i < 12; ++i) {
    expect(pe, actors.receive().as<Word>() == i && actors.status(0).restarts >= 4, "it gets there");
  }
}

inline void a_message_kills_every_successor(Pe& pe) {
  ring::ActorOptions options = watchful(pe, 32);
  options.most_restarts = 2;
  ring::Actors actors(pe, one_spout(), options);
  if (pe.rank() == 0) actors.send(0, true);
  actors.start();
  actors.stop();
}

}  // namespace weft::conformance
