#pragma once
// Chains of three actors, joined by topics. A sensor publishes readings; a filter on the next PE
// folds each into its state and publishes the result; a recorder halfway round the job takes those,
// and the sensor's alarms with high priority. All state depends on the order of the messages.
#include <string>
#include <vector>

#include "launch.h"
#include "random.h"
#include "weft/ring/actors.h"
#include "weft/system/error.h"

namespace weft::workloads::pipeline {

inline constexpr std::array<testbench::Flag, 2> kFlags = {{
    {.name = "--fail-after",
     .help = "One kernel stops after so many messages, and is restarted",
     .least = 1,
     .most = UINT32_MAX},
    {.name = "--stall-after",
     .help = "One kernel hangs there instead, until well after it has been replaced",
     .least = 1,
     .most = UINT32_MAX},
}};

struct Reading {
  std::uint64_t words[8];  // NOLINT(modernize-avoid-c-arrays): device code
};

WEFT_HOST_DEVICE Reading reading_at(const Random& random, std::uint64_t number) {
  Reading reading;
  for (unsigned i = 0; i < 8; ++i) reading.words[i] = random.bits(8 * number + i);
  return reading;
}

WEFT_HOST_DEVICE bool is_alarm(const Reading& reading) { return reading.words[0] % 16 == 0; }

/// Leaves in each word the state after it.
WEFT_HOST_DEVICE Reading fold(std::uint64_t& state, Reading reading) {
  for (std::uint64_t& word : reading.words) word = state = mix(state ^ word);
  return reading;
}

struct Sensor {
  WEFT_DEVICE void start(ring::Context& context) const {
    for (std::uint64_t number = 0; number < count; ++number) {
      const Reading reading = reading_at(random, number);
      context.publish(is_alarm(reading) ? alarms : samples, reading);
    }
  }
  WEFT_DEVICE void receive(ring::Context& /*context*/, const ring::Message& /*message*/) const {}

  Random random;
  std::uint64_t count;
  ring::Topic samples;
  ring::Topic alarms;
};

struct Filter {
  WEFT_DEVICE void receive(ring::Context& context, const ring::Message& message) {
    const Reading result = fold(state, message.as<Reading>());
    ++count;
    if (count == stall_after && context.restarts() == 0) sleep_ns(stall_ns);
    context.publish(results, result);
    if (count == fail_after && context.restarts() == 0) context.crash();
  }

  ring::Topic results;
  std::uint64_t fail_after = 0;
  std::uint64_t stall_after = 0;
  std::uint64_t stall_ns = 0;
  std::uint64_t state = 0;
  std::uint64_t count = 0;
};

struct Recorder {
  WEFT_DEVICE void receive(ring::Context& /*context*/, const ring::Message& message) {
    const bool is_urgent = message.priority == ring::Priority::kHigh;
    fold(is_urgent ? alarms : results, message.as<Reading>());
    ++count;
  }

