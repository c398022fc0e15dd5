#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "bench_job.h"
#include "commands.h"
#include "dispatch.h"
#include "launcher.h"
#include "results.h"
#include "table.h"
#include "weft/bench/training.h"
#include "weft/bench/tune_plan.h"
#include "weft/runtime/names.h"
#include "weft/system/error.h"
#include "weft/system/quantity.h"

namespace weft::testbench {
namespace {

using bench::Sample;
using collectives::DispatchModel;

/// Of a simulated machine that has as many clusters as a job fills.
constexpr int kUsualNetworkPes = 256;

/// What PE 0 has measured.
struct Measurements {
  struct Entry {
    Sample sample;
    bench::Trial trial;
  };

  std::vector<DispatchModel::IdleProbe> probes;
  std::vector<Entry> entries;
};

bench::TuningRange choose_range(const Arguments& arguments, const Runner& runner) {
  const BenchOptions& options = arguments.bench;
  const bool grows = runner.system().has_network() && !runner.process_per_pe();
  const int pes = grows && !arguments.pes ? kUsualNetworkPes : static_cast<int>(runner.pes());
  if (pes < 2) throw InputError("one PE has no algorithms to choose from; use --pes 2 or more");
  const std::uint64_t most_bytes = runner.has_switch()     ? 256U << 10U
                                   : arguments.on == "cpu" ? 16U << 20U
                                                           : 256U << 20U;
  const auto [min_bytes, max_bytes] = choose_bounds(options, {1U << 10U, most_bytes});
  return {.pes = pes,
          .cluster_size = static_cast<int>(runner.system().gpus_per_cluster),
          .min_bytes = min_bytes,
          .max_bytes = max_bytes,
          .points = options.points.value_or(runner.has_switch() ? 6
                                            : pes <= 8          ? 96
                                                                : 16),
          .cheap_pes = runner.process_per_pe() ? pes : 32,
          .seed = arguments.seed};
}

bench::Room room_for(const Arguments& arguments, const bench::TeamTrials& team) {
  bench::Room room{.workspace_bytes = arguments.bench.workspace_bytes,
                   .background_put_bytes = background_put_bytes(arguments)};
  for (const bench::Trial& trial : team.trials) room.add(trial.point, team.members.count);
  return room;
}

/// Each team has a job of its own. A simulated one has no more PEs than the team spans.
Job job_for(const Arguments& arguments, const Runner& runner, const bench::TeamTrials& team) {
  const int span = (team.members.count - 1) * team.members.stride + 1;
  Job job = fit_job(arguments, runner, room_for(arguments, team),
                    runner.process_per_pe() ? static_cast<int>(runner.pes()) : span);
  job.system.dispatch.model = "none";
  return job;
}

/// Collective over the job. PE 0 is a member of every team, and keeps the results.
void measure_team(Pe& pe, bench::Meter& meter, const bench::TeamTrials& team, bench::Method method,
                  bool with_vendor, Measurements& found) {
  std::map<unsigned, double> loads = {{0, 0}};
  const double idle_us = meter.observe_load(0).probe_us;
  if (pe.rank() == 0) found.probes.push_back({meter.shape(), idle_us});
  for (const bench::Trial& trial : team.trials) {
    method.background_streams = trial.background_streams;
    if (!loads.contains(trial.background_streams)) {
      loads[trial.background_streams] = meter.observe_load(trial.background_streams).load;
    }
    bench::Point point = trial.point;
    const Call call = meter.call_for(point);
    Sample sample{situation_of(call, meter.shape(), loads[trial.background_streams]),
                  choose_by_rule(call, meter.shape()),
                  {}};
    for (std::size_t index = 1; index < kAlgorithmNames.size(); ++index) {
      point.algorithm = static_cast<Algorithm>(index);
      if (point.algorithm == Algorithm::kVendor && !with_vendor) continue;
      if (!is_candidate(point.collective, point.algorithm, meter.shape())) continue;
      sample.times_us[point.algorithm] = meter.measure(point, method).time_us;
    }
    if (pe.rank() == 0) found.entries.push_back({sample, trial});
  }
}

/// Passes through its text, so that what is judged is what is stored.
std::string train_model(const Measurements& found, const std::string& comment) {
  std::map<Collective, std::vector<Sample>> samples;
  for (const auto& [sample, trial] : found.entries) {
    if (!trial.is_held_out) samples[trial.point.collective].push_back(sample);
  }
  DispatchModel model{found.probes, {}};
  for (const auto& [collective, some] : samples) model.machines[collective] = bench::train(some);
  return format_model(model, comment);
}

/// How one way to choose does on the points that were held out.
struct Score {
  std::uint64_t points = 0;
  double best_choices = 0;
  double total_loss = 0;
  double worst_loss = 0;

  void add(double loss) {
    ++points;
    best_choices += loss == 0 ? 1 : 0;
    total_loss += loss;
    worst_loss = std::max(worst_loss, loss);
  }

