#include <fmt/core.h>

#include "commands.h"
#include "csv.h"
#include "study_runner.h"

namespace weft::testbench {
namespace {

/// Of the rows that have ended.
std::string rows_as_csv(const Arguments& arguments, const Study& study) {
  std::vector<std::string> first_columns{"workload", "craft"};
  for (const Axis& axis : arguments.grid.axes) {
    if (axis.key != kSeedKey) first_columns.push_back("system." + axis.key);
  }
  first_columns.insert(first_columns.end(),
                       {"seed", "cycles", "speedup", "verified", "error", "limit.binds"});
  std::vector<Record> records;
  for (const Row& row : study.rows) {
    if (!row.result && row.error.empty()) continue;
    Record& record = records.emplace_back(study.to_record(row));
    add_choices(record, arguments, study.points[row.point].pes);
    add_version(record);
  }
  return to_csv(records, first_columns);
}

}  // namespace

void sweep_command(const Arguments& arguments) {
  StudyRunner runner(arguments, {"all"}, StudyRunner::Output::kRows);
  const StudyRunner::Show write = [&](const Study& study, const ResultFiles& files) {
    if (arguments.output.empty()) {
      fmt::print("{}", rows_as_csv(arguments, study));
    } else {
      files.write_output(rows_as_csv(arguments, study));
    }
  };
  const bool can_be_replaced = !arguments.output.empty() && !is_stream(arguments.output);
  runner.run(write, can_be_replaced ? write : nullptr);
}

}  // namespace weft::testbench
