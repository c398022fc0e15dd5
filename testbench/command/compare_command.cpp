#include <fmt/core.h>

#include "commands.h"
#include "study_runner.h"
#include "table.h"

namespace weft::testbench {
namespace {

std::string times(const std::optional<double>& speedup) {
  return speedup ? fmt::format("{:.2f}x", *speedup) : "-";
}

std::vector<std::string> cells_of(const Row& row) {
  if (!row.result) return {row.trial.workload, row.craft, row.error.empty() ? "-" : "FAILED"};
  const auto count = [&](const char* key) { return with_commas(row.result->metric(key)); };
  const std::uint64_t sent_bytes = row.result->metric("trunk.flits") * row.trial.system.flit_bytes;
  const std::uint64_t useful_bytes = row.result->metric("trunk.useful_bytes");
  return {row.trial.workload,
          row.craft,
          count("cycles"),
          times(row.speedup),
          count("trunk.flits"),
          sent_bytes == 0 ? "-"
                          : fmt::format("{}%", (100 * useful_bytes + sent_bytes / 2) / sent_bytes),
          count("trunk.stitched"),
          count("trunk.pooled"),
          count("trunk.trimmed"),
          count("trunk.urgent"),
          row.error.empty() ? "yes" : "NO"};
}

void print_rows(const Study& study) {
  Table table(2);
  table.add({"workload", "craft", "cycles", "speedup", "trunk flits", "useful", "stitched",
             "pooled", "trimmed", "urgent", "verified"});
  for (const Row& row : study.rows) {
    if (row.craft == kBaseline && &row != study.rows.data()) table.add({});
    table.add(cells_of(row));
  }
  table.print();
}

void print_means(const Study& study) {
  const std::vector<Mean> means = study.means();
  if (study.workloads.size() < 2 || means.size() < 2) return;
  const bool has_gap = means.front().gap_closed.has_value();
  Table table(1);
  table.add({"craft", "geometric mean", "worst", "best", has_gap ? "gap closed" : ""});
  for (const Mean& mean : means) {
    if (mean.craft == kBaseline) continue;
    table.add({mean.craft, times(mean.speedup), times(mean.worst), times(mean.best),
               has_gap ? percent(*mean.gap_closed) : ""});
  }
  fmt::print("\n");
  table.print();
}

void print_costs(const Study& study) {
  if (!study.rows.front().cost) return;
  Table table(1);
  table.add({"craft", "logic um2", "SRAM um2", "period ns"});
  for (const Row& row : study.group(0, 0)) {
    table.add({row.craft, rounded(row.cost->area_um2), rounded(row.cost->memory_area_um2),
               fmt::format("{:.2f}", row.cost->period_ns)});
  }
  fmt::print("\nSynthesis estimates for one switch, in {}:\n", study.library);
  table.print();
}

}  // namespace

void compare_command(const Arguments& arguments) {
  // Pooling waits for a partner to stitch, so it has no row without stitching.
  StudyRunner runner(arguments,
                     {"stitch", "stitch,pool", "trim", "sequence", "all", "pack", "best", kIdeal},
                     StudyRunner::Output::kAnswer);
  runner.run([](const Study& study, const ResultFiles& /*files*/) {
    print_rows(study);
    print_means(study);
    print_costs(study);
  });
}

}  // namespace weft::testbench
