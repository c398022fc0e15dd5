#pragma once
// What is refused, and with which reason.
#include "message_cases.h"

namespace weft::conformance {

inline void bad_graphs_are_refused(Pe& pe) {
  const auto refuses = [&](const std::string& reason, const auto& edit,
                           const ring::ActorOptions& options = {}) {
    expect_refusal(pe, reason, [&] {
      ring::Graph graph = echoes(pe);
      edit(graph);
      const ring::Actors actors(pe, graph, options);
    });
  };
  const auto as_it_is = [](ring::Graph&) {};
  refuses("depth is 48, but must be a power of two", as_it_is, {.depth = 48});
  refuses("can be at most 32, half the depth", as_it_is, {.checkpoint_interval = 33});
  refuses("heartbeat_ns is 1, but must be at least", as_it_is, {.heartbeat_ns = 1});
  refuses("which is that of 'echo'", [](auto& graph) { graph.add(0, "twin", 0, Relay{}); });
  refuses("is placed on PE 99", [](auto& graph) { graph.add(99, "far", 99, Relay{}); });
  refuses("cannot connect actor 'echo' to address 99", [](auto& graph) { graph.connect(0, 99); });
  refuses("routed to address 99, which is no actor",
          [](auto& graph) { graph.tables.routes[7] = 99; });
  refuses("'a..b' is no topic", [](auto& graph) { (void)graph.topic(0, "a..b"); });
  refuses("only the last may be a star",
          [](auto& graph) { graph.tables.subscriptions = {{0, "a.*.b"}}; });
  refuses("'costarring' and 'liquid' have the same hash", [](auto& graph) {
    (void)graph.topic(0, "costarring");
    graph.tables.subscriptions = {{0, "liquid"}};
  });
  refuses("rings to 65 receivers, but 64 is the most", [](auto& graph) {
    for (Address each = 100; each < 164; ++each) {
      graph.add(each, "leaf", 0, Relay{});
      graph.connect(0, each);
    }
  });
  if (pe.size() > 1) {
    refuses("PE 0 and PE 1 have different graphs", [&](auto& graph) {
      if (pe.rank() == 1) graph.connect(0, 1);
    });
  }
}

inline void kernels_that_cannot_all_be_resident_are_refused(Pe& pe) {
  ring::Graph graph;
  for (Address each = 0; each < 9000; ++each) graph.add(each, "crowd", pe.size() - 1, Relay{});
  expect_refusal(pe, "cannot all be resident: they have 9000 blocks",
                 [&] { const ring::Actors actors(pe, graph, {.depth = 2, .route_slots = 16}); });
}

inline void full_tables_are_refused_and_the_old_ones_stay(Pe& pe) {
  ring::Graph graph = echoes(pe);
  (void)graph.topic(pe.size() - 1, "news");
  ring::Actors actors(pe, graph, {.route_slots = 16, .subscription_slots = 16});
  actors.start();
  ring::Tables tables;
  for (Address each = 100; each < 107; ++each) tables.routes[each] = kHost;
  tables.subscriptions.assign(8, {kHost, "sport"});
  actors.replace(tables);

  const auto refuses = [&](const std::string& reason, const auto& edit) {
    ring::Tables bad = tables;
    edit(bad);
    expect_refusal(pe, reason, [&] { actors.replace(bad); });
  };
  refuses("the routing table of actor 'echo' is full: 9 entries",
          [](auto& bad) { bad.routes[107] = kHost; });
  refuses("the table of subscriptions is full: 9 entries",
          [](auto& bad) { bad.subscriptions.push_back({kHost, "weather"}); });
  if (pe.rank() == pe.size() - 1) {
    refuses("they have no ring of high priority",
            [](auto& bad) { bad.subscriptions = {{kHost, "*", Priority::kHigh}}; });
  }
  expect_refusal(pe, "no ring of normal priority to address 77", [&] { actors.send(77, 0); });
  actors.send(pe.rank(), Numbered::of(5));
  expect(pe, actors.receive().as<Numbered>().is(5), "the actors carry on");
  actors.stop();
}

inline void send_through(Pe& pe, const Relay& relay) {
  ring::Graph graph;
  graph.add(0, "lost", 0, relay);
  graph.connect(kHost, 0);
  graph.connect(0, kHost);
  ring::Actors actors(pe, graph);
  if (pe.rank() == 0) actors.send(0, 0);
  actors.start();
  actors.stop();
}

inline void a_message_has_no_route(Pe& pe) { send_through(pe, {.next = 9}); }
inline void a_message_has_no_ring(Pe& pe) { send_through(pe, {.priority = Priority::kHigh}); }

inline void the_host_never_receives(Pe& pe) {
  ring::Actors actors(pe, echoes(pe), {.depth = 2, .timeout_us = scaled_ns(pe, 300'000) / 1e3});
  actors.start();
  const std::string stall =
      "actor 'echo' on PE " + std::to_string(pe.rank()) + " waits for room in its ring to the host";
  expect_refusal<RunError>(pe, stall, [&] {
    for (;;) actors.send(pe.rank(), 0);
  });
}

/// Each of two actors fills its ring to the other before it takes anything.
inline void a_cycle_deadlocks(Pe& pe) {
  ring::Graph graph;
  for (const Address each : {0, 1}) {
    graph.add(each, each == 0 ? "left" : "right", each * (pe.size() - 1),
              Counter{static_cast<Address>(1 - each), 1, 3});
    graph.connect(each, 1 - each);
  }
  ring::Actors actors(pe, graph, {.depth = 2, .timeout_us = scaled_ns(pe, 300'000) / 1e3});
  actors.start();
  actors.stop();
}

inline void a_topic_is_empty(Pe& pe) {
  ring::Graph graph;
  graph.add(0, "publisher", 0, Publisher{});
  graph.connect(kHost, 0);
  ring::Actors actors(pe, graph);
  if (pe.rank() == 0) actors.send(0, 0);
  actors.start();
  actors.stop();
}

/// A pause must not start a clock that idling then runs down.
struct Idler {
  WEFT_DEVICE void start(Context& /*context*/) const { pause(); }
  WEFT_DEVICE void receive(Context& /*context*/, const Message& /*message*/) const {}
};

inline void actors_idle_past_the_limit_on_a_wait(Pe& pe) {
  ring::Graph graph;
  graph.add(0, "idler", 0, Idler{});
  ring::Actors actors(pe, graph);
  actors.start();
  const double start_us = pe.now_us();
  while (pe.now_us() - start_us < 1.3 * pe.topology().wait_limit_us) pe.pause(1000);
  expect(pe, actors.status(0).health == ring::Health::kHealthy, "it lives");
  actors.stop();
}

inline void another_kernel_hangs_beside_actors(Pe& pe) {
  const Signal never = pe.allocate<Word>(1);
  ring::Actors actors(pe, echoes(pe));
  actors.start();
  pe.wait_until(never, Compare::kEqual, 1);
  pe.synchronize();
}

inline void actors_outlast_the_job(Pe& pe) {
  ring::Actors actors(pe, echoes(pe));
  actors.start();
  pe.synchronize_all_streams();
}

}  // namespace weft::conformance
