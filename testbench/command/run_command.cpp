#include <fmt/core.h>

#include "access_recording.h"
#include "commands.h"
#include "launcher.h"
#include "program.h"
#include "report/report.h"
#include "results.h"
#include "runner.h"
#include "table.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"

namespace weft::testbench {
namespace {

/// Distributions get a table of their own, and each other group of figures a row.
void print_metrics(const Result& result, Table& figures) {
  Table distributions(1);
  distributions.add({"", "p50", "p99", "max"});
  bool has_distributions = false;
  for (const auto& [key, value] : result.metrics) {
    if (key.starts_with("trunk.types.") || key.starts_with("timeline.")) continue;  // Too many.
    const std::string group = key.substr(0, key.rfind('.'));
    if (!result.metrics.contains(group + ".p50")) {
      figures.add({key, with_commas(value)});
    } else if (key == group + ".p50") {
      distributions.add({group, with_commas(value), with_commas(result.metrics.at(group + ".p99")),
                         with_commas(result.metrics.at(group + ".max"))});
      has_distributions = true;
    }
  }
  figures.print("  ");
  if (!has_distributions) return;
  fmt::print("\n");
  distributions.print("  ");
}

void print(const Arguments& arguments, const Trial& trial, unsigned pes, const Result& result) {
  const bool simulated = result.clock == ClockKind::kSimulated;
  fmt::print("{} on {}: {} PE{}, {}seed {}\n", trial.workload, arguments.on, pes,
             pes == 1 ? "" : "s",
             simulated ? fmt::format("craft {}, ", to_string(trial.craft)) : "", arguments.seed);
  Table figures(1);
  if (result.outcome.has_payloads) {
    figures.add({"verified", result.outcome.verified ? "yes" : "NO"});
    figures.add({"digest", format_digest(result.outcome.digest)});
  } else {
    figures.add({"verified", "no payloads"});
  }
  for (const auto& [key, text] : result.outcome.labels) figures.add({key, text});
  figures.add({simulated ? "time_us (simulated)" : "time_us (wall)",
               fmt::format("{:.3f}", result.time_us)});
  figures.add({"wall_s", fmt::format("{:.3f}", result.wall_s)});
  for (const auto& [key, value] : result.outcome.figures) {
    figures.add({key, is_count(value) ? with_commas(static_cast<std::uint64_t>(value))
                                      : fmt::format("{:.3f}", value)});
  }
  print_metrics(result, figures);
}

Study as_study(const Arguments& arguments, const Runner& runner, const Trial& trial,
               const Result& result) {
  Row row{0, to_string(trial.craft), trial};
  row.take(std::make_shared<const Result>(result));
  return {.points = {{{}, trial.system, arguments.seed, runner.pes()}},
          .workloads = {trial.workload},
          .crafts = {row.craft},
          .rows = {row},
          .warnings = result.warnings};
}

}  // namespace

void run_command(const Arguments& arguments) {
  const std::optional<Rank> rank = launched_rank();
  const bool is_gpu_program = !arguments.program.empty() && arguments.on == "gpu";
  if (is_gpu_program && rank) return be_gpu_pe(arguments, *rank);
  std::optional<ResultFiles> files;
  if (!rank || rank->index == 0) files.emplace(arguments);

  const AccessRecording recording(arguments);
  Runner runner(recording.arguments());
  const Trial trial{arguments.workloads.front(), runner.system(),
                    arguments.craft.value_or(Craft::all())};
  check_recording(arguments, trial.system);
  if (!arguments.report.empty() && !runner.has_switch()) {
    throw InputError("--report shows what crosses a simulated switch; use --on rtl or systemc");
  }
  if (is_gpu_program) return run_on_gpu(arguments, runner, *files);
  runner.prepare(trial);
  if (runner.process_per_pe() && !rank) return runner.launch_pes();

  const Result result = runner.run(trial);
  if (!files) return;
  recording.keep();
  for (const std::string& text : result.warnings) warn(text);
  if (!arguments.recording.empty()) {
    warn_of_late_recording(arguments.recording, result.metrics.at("cycles"));
  }
  print(arguments, trial, runner.pes(), result);
  Record record;
  record.add("workload", trial.workload);
  record.add("craft", to_string(trial.craft));
  add_choices(record, arguments, runner.pes());
  add_result(record, result);
  files->write_json(record, trial.system, result.wall_s);
  if (!arguments.report.empty()) {
    files->write_report(report::to_html(arguments, as_study(arguments, runner, trial, result)));
  }
  if (result.outcome.is_wrong()) {
    throw RunError(
        fmt::format("{} gave a wrong result: {}", trial.workload, result.outcome.mismatch));
  }
  files->write_answer(result.outcome.answer);
}

}  // namespace weft::testbench
