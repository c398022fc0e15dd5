#pragma once
// Operations a second over a whole GPU. Each ceiling makes the memory accesses that the operation
// cannot do without, from the same threads, and nothing else.
#include <map>
#include <numeric>

#include "ring_measuring.h"
#include "tables.h"
#include "weft/ring/task_pool.h"

namespace weft::ring_benchmark {

constexpr unsigned kThreads = 256;

template <class T>
Symmetric<T> upload(Pe& pe, const std::vector<T>& values) {
  const auto array = pe.allocate<T>(values.size());
  pe.copy_in(array, values);
  return array;
}

template <class... Parameters>
double time_us(Pe& pe, void (*kernel)(Parameters...), const Launch& how,
               std::type_identity_t<Parameters>... arguments) {
  const Event start = pe.record();
  pe.launch(kernel, how, arguments...);
  const Event end = pe.record();
  pe.synchronize();
  return pe.elapsed_us(start, end);
}

inline Word sum_of(Pe& pe, Symmetric<Word> array, std::size_t count) {
  const std::vector<Word> values = pe.copy_out(array, count);
  return std::accumulate(values.begin(), values.end(), Word{0});
}

/// Thread t visits each of 65,536 keys once, in an order of its own.
WEFT_DEVICE unsigned key_at(unsigned turn) {
  const unsigned scrambled = (grid_rank() + 1) * 0x9e3779b9U;
  return (turn * (scrambled >> 16U | 1U) + scrambled) & 0xffffU;
}

template <bool IsBare>
__global__ void look_up(ring::detail::Router router, Symmetric<Word> sums) {
  Word sum = 0;
  for (unsigned turn = 0; turn < 0x1'0000; ++turn) {
    const auto address = static_cast<ring::Address>(key_at(turn));
    sum += IsBare ? router.entries.load(address) : Word{router.find(address)} * address;
  }
  sums.store(grid_rank(), sum);
}

/// The largest table, as full as it may be. Half of the lookups find nothing.
inline void route_lookups(Pe& pe) {
  constexpr unsigned kSlots = 65'536;
  std::vector<ring::detail::Route> routes;
  Word expected = 0;
  for (unsigned address = 0; address < kSlots; ++address) {
    const bool has_route = ring::detail::hash_name(std::to_string(address)) / 64 % 2 == 0 &&
                           routes.size() < kSlots / 2 && address < ring::kHost;
    if (has_route) routes.push_back({static_cast<ring::Address>(address), address % 61});
    expected += Word{has_route ? address % 61 : ring::detail::Router::kNoQueue} * address;
  }
  const ring::detail::Router router{
      upload(pe, ring::detail::make_route_table(routes, kSlots, "the benchmark")), kSlots};
  const Launch how{2 * multiprocessors(pe), kThreads};
  const std::size_t threads = how.grid.count() * kThreads;
  const auto sums = pe.allocate<Word>(threads);
  const double bare_us = median_of([&] { return time_us(pe, look_up<true>, how, router, sums); });
  const double us = median_of([&] { return time_us(pe, look_up<false>, how, router, sums); });
  require(pe.copy_out(sums, threads) == std::vector(threads, expected), "lookups find their queue");
  report("route lookups", "M/s", threads * 65'536.0 / us, threads * 65'536.0 / bare_us);
}

constexpr unsigned kTopics = 4096;

template <bool IsBare>
__global__ void match(ring::detail::Subscriptions table, Symmetric<ring::Topic> topics,
                      Symmetric<Word> sums) {
  Word sum = 0;
  for (unsigned turn = 0; turn < kTopics; ++turn) {
    const unsigned number = key_at(turn) % kTopics;
    const ring::Topic& topic = topics.raw()[number];
    if (IsBare) {
      sum += table.entries.load(topic.hash() % table.slots).address;
    } else {
      table.match(topic, [&](const auto& found) { sum += Word{found.address} * (number + 1); });
    }
  }
  sums.store(grid_rank(), sum);
}

/// A match finds all subscribers of one topic of three parts: an exact one, and up to three
/// wildcards.
inline void topic_matches(Pe& pe) {
  ring::Graph graph;
  std::vector<std::string> names;
  std::vector<ring::Topic> topics;
  std::vector<ring::Tables::Subscription> subscriptions{{1, "*"}};
  for (unsigned i = 0; i < kTopics; ++i) {
    const std::string first = "field" + std::to_string(i / 256) + ".";
    const std::string second = first + "group" + std::to_string(i / 16 % 16) + ".";
    topics.push_back(graph.topic(0, names.emplace_back(second + std::to_string(i % 16))));
    subscriptions.push_back({static_cast<ring::Address>(i), names.back()});
    if (i % 32 == 0) subscriptions.push_back({static_cast<ring::Address>(i + 1), second + "*"});
    if (i % 512 == 0) subscriptions.push_back({static_cast<ring::Address>(i + 2), first + "*"});
  }
  Word expected = 0;
  for (unsigned i = 0; i < kTopics; ++i) {
    for (const auto& each : subscriptions) {
      if (ring::detail::matches(each.pattern, names[i])) expected += Word{each.address} * (i + 1);
    }
  }
  constexpr unsigned kSlots = 16'384;
  const ring::detail::Subscriptions table{
      upload(pe, ring::detail::make_subscription_table(subscriptions, kSlots)), kSlots};
  const auto all = upload(pe, topics);
  const Launch how{4 * multiprocessors(pe), kThreads};
  const std::size_t threads = how.grid.count() * kThreads;
  const auto sums = pe.allocate<Word>(threads);
  const double bare_us = median_of([&] { return time_us(pe, match<true>, how, table, all, sums); });
  const double us = median_of([&] { return time_us(pe, match<false>, how, table, all, sums); });
  require(pe.copy_out(sums, threads) == std::vector(threads, expected), "topics find subscribers");
  const double count = static_cast<double>(threads) * kTopics;
  report("topic matches", "M/s", count / us, count / bare_us);
}

constexpr unsigned kDequeSlots = 16;
constexpr unsigned kDequeRounds = 256;
constexpr unsigned kDequeBytes =
    ring::detail::Deque::kIndexBytes + kDequeSlots * sizeof(ring::Task);

/// In each round a thread pushes four tasks, robs a thread of another block, and pops what is left.
/// So each task makes two operations, and attempts that fail do not count.
template <bool IsBare>
__global__ void push_steal_and_pop(Symmetric<std::byte> memory, Symmetric<Word> sums,
                                   Symmetric<Word> thefts) {
  const auto deque_of = [&](unsigned thread) {
    const Word start = memory.address(std::size_t{thread % (gridDim.x * kThreads)} * kDequeBytes);
    return ring::detail::Deque{start, start + ring::detail::Deque::kIndexBytes, kDequeSlots, false};
  };
  ring::detail::OwnDeque own{deque_of(grid_rank()), 0, 0};
  Word sum = 0;
  Word stolen = 0;
  const auto run = [&](const ring::Task& task) { sum += task.clock * task.clock; };
  for (unsigned round = 0; round < kDequeRounds; ++round) {
    for (unsigned i = 0; i < 4; ++i) {
      ring::Task task{};
      task.clock = (Word{grid_rank()} * kDequeRounds + round) * 4 + i;
      own.stage(IsBare ? i : 0, task);
      if (!IsBare) own.publish(1);
    }
    if (IsBare) {
      for (unsigned i = 0; i < 4; ++i) run(own.task_at(i));
      continue;
    }
    stolen += deque_of(grid_rank() + kThreads).steal(2, run);
    for (auto taken = own.take(1); taken.count != 0; taken = own.take(1)) {
      run(own.task_at(taken.first));
    }
  }
  sums.store(grid_rank(), sum);
  thefts.store(grid_rank(), stolen);
}

inline void deque_operations(Pe& pe) {
  const Launch how{multiprocessors(pe), kThreads};
  const std::size_t threads = how.grid.count() * kThreads;
  const auto memory = pe.allocate<std::byte>(threads * kDequeBytes);
  const auto sums = pe.allocate<Word>(threads);
  const auto thefts = pe.allocate<Word>(threads);
  const Word tasks = threads * kDequeRounds * 4;
  Word expected = 0;
  for (Word task = 0; task < tasks; ++task) expected += task * task;
  const auto time_of = [&](auto kernel) {
    return median_of([&] {
      pe.clear(memory, threads * kDequeBytes);
      const double us = time_us(pe, kernel, how, memory, sums, thefts);
      require(sum_of(pe, sums, threads) == expected, "each task leaves its deque once");
      return us;
    });
  };
  const double bare_us = time_of(push_steal_and_pop<true>);
  const double us = time_of(push_steal_and_pop<false>);
  require(sum_of(pe, thefts, threads) > tasks / 100, "thieves get some of the tasks");
  report("deque operations", "M/s", 2.0 * tasks / us, 2.0 * tasks / bare_us);
  pe.free(memory);
}

constexpr Word kStreamMessages = 1U << 15U;

struct Producer {
  WEFT_DEVICE void start(ring::Context& context) {
    start_ns = layer::now_ns();
    const auto to = static_cast<ring::Address>(context.address() + 1);
    for (Word i = 0; i < kStreamMessages; ++i) context.send(to, payload_of(i));
  }
  WEFT_DEVICE void receive(ring::Context& /*context*/, const ring::Message& /*message*/) {}
  Word start_ns;
};

struct Consumer {
  WEFT_DEVICE void receive(ring::Context& /*context*/, const ring::Message& message) {
    right += is_payload_of(count, message.payload) ? 1 : 0;
    if (++count == kStreamMessages) end_ns = layer::now_ns();
  }
  Word count;
  Word right;
  Word end_ns;
};

using ring::detail::kPacked;
constexpr std::size_t kRingBytes = 64 * ring::detail::kSlotPairs * kPacked;

/// One block in two stores payloads, and the other loads them, with no regard for each other.
__global__ void stream_bare(Symmetric<std::byte> memory, Symmetric<Word> sums) {
  Word sum = 0;
  const Word ring = memory.address(blockIdx.x / 2 * kRingBytes);
  for (unsigned i = 0; i < kStreamMessages; ++i) {
    const Word slot = ring::detail::slot_address(ring, i, 64, kPacked);
    if (blockIdx.x % 2 == 0) {
      ring::detail::write_near(slot, payload_of(i));
    } else {
      sum += is_payload_of(i, ring::detail::read_near<8>(slot)) ? 1 : 0;
    }
  }
  sums.store(blockIdx.x, sum);
}

/// Pairs of actors, 16 to a multiprocessor, with their logs, checkpoints and heartbeats.
inline void delivered_messages(Pe& pe) {
  const unsigned pairs = 8 * multiprocessors(pe);
  ring::Graph graph;
  for (unsigned pair = 0; pair < pairs; ++pair) {
    graph.add(2 * pair, "producer", 0, Producer{});
    graph.add(2 * pair + 1, "consumer", 0, Consumer{});
    graph.connect(2 * pair, 2 * pair + 1);
  }
  const double us = median_of([&] {
    ring::Actors actors(pe, graph, {.route_slots = 16});
    actors.start();
    actors.stop();
    Word start_ns = UINT64_MAX;
    Word end_ns = 0;
    for (unsigned pair = 0; pair < pairs; ++pair) {
      const auto consumer = actors.state<Consumer>(2 * pair + 1);
      require(consumer.count == kStreamMessages && consumer.right == kStreamMessages,
              "each message arrives once, whole and in order");
      start_ns = std::min(start_ns, actors.state<Producer>(2 * pair).start_ns);
      end_ns = std::max(end_ns, consumer.end_ns);
    }
    pe.free(actors.memory());
    return static_cast<double>(end_ns - start_ns) / 1000;
  });
  const auto memory = pe.allocate<std::byte>(pairs * kRingBytes);
  const auto sums = pe.allocate<Word>(2 * pairs);
  const double bare_us =
      median_of([&] { return time_us(pe, stream_bare, {2 * pairs, 1}, memory, sums); });
  const double count = static_cast<double>(pairs) * kStreamMessages;
  report("delivered messages", "M/s", count / us, count / bare_us);
}

constexpr unsigned kWatched = 1U << 22U;
constexpr unsigned kLooks = 24;

/// Of every 8 kernels, one falls silent, one has a few errors and one has many.
__global__ void beat(Symmetric<ring::Pulse> pulses, unsigned look) {
  const unsigned kind = grid_rank() % 8;
  pulses.store(grid_rank(),
               {kind == 0 && look > 4 ? 4 : look, kind == 1 ? look / 4 : (kind == 2 ? look : 0)});
}

template <bool IsBare>
__global__ void check(Symmetric<ring::HealthRecord> records, Symmetric<ring::Pulse> pulses,
                      Word now_ns, ring::HealthRules rules) {
  ring::HealthRecord record = records.load(grid_rank());
  const ring::Pulse pulse = pulses.load(grid_rank());
  if (IsBare) {
    record.heard_ns += pulse.beats;
    record.window += pulse.errors;
  } else {
    record.check(pulse, now_ns, rules);
  }
  records.store(grid_rank(), record);
}

/// More records than the L2 holds, each looked at every 100 ms of a made-up clock.
inline void health_checks(Pe& pe) {
  using ring::Health;
  const auto records = pe.allocate<ring::HealthRecord>(kWatched);
  const auto pulses = pe.allocate<ring::Pulse>(kWatched);
  const Launch how{kWatched / kThreads, kThreads};
  const auto time_of = [&](auto kernel) {
    return median_of([&] {
      pe.copy_in(records, std::vector(kWatched, ring::HealthRecord{.health = Health::kRecovering}));
      double us = 0;
      for (unsigned look = 1; look <= kLooks; ++look) {
        pe.launch(beat, how, pulses, look);
        us += time_us(pe, kernel, how, records, pulses, look * Word{100'000'000}, {});
      }
      return us;
    });
  };
  const double bare_us = time_of(check<true>);
  const double us = time_of(check<false>);
  const std::vector<ring::HealthRecord> found = pe.copy_out(records, kWatched);
  constexpr std::array<Health, 8> kExpected = {Health::kFailed, Health::kDegraded, Health::kFailed};
  unsigned number = 0;
  require(
      std::ranges::all_of(found, [&](auto each) { return each.health == kExpected[number++ % 8]; }),
      "the detector finds each kernel's health");
  report("health checks", "M/s", 1.0 * kWatched * kLooks / us, 1.0 * kWatched * kLooks / bare_us);
  pe.free(records);
  pe.free(pulses);
}

}  // namespace weft::ring_benchmark
