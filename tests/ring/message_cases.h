#pragma once
// Rings, routes, topics and clocks.
#include <algorithm>

#include "rig.h"

namespace weft::conformance {

/// Passes on each message with its tag and priority, once its gate is open.
struct Relay {
  WEFT_DEVICE void start(Context& context) const {
    if (gate.address() == 0) return;
    poll_until([&] { return !context.beat() || peek(gate) != 0; });
  }
  WEFT_DEVICE void receive(Context& context, const Message& message) const {
    context.send(next, message.payload, message.tag, priority);
  }

  Address next = kHost;
  Priority priority = Priority::kNormal;
  Signal gate{};
};

/// Each PE gets a relay, whose address is the PE's number, between its host and its host.
inline ring::Graph echoes(const Pe& pe) {
  ring::Graph graph;
  for (int each = 0; each < pe.size(); ++each) {
    graph.add(each, "echo", each, Relay{});
    graph.connect(kHost, each);
    graph.connect(each, kHost);
  }
  return graph;
}

inline void full_rings_hold_the_host_back_and_lose_nothing(Pe& pe) {
  constexpr Word kCount = 40;
  ring::Actors actors(pe, echoes(pe), {.depth = 4});
  Word sent = 0;
  const auto fill = [&] {
    while (sent < kCount && actors.try_send(pe.rank(), Numbered::of(sent), ~sent)) ++sent;
  };
  fill();
  expect(pe, sent == 4, "a ring takes its depth and no more");
  expect_refusal(pe, "is full, with 4 messages", [&] { actors.send(pe.rank(), 0); });
  actors.start();
  for (Word got = 0; got < kCount; ++got) {
    fill();
    expect(pe, sent <= got + 8, "two rings hold at most twice the depth");
    for (; sent == got; ++sent) actors.send(pe.rank(), Numbered::of(sent), ~sent);
    const Message message = actors.receive();
    expect(pe, message.as<Numbered>().is(got) && message.tag == static_cast<unsigned>(~got),
           "message " + std::to_string(got) + " comes back whole");
    expect(pe, message.sender == pe.rank() && !message.is_published, "it says who sent it");
  }
  actors.stop();
  expect(pe, !actors.try_receive() && actors.status(pe.rank()).handled == kCount, "no more comes");
}

/// One line of relays through every PE, from PE 0's host and back to it.
inline ring::Graph line_of_relays(const Pe& pe) {
  ring::Graph graph;
  graph.connect(kHost, 0);
  for (int each = 0; each <= pe.size(); ++each) {
    const Address next = each == pe.size() ? kHost : each + 1;
    graph.add(each, "relay " + std::to_string(each), each % pe.size(), Relay{next});
    graph.connect(each, next);
  }
  return graph;
}

inline void stopping_drains_and_a_start_goes_on(Pe& pe) {
  ring::Actors actors(pe, line_of_relays(pe), {.depth = 8});
  Word clock = 0;
  for (Word round = 0; round < 2; ++round) {
    const Word count = pe.rank() == 0 ? 12 : 0;  // More than the last ring holds.
    actors.start();
    for (Word i = 0; i < count; ++i) actors.send(0, Numbered::of(round * count + i));
    actors.stop();
    expect(pe, actors.status(pe.rank()).health == ring::Health::kStopped, "it is stopped");
    for (Word i = 0; i < count; ++i) {
      const Message message = actors.receive();
      expect(pe, message.as<Numbered>().is(round * count + i), "all got through, in order");
      expect(pe, message.clock > std::exchange(clock, message.clock), "one sender's stamps rise");
    }
    expect_refusal(pe, "start() them first", [&] { (void)actors.receive(); });
  }
}

inline void halting_in_mid_stream_loses_nothing(Pe& pe) {
  ring::Actors actors(pe, line_of_relays(pe), {.depth = 8});
  for (Word round = 0; round < 4; ++round) {
    actors.start();
    for (Word i = 0; pe.rank() == 0 && i < 3; ++i) actors.send(0, Numbered::of(3 * round + i));
    pe.barrier();
    round < 3 ? actors.halt() : actors.stop();
  }
  for (Word i = 0; pe.rank() == 0 && i < 12; ++i) {
    expect(pe, actors.receive().as<Numbered>().is(i), "each comes once, in order");
  }
  expect(pe, !actors.try_receive(), "no more comes");
}

inline void other_work_goes_on_beside_actors(Pe& pe) {
  ring::Actors first(pe, echoes(pe));
  first.start();
  const auto words = array_of(pe, patterns<Word>(pe.rank(), 1U << 10U));
  const auto far = pe.allocate<std::byte>(80U << 20U);  // A GPU's heap has to grow.
  ring::Actors second(pe, echoes(pe));
  second.start();
  first.send(pe.rank(), pe.atomic(AtomicOp::kAdd, words + 1, 0, next_pe(pe.rank(), pe.size())));
  second.send(pe.rank(), first.receive().payload);
  expect(pe, second.receive().as<Word>() == pattern(next_pe(pe.rank(), pe.size()), 1),
         "a word passes through both graphs");
  pe.free(far);
  first.stop();
  second.stop();
}

inline constexpr unsigned kMostSenders = 16;

/// Sends numbered messages to some addresses in turn.
struct Counter {
  WEFT_DEVICE void start(Context& context) const {
    for (Word number = 0; number < count * targets; ++number) {
      context.send(first + number % targets, Numbered::of(number / targets));
    }
  }
  WEFT_DEVICE void receive(Context& /*context*/, const Message& /*message*/) const {}

