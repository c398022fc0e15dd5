#include "tests.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

namespace weft::testbench::verify {
namespace {

using Test = void (*)(Bench&);

Test test_named(std::string_view name) {
  static const std::map<std::string_view, Test> kOwn{
      {"link-down", link_down_test}, {"flood", flood_test},        {"soak", soak_test},
      {"timing", timing_test},       {"registers", register_test}, {"drops", drop_test},
      {"restart", restart_test},     {"adapt", adapt_test}};
  const auto found = kOwn.find(name);
  return found == kOwn.end() ? random_test : found->second;
}

/// Draws the wires' latencies and the faults.
System system_for(const TestJob& job) {
  Dice dice(job.seed);
  System system = job.system;
  const std::string& test = job.test;
  if (test != "soak") {
    // A long trunk with a small replay buffer would carry next to nothing.
    const bool cramped = system.trunk.replay_flits < 8;
    system.local.latency_cycles = dice.pick({1, 2, 5, 12});
    system.trunk.latency_cycles = cramped ? dice.pick({1, 2, 6}) : dice.pick({1, 3, 8, 20, 60});
    system.pool.window_cycles = dice.pick({3, 12, 32, 70});
  }
  const unsigned timeout = sim::Shape(system).trunk_timeout_cycles;
  const auto has = [&](std::string_view fault) { return test == fault || test == "storm"; };
  System::Faults& faults = system.faults = {};
  if (has("corrupt")) faults.corrupt_one_in = dice.pick({20, 100, 300, 1000});
  if (has("link-down")) faults.link_down_period_cycles = timeout * dice.pick({2, 6});
  if (has("stall")) faults.stall_period_cycles = dice.pick({10, 100, 400});
  if (has("policy")) faults.policy_period_cycles = dice.pick({15, 100, 500});
  if (has("reset")) faults.reset_period_cycles = dice.pick({400, 1500});
  if (test == "equivalence") {
    faults.stall_period_cycles = dice.pick({0, 200});
    faults.policy_period_cycles = dice.pick({0, 0, 200});
  }
  if (test == "stripped") faults.stall_period_cycles = 200;
  if (test == "soak") faults.corrupt_one_in = 1000;
  return system;
}

/// The first line of a message, without what varies from seed to seed.
std::string cause_in(std::string_view message) {
  std::string cause(message.substr(0, message.find_first_of(":,\n")));
  std::erase_if(cause, [](char c) { return c >= '0' && c <= '9'; });
  constexpr std::string_view kWhere = " in switch ";
  if (cause.ends_with(kWhere)) cause.resize(cause.size() - kWhere.size());
  return cause;
}

Verdict run_on_bench(const TestJob& job) {
  Monitor monitor(job.system, job.kind);
  Failure failure;
  try {
    Bench bench(job, monitor);
    test_named(job.test)(bench);
    const sim::Metrics metrics = bench.finish();
    return monitor.finish(&metrics);
  } catch (const CheckError& error) {
    failure = error.failure();
  } catch (const RunError& error) {
    failure = {cause_in(error.what()), error.what(), monitor.now()};
  }
  Verdict verdict = monitor.finish(nullptr);
  if (!verdict.failure) verdict.failure = failure;
  return verdict;
}

/// When and where each packet left a switch.
struct Departures final : sim::Probe {
  using Departure = std::tuple<Time, unsigned, std::uint32_t>;

  void packet_out(Time time, unsigned port, const Packet& packet) override {
    all.emplace_back(time, port, packet.words[0]);
  }

  [[nodiscard]] std::string describe_one(std::size_t index) const {
    if (index == all.size()) return "nothing";
    const auto [time, port, header] = all[index];
    return fmt::format("the {} on port {} in cycle {}", describe({.words = {header}}), port, time);
  }

  std::vector<Departure> all;
};

Verdict compare_with_model(TestJob job) {
  Departures rtl;
  Departures model;
  job.instruments.probes.push_back(&rtl);
  Verdict verdict = run_on_bench(job);
  if (verdict.failure) return verdict;

  job.kind = sim::SwitchKind::kSystemc;
  job.instruments = {};
  job.instruments.probes.push_back(&model);
  verdict.failure = run_on_bench(job).failure;
  if (verdict.failure) {
    verdict.failure->cause += " on systemc";
  } else if (rtl.all != model.all) {
    const std::size_t index = std::ranges::mismatch(rtl.all, model.all).in1 - rtl.all.begin();
    verdict.failure = {"rtl and systemc differ",
                       fmt::format("packet {} to leave is {} on rtl, and {} on systemc", index,
                                   rtl.describe_one(index), model.describe_one(index)),
                       std::get<Time>(rtl.all[std::min(index, rtl.all.size() - 1)])};
  }
  return verdict;
}

}  // namespace

Verdict run_test(const TestJob& job) {
  const TestInfo* const info = find_test(job.test);
  if (info == nullptr) throw InputError(fmt::format("there is no test \"{}\"", job.test));
  if (info->rtl_only && job.kind != sim::SwitchKind::kRtl) {
    throw InputError(fmt::format("the test {} needs the RTL", job.test));
  }
  TestJob drawn = job;
  drawn.system = system_for(job);
  if (job.test == "stripped") {
    drawn.craft.pool = job.craft.pool && job.craft.stitch;  // Or its logic is left out too.
    drawn.instruments.built_with = drawn.craft;
    return compare_with_model(drawn);
  }
  return job.test == "equivalence" ? compare_with_model(drawn) : run_on_bench(drawn);
}

}  // namespace weft::testbench::verify