  std::uint64_t results = 0;
  std::uint64_t alarms = 0;
  std::uint64_t count = 0;
};

inline Recorder reference(const Random& random, std::uint64_t count) {
  Recorder recorder;
  std::uint64_t filter = 0;
  for (std::uint64_t number = 0; number < count; ++number) {
    const Reading reading = reading_at(random, number);
    fold(recorder.results, fold(filter, reading));
    if (is_alarm(reading)) fold(recorder.alarms, reading);
    recorder.count += is_alarm(reading) ? 2 : 1;
  }
  return recorder;
}

/// Chain c has the addresses from 3c on.
enum Stage : std::uint8_t { kSensor, kFilter, kRecorder, kStages };

inline ring::Address address_of(unsigned chain, Stage stage) {
  return static_cast<ring::Address>(kStages * chain + stage);
}

inline int pe_of(unsigned chain, Stage stage, int pes) {
  const std::array steps = {0, 1, 1 + pes / 2};
  return (static_cast<int>(chain) + steps.at(stage)) % pes;
}

inline ring::Graph make_graph(Pe& pe, const testbench::Options& options, unsigned chains,
                              std::uint64_t count) {
  ring::Graph graph;
  for (unsigned chain = 0; chain < chains; ++chain) {
    const std::string name = std::to_string(chain);
    const ring::Address sensor = address_of(chain, kSensor);
    const ring::Address filter = address_of(chain, kFilter);
    const ring::Address recorder = address_of(chain, kRecorder);
    Filter first{graph.topic(filter, "filtered." + name + ".results")};
    if (chain == 0) {
      first.fail_after = flag_or(options, "--fail-after", 0);
      first.stall_after = flag_or(options, "--stall-after", 0);
      // A simulated host may look only once for each launch that it could make.
      first.stall_ns =
          (pe.topology().is_simulated ? 10 : 3) * ring::default_health_rules(pe).grace_ns;
      if (std::max(first.fail_after, first.stall_after) > count) {
        throw InputError("at this size a kernel gets " + std::to_string(count) +
                         " messages, so it can fail or stall after no more than that");
      }
    }
    graph.add(sensor, "sensor " + name, pe_of(chain, kSensor, pe.size()),
              Sensor{{options.seed, chain},
                     count,
                     graph.topic(sensor, "raw." + name + ".samples"),
                     graph.topic(sensor, "raw." + name + ".alarms")});
    graph.add(filter, "filter " + name, pe_of(chain, kFilter, pe.size()), first);
    graph.add(recorder, "recorder " + name, pe_of(chain, kRecorder, pe.size()), Recorder{});
    graph.tables.subscriptions.insert(
        graph.tables.subscriptions.end(),
        {{filter, "raw." + name + ".*"},
         {recorder, "filtered." + name + ".*"},
         {recorder, "raw." + name + ".alarms", ring::Priority::kHigh}});
  }
  return graph;
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const auto chains = static_cast<unsigned>(pe.size()) * by_size(options, 1U, 4U, 16U);
  const std::uint64_t count = by_size(options, 1U << 8U, 1U << 11U, 1U << 14U);
  ring::HealthRules rules = ring::default_health_rules(pe);
  // Otherwise the detector may have learnt, from a slow network, to sit the stall out.
  if (options.flags.contains("--stall-after")) rules.stale_ns = 2 * rules.grace_ns;
  ring::Actors actors(pe, make_graph(pe, options, chains, count),
                      {.subscription_slots = std::bit_ceil(16 * chains), .health = rules});
  pe.measure([&] {
    actors.start();
    actors.stop();
    launch_last_barrier(pe, options);
  });

  Verdict verdict;
  std::vector<ring::ActorStatus> own;
  for (unsigned chain = 0; chain < chains; ++chain) {
    for (const Stage stage : {kSensor, kFilter, kRecorder}) {
      if (pe_of(chain, stage, pe.size()) != pe.rank()) continue;
      own.push_back(actors.status(address_of(chain, stage)));
      if (stage != kRecorder) continue;
      const auto found = actors.state<Recorder>(address_of(chain, stage));
      const Recorder expected = reference({options.seed, chain}, count);
      verdict +=
          judge<std::uint64_t>(3 * chain, std::array{found.results, found.alarms, found.count},
                               std::array{expected.results, expected.alarms, expected.count});
    }
  }
  testbench::Outcome outcome = conclude("recorders", pe.all_gather(std::vector{verdict}));
  for (const ring::ActorStatus& each : pe.all_gather(own)) {
    outcome.figures["messages"] += static_cast<double>(each.handled);
    outcome.figures["recovery.restarts"] += each.restarts;
    outcome.figures["recovery.replayed"] += static_cast<double>(each.replayed);
    outcome.figures["recovery.duplicates"] += static_cast<double>(each.duplicates);
  }
  const bool has_fault =
      options.flags.contains("--fail-after") || options.flags.contains("--stall-after");
  if (has_fault && outcome.verified && outcome.figures["recovery.restarts"] == 0) {
    outcome.verified = false;
    outcome.mismatch = "the fault went unnoticed: no kernel was restarted";
  }
  outcome.figures["actors"] = kStages * chains;
  return outcome;
}

}  // namespace weft::workloads::pipeline
