#include "results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "version.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"

namespace weft::testbench {
namespace {

constexpr std::uint64_t kFormat = 1;

void check_distinct(const char* flag, const std::string& path, const char* other_flag,
                    const std::string& other) {
  if (!same_file(path, other)) return;
  throw InputError(
      fmt::format("{} and {} both name {}; choose another file", flag, other_flag, path));
}

/// Each file that a command writes or reads, by its flag.
using NamedFiles = std::vector<std::pair<const char*, std::string>>;

NamedFiles files_of(const Arguments& arguments) {
  return {{"--json", arguments.json},
          {"--output", arguments.output},
          {"--report", arguments.report},
          {"--journal", arguments.grid.journal},
          {"--junit", arguments.regress.junit},
          {"--coverage", arguments.regress.coverage},
          {"--trace", arguments.recording.trace_path},
          {"--record", arguments.recording.accesses_path},
          {"--input", arguments.input},
          {"--liberty", arguments.liberty},
          {"--system", arguments.system},
          {"--port", arguments.board.port},
          {"the program", arguments.program.empty() ? "" : arguments.program.front()}};
}

}  // namespace

ResultFiles::ResultFiles(const Arguments& arguments) : seed_(arguments.seed) {
  const NamedFiles files = files_of(arguments);
  for (auto file = files.begin(); file != files.end(); ++file) {
    for (auto later = file + 1; later != files.end(); ++later) {
      check_distinct(file->first, file->second, later->first, later->second);
    }
  }
  if (!arguments.json.empty()) json_.emplace("--json", arguments.json);
  if (!arguments.output.empty()) output_.emplace("--output", arguments.output);
  if (!arguments.report.empty()) report_.emplace("--report", arguments.report);
  const RegressOptions& regress = arguments.regress;
  if (!regress.junit.empty()) junit_.emplace("--junit", regress.junit);
  if (!regress.coverage.empty()) coverage_.emplace("--coverage", regress.coverage);
}

void ResultFiles::write_json(const Record& record, const System& system, double wall_s) const {
  if (!json_) return;
  Record whole;
  add_version(whole);
  whole.add("seed", seed_);
  whole.add("wall_s", wall_s);
  for (const auto& [key, value] : record.fields()) whole.add(key, value);
  add_system(whole, system);
  json_->write(whole.to_json());
}

void ResultFiles::write_answer(const std::vector<double>& answer) const {
  if (!output_) return;
  std::string text;
  // The sign of a NaN depends on the processor that made it.
  for (const double value : answer)
    text += std::isnan(value) ? "nan\n" : fmt::format("{}\n", value);
  output_->write(text);
}

void ResultFiles::write_output(const std::string& text) const {
  if (output_) output_->write(text);
}

void ResultFiles::write_report(const std::string& text) const {
  if (report_) report_->write(text);
}

void ResultFiles::write_junit(const std::string& text) const {
  if (junit_) junit_->write(text);
}

void ResultFiles::write_coverage(const std::string& text) const {
  if (coverage_) coverage_->write(text);
}

void check_recording(const Arguments& arguments, const System& system) {
  const Recording& recording = arguments.recording;
  if (recording.empty()) {
    if (recording.first_cycle == Recording{}.first_cycle &&
        recording.last_cycle == Recording{}.last_cycle)
      return;
    throw InputError("--cycles says what --waves and --trace record; add one of them");
  }
  if (!recording.waves_prefix.empty()) {
    if (arguments.on != "rtl") throw InputError("--waves: only the RTL has signals; use --on rtl");
    for (unsigned cluster = 0; cluster < system.clusters; ++cluster) {
      const std::string path = fmt::format("{}.{}.fst", recording.waves_prefix, cluster);
      for (const auto& [flag, other] : files_of(arguments)) {
        check_distinct("--waves", path, flag, other);
      }
      const OutputFile can_be_written("--waves", path);
    }
  }
  if (recording.trace_path.empty()) return;
  if (arguments.on != "rtl" && arguments.on != "systemc") {
    throw InputError("--trace shows the packets of a simulated switch; use --on rtl or systemc");
  }
  const OutputFile can_be_written("--trace", recording.trace_path);
}

void warn_of_late_recording(const Recording& recording, std::uint64_t cycles) {
  if (recording.first_cycle <= static_cast<std::int64_t>(cycles)) return;
  warn(fmt::format("--cycles starts at {}, but the run took only {} cycles", recording.first_cycle,
                   cycles));
}

void add_version(Record& record) {
  record.add("format", kFormat);
  record.add("commit", std::string(kCommit));
}

void add_system(Record& record, const System& system) {
  for (const Setting& setting : settings_of(system)) add_setting(record, setting);
}

void add_setting(Record& record, const Setting& setting) {
  std::visit([&](const auto& value) { record.add("system." + setting.key, value); }, setting.value);
}

void add_choices(Record& record, const Arguments& arguments, unsigned pes) {
  record.add("on", arguments.on);
  record.add("pes", std::uint64_t{pes});
  if (arguments.program.empty()) {
    record.add("size", std::string(to_string(arguments.size)));
  } else {
    record.add("arguments", std::vector(arguments.program.begin() + 1, arguments.program.end()));
  }
  if (!arguments.input.empty()) record.add("input", arguments.input);
  if (arguments.load) {
    record.add("load.outstanding", arguments.load->outstanding);
    record.add("load.interval_cycles", arguments.load->interval_cycles);
    record.add("load.walkers", arguments.load->walkers);
  }
}

void add_result(Record& record, const Result& result) {
  if (result.outcome.has_payloads) {
    record.add("verified", result.outcome.verified);
    record.add("digest", format_digest(result.outcome.digest));
  } else {
    record.add("verified", nullptr);
    record.add("digest", nullptr);
  }
  for (const auto& [key, text] : result.outcome.labels) record.add(key, text);
  record.add("clock", std::string(result.clock == ClockKind::kSimulated ? "simulated" : "wall"));
  record.add("time_us", result.time_us);
  for (const auto& [key, value] : result.outcome.figures) {
    record.add(key, is_count(value) ? Record::Value(static_cast<std::uint64_t>(value)) : value);
  }
  for (const auto& [key, value] : result.metrics) record.add(key, value);
  for (const auto& [key, values] : result.series) record.add(key, values);
}

bool is_count(double figure) {
  return figure >= 0 && figure < 0x1p53 && figure == std::floor(figure);
}

std::string format_digest(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

}  // namespace weft::testbench