  Address first;
  unsigned targets;
  Word count;
};

/// Takes each sender's messages, which must be 0, 1, 2 and so on, with stamps that follow cause.
struct Checker {
  WEFT_DEVICE void receive(Context& context, const Message& message) {
    const bool is_causal = message.clock > stamps[message.sender] &&
                           context.clock() > message.clock && context.clock() > own_stamp;
    wrong += message.as<Numbered>().is(counts[message.sender]++) && is_causal ? 0 : 1;
    stamps[message.sender] = message.clock;
    own_stamp = context.clock();
  }

  Word counts[kMostSenders];  // NOLINT(modernize-avoid-c-arrays): device code
  Word stamps[kMostSenders];  // NOLINT(modernize-avoid-c-arrays)
  Word own_stamp;
  Word wrong;
};

template <Word Count, unsigned Depth>
void every_message_arrives_once_and_in_order(Pe& pe) {
  const auto senders = static_cast<unsigned>(std::max(pe.size(), 2));
  ring::Graph graph;
  for (unsigned each = 0; each < senders; ++each) {
    graph.add(each, "counter", each % pe.size(), Counter{kMostSenders, senders, Count});
    graph.add(kMostSenders + each, "checker", each % pe.size(), Checker{});
    for (unsigned to = 0; to < senders; ++to) graph.connect(each, kMostSenders + to);
  }
  ring::Actors actors(pe, graph, {.depth = Depth, .route_slots = 16, .subscription_slots = 16});
  actors.start();
  actors.stop();
  const auto found = actors.state<Checker>(kMostSenders + pe.rank());
  expect(pe, found.wrong == 0, "each message is its sender's next, with a later stamp");
  expect_equal(pe, std::vector(found.counts, found.counts + senders), std::vector(senders, Count));
}

/// A token that goes round gathers the stamp of each hop.
struct Stamper {
  WEFT_DEVICE void receive(Context& context, const Message& message) const {
    auto stamps = message.as<Numbered>();
    stamps.words[2 * message.tag] = message.clock;
    stamps.words[2 * message.tag + 1] = context.clock();
    context.send(message.tag == 3 ? kHost : context.address() + 1, stamps, message.tag + 1);
  }
};

inline void stamps_follow_cause_and_tell_the_time(Pe& pe) {
  const Word lead_ns = scaled_ns(pe, 20'000);
  ring::Graph graph;
  graph.connect(kHost, 0);
  for (int hop = 0; hop < 4; ++hop) {
    graph.add(hop, "stamper", hop == 3 ? 0 : hop % pe.size(), Stamper{});
    graph.connect(hop, hop == 3 ? kHost : hop + 1);
  }
  ring::Actors actors(pe, graph);
  const double start_us = pe.now_us();
  while (1000 * (pe.now_us() - start_us) < static_cast<double>(lead_ns)) pe.pause(0);
  actors.start();
  for (Word last = 0, round = 0; pe.rank() == 0 && round < 8; ++round) {
    actors.send(0, 0);
    const Message message = actors.receive();
    for (const Word stamp : message.as<Numbered>().words) {
      expect(pe, stamp > std::exchange(last, stamp), "each hop's stamp is later than its cause's");
    }
    expect(pe, message.clock > std::exchange(last, message.clock), "so is the last send's");
    const auto time_ns = static_cast<double>(ring::Clock::time_ns(last));
    expect(pe,
           time_ns > 0.9 * lead_ns && time_ns < 1000 * (pe.now_us() - start_us) + 100.0 * lead_ns,
           "a stamp tells the time");
  }
  actors.stop();
}

/// Publishes on topic number `tag` what it gets, and tells the host how many subscribe.
struct Publisher {
  WEFT_DEVICE void receive(Context& context, const Message& message) const {
    context.send(kHost, context.publish(topics[message.tag], message.payload));
  }
  ring::Topic topics[6];  // NOLINT(modernize-avoid-c-arrays): device code
};

/// Keeps the first word of each message, with its priority above it.
struct Collector {
  WEFT_DEVICE void receive(Context& /*context*/, const Message& message) {
    if (count < 32)
      words[count] = message.as<Word>() + (message.priority == Priority::kHigh ? 100 : 0);
    about_first += message.is_about(first) ? 1 : 0;
    ++count;
  }
  [[nodiscard]] std::vector<Word> sorted() const {
    std::vector all(words, words + std::min(count, 32U));
    std::ranges::sort(all);
    return all;
  }

  ring::Topic first;
  Word words[32] = {};  // NOLINT(modernize-avoid-c-arrays): device code
  unsigned count = 0;
  unsigned about_first = 0;
};

inline void wildcards_match_whole_parts_at_any_depth(Pe& pe) {
  const std::array names = {"physics.step",  "physics.fluid.step", "physics",
                            "physical.step", "audio.step",         "a.b.c.d.e.f"};
  const std::vector<std::pair<std::vector<ring::Tables::Subscription>, std::vector<Word>>> wishes{
      {{{1, "physics.*"}}, {0, 1}},
      {{{2, "*"}}, {0, 1, 2, 3, 4, 5}},
      {{{3, "physics"}, {3, "a.b.c.d.e.*"}}, {2, 5}},
      {{{4, "physics.*"}, {4, "physics.fluid.*", Priority::kHigh}, {4, "physics.step"}}, {0, 101}},
      {{{5, "physics.step.*"}, {5, "step"}, {5, "audio.step"}}, {4}}};
  ring::Graph graph;
  Publisher publisher;
  for (std::size_t i = 0; i < names.size(); ++i) publisher.topics[i] = graph.topic(0, names[i]);
  graph.add(0, "publisher", 0, publisher);
  graph.connect(kHost, 0);
  graph.connect(0, kHost);
  for (int i = 1; const auto& [subscriptions, expected] : wishes) {
    graph.add(i, "collector", i % pe.size(), Collector{publisher.topics[0]});
    auto& all = graph.tables.subscriptions;
    all.insert(all.end(), subscriptions.begin(), subscriptions.end());
    ++i;
  }
  ring::Actors actors(pe, graph);
  actors.start();
  std::vector<unsigned> reached;
  for (Word i = 0; pe.rank() == 0 && i < names.size(); ++i) {
    actors.send(0, i, i);
    reached.push_back(actors.receive().as<unsigned>());
  }
  actors.stop();
  if (pe.rank() == 0) expect_equal(pe, reached, {3, 3, 2, 1, 2, 2});
  for (int i = 1; const auto& [subscriptions, expected] : wishes) {
    if (const Address address = i++; address % pe.size() == pe.rank()) {
      const auto found = actors.state<Collector>(address);
      expect_equal(pe, found.sorted(), expected);
      expect(pe, found.about_first == (expected[0] == 0 ? 1 : 0), "a message names its topic");
    }
  }
}

/// The subscriber is on the last PE, and its gate opens once all has been published.
inline void high_priority_overtakes_what_waits(Pe& pe) {
  const Signal gate = pe.allocate<Word>(1);
  const int last = pe.size() - 1;
  ring::Graph graph;
  graph.add(0, "publisher", 0, Publisher{{graph.topic(0, "log.line"), graph.topic(0, "log.fire")}});
  graph.add(1, "subscriber", last, Relay{.gate = gate});
  graph.tables.subscriptions = {{1, "log.*"}, {1, "log.fire", Priority::kHigh}};
  for (const auto& [from, to] : {std::pair<Address, Address>(kHost, 0), {0, kHost}, {1, kHost}}) {
    graph.connect(from, to);
  }
  ring::Actors actors(pe, graph, {.depth = 16});
  actors.start();
  for (Word i = 0; pe.rank() == 0 && i < 12; ++i) {
    actors.send(0, i, i % 4 == 3 ? 1 : 0);
    (void)actors.receive();
  }
  if (pe.rank() == 0) {
    actors.halt();  // All that its kernels wrote has then landed.
    pe.signal(gate, SignalOp::kSet, 1, last);
    actors.start();
  }
  actors.stop();
  if (pe.rank() != last) return;
  std::vector<Word> order;
  while (const auto message = actors.try_receive()) order.push_back(message->as<Word>());
  expect_equal(pe, order, {3, 7, 11, 0, 1, 2, 4, 5, 6, 8, 9, 10});
}

inline void the_host_sends_and_takes_high_priority_first(Pe& pe) {
  ring::Graph graph;
  graph.add(0, "calm", 0, Relay{});
  graph.add(1, "urgent", 0, Relay{.priority = Priority::kHigh});
  graph.connect(kHost, 0);
  graph.connect(kHost, 0, Priority::kHigh);
  graph.connect(0, kHost);
  graph.connect(kHost, 1);
  graph.connect(1, kHost, Priority::kHigh);
  ring::Actors actors(pe, graph);
  for (Word i = 0; pe.rank() == 0 && i < 5; ++i) {
    actors.send(i == 4 ? 1 : 0, i, 0, i == 3 ? Priority::kHigh : Priority::kNormal);
  }
  actors.start();
  actors.stop();
  std::vector<Word> order;
  while (const auto message = actors.try_receive()) order.push_back(message->as<Word>());
  if (pe.rank() == 0) expect_equal(pe, order, {4, 3, 0, 1, 2});
}

/// Looking at so many rings takes longer than a heartbeat.
inline void idle_urgent_rings_starve_no_other(Pe& pe) {
  ring::Graph graph = echoes(pe);
  for (Address each = 100; each < 120; ++each) {
    graph.add(each, "quiet", each % pe.size(), Relay{});
    graph.connect(each, 0, Priority::kHigh);
  }
  ring::Actors actors(pe, graph, {.heartbeat_ns = pe.topology().is_simulated ? 2000U : 50'000U});
  actors.start();
  actors.send(pe.rank(), 5);
  expect(pe, actors.receive().as<int>() == 5, "the message gets through");
  actors.stop();
}

inline void an_exception_halts_the_kernels(Pe& pe) {
  bool has_stopped = false;
  expect_refusal(pe, "no ring", [&] {
    const auto note = [&](Address, ring::Health now) {
      has_stopped = now == ring::Health::kStopped;
    };
    ring::Actors actors(pe, echoes(pe), {.on_change = note});
    actors.start();
    actors.send(99, 0);
  });
  expect(pe, has_stopped, "they have ended once the exception is caught");
}

inline void a_drain_that_timed_out_can_be_repeated(Pe& pe) {
  ring::Actors actors(pe, echoes(pe), {.timeout_us = scaled_ns(pe, 400'000) / 1e3});
  actors.start();
  if (pe.rank() == 1) expect_refusal<RunError>(pe, "the other hosts", [&] { actors.drain(); });
  pe.barrier();
  actors.send(pe.rank(), 5);
  actors.stop();
  expect(pe, actors.receive().as<int>() == 5, "the second one drains");
}

inline constexpr Address kService = 500;

/// Keeps itself going until the host says stop. Each number goes to kService, and to a topic.
struct Fountain {
  WEFT_DEVICE void start(Context& context) const { context.send(context.address(), 0); }
  WEFT_DEVICE void receive(Context& context, const Message& message) {
    is_over |= message.sender == kHost;
    if (is_over) return;
    context.send(kService, count);
    if (count == crash_at && context.restarts() == 0) context.crash();
    context.publish(topic, count++);
    context.send(context.address(), 0);
  }

  ring::Topic topic;
  Word crash_at;
  Word count = 0;
  bool is_over = false;
};

/// Takes rising numbers, each once by route and once by topic.
struct Basin {
  struct Sums {
    Word count;
    Word patterns;
    Word next;
  };

  WEFT_DEVICE void receive(Context& /*context*/, const Message& message) {
    Sums& own = message.is_published ? by_topic : by_route;
    const auto number = message.as<Word>();
    wrong += number < own.next ? 1 : 0;
    own = {own.count + 1, own.patterns + pattern(0, number), number + 1};
  }

  Sums by_route;
  Sums by_topic;
  Word wrong;
};

inline void tables_change_while_messages_flow(Pe& pe) {
  const auto tables_for = [](Address basin) {
    return ring::Tables{{{kService, basin}}, {{basin, "water.*"}}};
  };
  ring::Graph graph;
  graph.add(0, "fountain", 0, Fountain{graph.topic(0, "water.drop"), 7});
  for (const Address each : {0, 1, 2}) {
    if (each != 0) graph.add(each, "basin", each % pe.size(), Basin{});
    graph.connect(0, each);
  }
  graph.connect(kHost, 0);
  graph.tables = tables_for(1);
  ring::Actors actors(pe, graph, watchful(pe, 4));
  actors.start();
  if (pe.rank() == 0) {
    for (unsigned turn = 1; turn <= 4; ++turn) {
      const Word before = actors.status(0).handled;
      while (actors.status(0).handled < before + 3) pe.pause(0);
      actors.replace(tables_for(1 + turn % 2));
    }
    actors.send(0, 0);
  }
  actors.stop();

  std::vector<Basin> own;
  for (const Address each : {1, 2}) {
    if (each % pe.size() == pe.rank()) own.push_back(actors.state<Basin>(each));
  }
  const std::vector<Basin> basins = pe.all_gather(own);
  if (pe.rank() != 0) return;
  const Word count = actors.state<Fountain>(0).count;
  Word patterns = 0;
  for (Word i = 0; i < count; ++i) patterns += pattern(0, i);
  for (const Basin& each : basins) {
    expect(pe, each.wrong == 0 && each.by_route.count > 0, "each basin gets some, in order");
    expect(pe, each.by_topic.patterns == each.by_route.patterns, "both tables change at once");
  }
  expect(pe,
         basins[0].by_route.count + basins[1].by_route.count == count &&
             basins[0].by_route.patterns + basins[1].by_route.patterns == patterns,
         "each number goes to one basin, once");
  expect(pe, actors.status(0).restarts > 0, "the fountain has been through a replay");
}

}  // namespace weft::conformance