  void report(const std::string& prefix, Record& record, std::vector<std::string>& row) const {
    const auto count = static_cast<double>(points);
    for (const auto& [key, value] : {std::pair{"accuracy", best_choices / count},
                                     {"mean_loss", total_loss / count},
                                     {"worst_loss", worst_loss}}) {
      record.add(prefix + key, value);
      row.push_back(fmt::format("{:.1f}%", 100 * value));
    }
  }
};

Record to_record(const Measurements::Entry& entry, Algorithm chosen) {
  const collectives::Situation& situation = entry.sample.situation;
  Record row;
  row.add("collective", std::string(name_of(situation.collective)));
  row.add("bytes", situation.bytes);
  row.add("buffers", std::string(bench::kMemoryNames.at(situation.is_ordinary ? 1 : 0)));
  row.add("pes", static_cast<std::uint64_t>(situation.shape.size));
  row.add("pes_per_node", static_cast<std::uint64_t>(situation.shape.group));
  row.add("spans_cliques", situation.shape.spans_cliques);
  row.add("background", std::uint64_t{entry.trial.background_streams});
  row.add("load", situation.load);
  row.add("held_out", entry.trial.is_held_out);
  row.add("model", std::string(name_of(chosen)));
  row.add("rule", std::string(name_of(entry.sample.by_rule)));
  for (const auto& [algorithm, time_us] : entry.sample.times_us) {
    row.add(fmt::format("time_us.{}", name_of(algorithm)), time_us);
  }
  return row;
}

void judge(const Measurements& found, const DispatchModel& model, Record& record) {
  std::map<std::string, std::pair<Score, Score>, std::greater<>> scores;
  std::vector<Record> rows;
  for (const Measurements::Entry& entry : found.entries) {
    const Sample& sample = entry.sample;
    const Algorithm chosen = sample.pick(model.rank(sample.situation));
    rows.push_back(to_record(entry, chosen));
    if (!entry.trial.is_held_out) continue;
    for (const std::string_view name : {name_of(sample.situation.collective), {"all"}}) {
      scores[std::string(name)].first.add(sample.loss(chosen));
      scores[std::string(name)].second.add(sample.loss(sample.by_rule));
    }
  }
  Table table(1);
  table.add({"", "", "model:", "mean", "worst", "rule:", "mean", "worst"});
  table.add({"held out", "points", "best", "loss", "loss", "best", "loss", "loss"});
  for (const auto& [name, score] : scores) {
    std::vector<std::string> row{name, with_commas(score.first.points)};
    record.add("held_out." + name + ".points", score.first.points);
    score.first.report("held_out." + name + ".model.", record, row);
    score.second.report("held_out." + name + ".rule.", record, row);
    table.add(row);
  }
  table.print();
  record.add("rows", rows);
}

}  // namespace

void tune_command(const Arguments& arguments) {
  const std::optional<Rank> rank = launched_rank();
  std::optional<ResultFiles> files;
  if (!rank || rank->index == 0) files.emplace(arguments);

  Runner runner(arguments);
  if (const std::string why = bench::why_no_training(); !why.empty()) throw UnavailableError(why);
  if (arguments.bench.tunes_vendor && !runner.process_per_pe()) {
    throw InputError("--vendor: NCCL and MPI are not simulated; use --on gpu or cpu");
  }
  const bench::Method method = choose_method(arguments, runner);
  const bench::TuningRange range = choose_range(arguments, runner);
  const std::vector<bench::TeamTrials> teams = plan_tuning(range);
  const Job whole = job_for(arguments, runner, teams.front());
  runner.prepare(whole);
  if (runner.process_per_pe() && !rank) return runner.launch_pes();

  const auto start = std::chrono::steady_clock::now();
  Measurements found;
  for (const bench::TeamTrials& team : teams) {
    if (files) {
      fmt::print(stderr, "measuring {} calls among {} PEs{}\n", team.trials.size(),
                 team.members.count, team.members.stride == 1 ? "" : ", one in each cluster");
    }
    bench::Patterns patterns(arguments.seed, team.members.count);
    runner.run(job_for(arguments, runner, team), [&](Pe& pe) {
      bench::Meter meter(pe, team.members, room_for(arguments, team), patterns);
      measure_team(pe, meter, team, method, arguments.bench.tunes_vendor, found);
    });
  }
  if (!files) return;

  const std::string summary =
      fmt::format("{} on {}: up to {} PEs, {} to {}, {} points to train on",
                  runner.process_per_pe() ? "Measured" : "Simulated", arguments.on, range.pes,
                  format_quantity(range.min_bytes, Dimension::kSize),
                  format_quantity(range.max_bytes, Dimension::kSize),
                  std::ranges::count_if(found.entries,
                                        [](const auto& each) { return !each.trial.is_held_out; }));
  const std::string text = train_model(found, summary);
  files->write_output(text);
  fmt::print("{}\n\n", summary);
  Record record;
  record.add("on", arguments.on);
  record.add("pes", static_cast<std::uint64_t>(range.pes));
  record.add("clock", std::string(runner.process_per_pe() ? "wall" : "simulated"));
  record.add("output", arguments.output);
  judge(found, collectives::parse_model(text, arguments.output), record);
  fmt::print("\nThe model is in {}; name it with WEFT_DISPATCH_MODEL or dispatch.model.\n",
             arguments.output);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  files->write_json(record, whole.system, wall.count());
}

}  // namespace weft::testbench
