#pragma once
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "isolation.h"
#include "journal.h"
#include "results.h"
#include "runner.h"
#include "study.h"

namespace weft::testbench {

/// Runs the rows of `weft compare` or `weft sweep`: in parallel, equal rows once, and none that the
/// journal has. Under a launcher every rank makes one.
class StudyRunner {
 public:
  /// What --output holds. Rows go to standard output without it, so a program's own is hidden.
  enum class Output : std::uint8_t { kAnswer, kRows };

  /// Checks every row and file, and runs and writes nothing. The baseline and `usual_crafts` are
  /// the rows, unless --craft was given.
  StudyRunner(const Arguments& arguments, const std::vector<std::string>& usual_crafts,
              Output output);

  /// Takes the study as far as it has come. Only rank 0's is called.
  using Show = std::function<void(const Study& study, const ResultFiles& files)>;

  /// Calls `keep`, if there is one, soon after a row has ended, and `show` once at the end, even if
  /// that is early. Then writes the other files, and throws if a row failed.
  void run(const Show& show, const Show& keep = {});

 private:
  /// The rows that come to the same result.
  struct Run {
    std::string fingerprint;
    std::vector<std::size_t> rows;
    bool keeps_answer = false;
  };

  void plan(const std::vector<Overrides>& points);
  void move_to(const Overrides& point);
  void find_runs();
  [[nodiscard]] std::vector<std::size_t> take_from_journal();
  void prepare(const Run& run);
  void run_all(const Show& keep);
  [[nodiscard]] std::string run_in_worker(const Run& run);
  void take(const Run& run, const Ending& ending);
  void take(const Run& run, Result result);
  void compare_rows();
  void add_warnings(const std::vector<std::string>& warnings);
  void find_costs();
  void finish();

  Arguments arguments_;  ///< Its seed is that of the point where `runner_` stands.
  bool keeps_journal_;
  Output output_;
  bool writes_answer_;
  std::optional<ResultFiles> files_;  ///< Only in rank 0, like the journal.
  std::optional<Runner> runner_;
  std::optional<Journal> journal_;
  Study study_;
  std::vector<Run> runs_;
  std::string fingerprint_;  ///< Of all runs.
  double wall_s_ = 0;
};

}  // namespace weft::testbench
