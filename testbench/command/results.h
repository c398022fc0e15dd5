#pragma once
// The files that commands write (docs/results.md).
#include <optional>
#include <string>
#include <vector>

#include "arguments.h"
#include "output_file.h"
#include "record.h"
#include "runner.h"
#include "weft/system/keys.h"

namespace weft::testbench {

/// The result files of a command. Writing one that was not asked for does nothing.
class ResultFiles {
 public:
  /// Throws InputError if one cannot be written, or would replace another file of the command.
  explicit ResultFiles(const Arguments& arguments);

  /// Writes `record` between the keys that every result file has.
  void write_json(const Record& record, const System& system, double wall_s) const;

  void write_answer(const std::vector<double>& answer) const;
  void write_output(const std::string& text) const;
  void write_report(const std::string& text) const;
  void write_junit(const std::string& text) const;
  void write_coverage(const std::string& text) const;

 private:
  std::uint64_t seed_;
  std::optional<OutputFile> json_;
  std::optional<OutputFile> output_;
  std::optional<OutputFile> report_;
  std::optional<OutputFile> junit_;
  std::optional<OutputFile> coverage_;
};

/// Throws InputError unless a run on `system` can make the waves and trace that are asked for.
void check_recording(const Arguments& arguments, const System& system);

/// Says on standard error if the recording was to start after a run of `cycles` had ended.
void warn_of_late_recording(const Recording& recording, std::uint64_t cycles);

/// Adds `format` and `commit`.
void add_version(Record& record);

/// Adds every key of `system`, under "system".
void add_system(Record& record, const System& system);
void add_setting(Record& record, const Setting& setting);

/// Adds the choices that all runs of a command share.
void add_choices(Record& record, const Arguments& arguments, unsigned pes);

/// Adds what one run found.
void add_result(Record& record, const Result& result);

/// Whether a workload's figure is best shown as an integer.
bool is_count(double figure);

std::string format_digest(std::uint64_t digest);

}  // namespace weft::testbench
