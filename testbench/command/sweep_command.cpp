#include <fmt/core.h>

#include <tuple>

#include "commands.h"
#include "csv.h"
#include "study_runner.h"

namespace weft::testbench {
namespace {

std::vector<std::string> first_columns(const std::vector<Axis>& axes) {
  std::vector<std::string> columns{"workload", "craft"};
  for (const Axis& axis : axes) {
    if (axis.key != kSeedKey) columns.push_back("system." + axis.key);
  }
  columns.insert(columns.end(), {"seed", "cycles", "speedup", "verified", "error", "limit.binds"});
  if (!axes.empty()) columns.emplace_back("speedup_over_first");
  return columns;
}

/// The rows that have ended. It is asked for after each, so it formats only what has changed.
class SweepCsv {
 public:
  explicit SweepCsv(const Arguments& arguments)
      : arguments_(arguments), table_(first_columns(arguments.grid.axes)) {}

  std::string text(const Study& study) {
    shown_.resize(study.rows.size());
    for (std::size_t index = 0; index < shown_.size(); ++index) {
      const Row& row = study.rows[index];
      const Progress now{row.result != nullptr, row.speedup.has_value(),
                         row.speedup_over_first.has_value(), !row.error.empty()};
      if (now == shown_[index]) continue;
      shown_[index] = now;
      Record record = study.to_record(row);
      add_choices(record, arguments_, study.points[row.point].pes);
      add_version(record);
      table_.set(index, record);
    }
    return table_.text();
  }

 private:
  /// Whether a row has its result, each of its speed-ups, and an error.
  using Progress = std::tuple<bool, bool, bool, bool>;

  const Arguments& arguments_;
  CsvTable table_;
  std::vector<Progress> shown_;
};

}  // namespace

void sweep_command(const Arguments& arguments) {
  StudyRunner runner(arguments, {"all"}, StudyRunner::Output::kRows);
  SweepCsv csv(arguments);
  const StudyRunner::Show write = [&](const Study& study, const ResultFiles& files) {
    if (arguments.output.empty()) {
      fmt::print("{}", csv.text(study));
    } else {
      files.write_output(csv.text(study));
    }
  };
  const bool can_be_replaced = !arguments.output.empty() && !is_stream(arguments.output);
  runner.run(write, can_be_replaced ? write : nullptr);
}

}  // namespace weft::testbench
