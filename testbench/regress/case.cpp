#include "case.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <random>
#include <sstream>

#include "plan.h"
#include "weft/runtime/pe.h"
#include "weft/sim/recorder.h"
#include "weft/sim/shape.h"
#include "weft/sim_backend/simulate.h"
#include "weft/system/error.h"
#include "weft/testbench/verify.h"

namespace weft::testbench {
namespace {

/// No tiny workload comes near it, even with the smallest buffers and every fault.
constexpr std::uint64_t kWorkloadLimitNs = 5'000'000;

/// The choices that a case makes. The standard fixes both the engine and its seeding.
class Dice {
 public:
  explicit Dice(const Case& what) {
    const std::string text = what.test + ' ' + what.shape + ' ' + std::to_string(what.seed) + ' ' +
                             std::to_string(number_of(what.craft));
    std::seed_seq seeds(text.begin(), text.end());
    engine_.seed(seeds);
  }

  std::uint64_t next() { return engine_(); }
  unsigned pick(std::initializer_list<unsigned> values) {
    return std::data(values)[next() % values.size()];
  }

 private:
  std::mt19937_64 engine_;
};

sim::SwitchKind kind_of(const RegressJob& job) {
  return job.on_rtl ? sim::SwitchKind::kRtl : sim::SwitchKind::kSystemc;
}

sim::Instruments with_checks(const RegressJob& job, sim::Instruments instruments,
                             const std::string& scratch) {
  instruments.assertions = job.on_rtl;
  if (job.options.counts_code()) instruments.coverage_folder = scratch;
  return instruments;
}

/// Slows some cases' links, but not so far that they would need fewer ports or lanes.
void vary_rates(System& system, Dice& dice) {
  const unsigned lanes = sim::Shape(system).lanes;
  std::uint64_t& local = system.local.bytes_per_second;
  std::uint64_t& trunk = system.trunk.bytes_per_second;
  local = local / 16 * dice.pick({16, 16, 16, 11});
  trunk = std::min(trunk / 16 * dice.pick({16, 16, 13, lanes == 1 ? 5U : 9U}), local);
}

/// What the tests choose for themselves. Resets are left out: a kernel cannot survive a lost load.
void vary_for_workload(System& system, Dice& dice) {
  system.local.latency_cycles = dice.pick({1, 5, 12});
  system.trunk.latency_cycles = dice.pick({1, 7, 20, 45});
  system.pool.window_cycles = dice.pick({0, 5, 32, 100});
  system.faults = {.corrupt_one_in = dice.pick({0, 100, 1000}),
                   .link_down_period_cycles = dice.pick({0, 4000}),
                   .stall_period_cycles = dice.pick({0, 500}),
                   .policy_period_cycles = dice.pick({0, 1000})};
  system.limits.simulated_time_ns = kWorkloadLimitNs;
}

/// The first line of a message without its numbers, so that failures of one kind fall together.
std::string cause_in(std::string_view message) {
  std::string cause;
  for (const char c : message.substr(0, message.find('\n'))) {
    if (c < '0' || c > '9') {
      cause += c;
    } else if (!cause.ends_with('N')) {
      cause += 'N';
    }
  }
  if (cause.ends_with(':')) cause.pop_back();
  return cause.empty() ? "error" : cause;
}

Verdict run_workload(const RegressJob& job, const Workload& workload, TestJob test) {
  const std::unique_ptr<Checkers> checkers = job.verify->make_checkers(test.system, test.kind);
  test.instruments.probes.push_back(&checkers->probe());
  Options options;
  options.size = Size::kTiny;
  options.seed = test.seed;
  Job run;
  run.system = test.system;
  run.craft = test.craft;
  run.pes = static_cast<int>(test.system.gpus());
  run.seed = test.seed;

  Outcome outcome;
  const auto main = [&](Pe& pe) {
    Outcome own = workload.run(pe, options);
    if (pe.rank() == 0) outcome = std::move(own);
  };
  const auto make = [&](sim::Clock& clock) {
    return sim::make_fabric(clock, test.kind, test.system, test.craft, test.seed, test.instruments);
  };
  JobResult result;
  try {
    result = sim::simulate(run, main, make, test.instruments.probes);
  } catch (const RunError& error) {
    Verdict verdict = checkers->finish(nullptr);
    const auto cycle = static_cast<std::int64_t>(verdict.cycles);
    if (!verdict.failure) verdict.failure = {cause_in(error.what()), error.what(), cycle};
    return verdict;
  }
  Verdict verdict = checkers->finish(&result.metrics);
  if (!verdict.failure && !outcome.verified) {
    verdict.failure = {"wrong result", outcome.mismatch, static_cast<std::int64_t>(verdict.cycles)};
  }
  return verdict;
}

Verdict judge(const RegressJob& job, const Case& what, const std::string& scratch) {
  const auto workload = std::ranges::find(job.workloads, what.test, &Workload::name);
  const bool is_workload = workload != job.workloads.end();
  Dice dice(what);
  System system = system_of(job, what.shape);
  if (!job.system) vary_rates(system, dice);
  if (!job.system && is_workload) vary_for_workload(system, dice);

  sim::Recorder recorder(job.recording, system);
  const TestJob test{.test = what.test,
                     .system = system,
                     .craft = what.craft,
                     .kind = kind_of(job),
                     .seed = dice.next(),
                     .packets = job.options.packets,
                     .instruments = with_checks(job, recorder.instruments(), scratch)};
  Verdict verdict = is_workload ? run_workload(job, *workload, test) : job.verify->run(test);
  if (!verdict.failure) recorder.finish();
  return verdict;
}

PointCounts read_points(const std::string& folder) {
  PointCounts points;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::ostringstream text;
    text << std::ifstream(file.path()).rdbuf();
    add_verilator_counts(text.str(), points);
  }
  if (points.empty()) throw RunError("the switches left no coverage counts");
  return points;
}

}  // namespace

void prepare_shape(const RegressJob& job, const std::string& shape) {
  const std::string any_folder = std::filesystem::temp_directory_path();
  const System system = system_of(job, shape);
  sim::prepare(kind_of(job), system,
               with_checks(job, sim::wave_instruments(job.recording, system), any_folder));
}

Tally run_case(const RegressJob& job, const Case& what, std::size_t index,
               const std::string& scratch) {
  Tally tally;
  CaseResult& result = tally.results[index];
  try {
    const Verdict verdict = judge(job, what, scratch);
    result.packets = verdict.packets;
    result.cycles = verdict.cycles;
    if (verdict.failure) {
      result.cause = verdict.failure->cause.empty() ? "error" : verdict.failure->cause;
      result.details = verdict.failure->details;
      result.cycle = verdict.failure->cycle;
      return tally;
    }
    if (job.options.counts_code()) tally.points = read_points(scratch);
    tally.bins = verdict.bins;
  } catch (const std::exception& error) {
    result.cause = cause_in(error.what());
    result.details = error.what();
  }
  return tally;
}

}  // namespace weft::testbench
