#include "study_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>

#include "fingerprint.h"
#include "flags.h"
#include "launcher.h"
#include "report/report.h"
#include "spread.h"
#include "study_warnings.h"
#include "synthesis.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

using WallClock = std::chrono::steady_clock;

/// Up to this many runs, each is kept as it ends. A launcher may leave no time for it later.
constexpr std::size_t kMostKeptAtOnce = 1000;

/// Beside the first file of results. Empty if there is none.
std::string usual_journal(const Arguments& arguments, StudyRunner::Output output) {
  const std::string rows = output == StudyRunner::Output::kRows ? arguments.output : "";
  for (const std::string& path : {rows, arguments.json, arguments.report}) {
    if (!path.empty() && !is_stream(path)) return path + ".journal";
  }
  return "";
}

Overrides without_seed(Overrides point) {
  std::erase_if(point, [](const auto& setting) { return setting.first == kSeedKey; });
  return point;
}

Trial trial_for(const std::string& workload, const std::string& craft, const System& system) {
  Trial trial{workload, system, craft == kIdeal ? Craft{} : parse_craft(craft)};
  if (craft == kIdeal) trial.system.trunk.bytes_per_second = system.local.bytes_per_second;
  return trial;
}

/// Adds the point to what `check` refuses.
void check_at(const Overrides& point, const std::function<void()>& check) {
  try {
    check();
  } catch (const InputError& error) {
    if (point.empty() || !std::string_view(error.what()).starts_with("--")) throw;
    std::vector<std::string> values;
    values.reserve(point.size());
    for (const auto& [key, value] : point) values.push_back(in_quotes(key + '=' += value));
    throw InputError(fmt::format("{} (at {})", error.what(), join(values)));
  }
}

std::string describe_end(const Ending& ending) {
  if (ending.kind == Ending::Kind::kTimedOut) return "a time-out: " + ending.text;
  const bool was_killed = ending.text == strsignal(SIGKILL);
  return "a crash: " + ending.text + (was_killed ? "; if memory ran out, lower --jobs" : "");
}

}  // namespace

StudyRunner::StudyRunner(const Arguments& arguments, const std::vector<std::string>& usual_crafts,
                         Output output)
    : arguments_(arguments),
      keeps_journal_(!arguments.grid.journal.empty()),
      output_(output),
      writes_answer_(output == Output::kAnswer && !arguments.output.empty()) {
  if (!arguments.liberty.empty() && !arguments.area) throw InputError("--liberty needs --area");
  GridOptions& grid = arguments_.grid;
  if (!keeps_journal_) grid.journal = usual_journal(arguments, output);
  if (launched_rank().value_or(Rank{}).index == 0) files_.emplace(arguments_);
  if (!writes_answer_) arguments_.output.clear();

  study_.workloads = arguments.workloads;
  study_.crafts = {kBaseline};
  for (const std::string& craft : grid.crafts.empty() ? usual_crafts : grid.crafts) {
    if (craft != kBaseline) study_.crafts.push_back(craft);
  }
  plan(grid.points(study_.workloads.size() * study_.crafts.size()));
  find_runs();
  if (!files_) return;
  for (const std::string& craft : grid.crafts) {
    if (craft != kIdeal) warn_of_idle_mechanisms(parse_craft(craft));
  }
}

void StudyRunner::plan(const std::vector<Overrides>& points) {
  check_at(points.front(), [&] { runner_.emplace(arguments_, without_seed(points.front())); });
  for (const Overrides& point : points) {
    check_at(point, [&] {
      move_to(point);
      for (const std::string& workload : study_.workloads) {
        for (const std::string& craft : study_.crafts) {
          study_.rows.push_back(
              {study_.points.size(), craft, trial_for(workload, craft, runner_->system())});
          runner_->check(study_.rows.back().trial);
        }
      }
    });
    study_.points.push_back({point, runner_->system(), arguments_.seed, runner_->pes()});
  }
}

void StudyRunner::move_to(const Overrides& point) {
  for (const auto& [key, value] : point) {
    if (key == kSeedKey) arguments_.seed = read_number(value, 0, UINT64_MAX);
  }
  runner_->vary(without_seed(point));
}

void StudyRunner::find_runs() {
  const std::optional<Fingerprint> shared = fingerprint_of(arguments_, runner_->input_files());
  Fingerprint all;
  std::map<std::string, std::size_t> known;
  for (std::size_t index = 0; index < study_.rows.size(); ++index) {
    const Row& row = study_.rows[index];
    const Point& point = study_.points[row.point];
    Fingerprint print = shared.value_or(Fingerprint{});
    print.add(row.trial.workload);
    print.add(fmt::format("{} {} {}", to_string(row.trial.craft), point.seed, point.pes));
    print.add(row.trial.system);
    all.add(print.text());
    const auto [place, is_new] = known.try_emplace(print.text(), runs_.size());
    if (is_new) {
      const bool is_answer = row.craft == kBaseline && runner_->has_answer(row.trial.workload);
      runs_.push_back({print.text(), {}, writes_answer_ && is_answer});
    }
    runs_[place->second].rows.push_back(index);
  }
  fingerprint_ = all.text();

  if (!files_) return;
  std::set<std::string> wanted;
  for (const Run& run : runs_) {
    if (!run.keeps_answer) wanted.insert(run.fingerprint);
  }
  const std::string& named = arguments_.grid.journal;
  if (!shared) {
    if (keeps_journal_) throw InputError("--journal needs an --input that is a file, not a pipe");
  } else if (!named.empty()) {
    const OutputFile can_be_written("--journal", named);
    journal_.emplace(named, wanted);
  } else if (const std::optional<std::string> cache = user_cache_folder()) {
    journal_.emplace(fmt::format("{}/journals/{}", *cache, fingerprint_), wanted);
  }
}

/// Returns the runs that are left to make.
std::vector<std::size_t> StudyRunner::take_from_journal() {
  std::vector<std::size_t> left;
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    const Run& run = runs_[index];
    std::optional<Result> result;
    if (journal_) result = journal_->take(run.fingerprint);
    if (result) {
      take(run, std::move(*result));
    } else {
      left.push_back(index);
    }
  }
  if (left.size() < runs_.size()) {
    fmt::print(stderr, "weft: {} of {} runs are in {}\n", runs_.size() - left.size(), runs_.size(),
               journal_->path().string());
  }
  return left;
}

void StudyRunner::prepare(const Run& run) {
  const Row& row = study_.rows[run.rows.front()];
  move_to(study_.points[row.point].overrides);
  runner_->prepare(row.trial);
}

void StudyRunner::run_all(const Show& keep) {
  Work work;
  work.fingerprint = fingerprint_;
  work.jobs = arguments_.grid.jobs;
  work.timeout_s = arguments_.grid.timeout_s;
  work.run = [&](std::size_t run) { return run_in_worker(runs_[run]); };
  work.tasks = take_from_journal();
  // Other shapes are built by the first worker that needs them, while the rest go on.
  if (!work.tasks.empty()) prepare(runs_[work.tasks.front()]);
  if (files_) add_warnings(warnings_of_plan(arguments_, *runner_));
  if (journal_ && !work.tasks.empty()) {
    fmt::print(stderr, "weft: finished runs go to {}; if interrupted, repeat the command\n",
               journal_->path().string());
  }

  std::size_t ended = runs_.size() - work.tasks.size();
  bool has_news = ended != 0;
  work.ended = [&](std::size_t run, const Ending& ending, unsigned rank) {
    take(runs_[run], ending);
    const Row& row = study_.rows[runs_[run].rows.front()];
    has_news = has_news || row.result;
    fmt::print(stderr, "[{}/{}] {}: {}{:.1f} s{}\n", ++ended, runs_.size(), study_.name_of(row),
               row.error.empty() ? "" : "FAILED after ", ending.wall_s,
               rank == 0 ? "" : fmt::format(" on rank {}", rank));
  };
  WallClock::time_point next_keeping;
  work.meanwhile = [&] {
    const WallClock::time_point start = WallClock::now();
    if (!keep || !has_news || (ended > kMostKeptAtOnce && start < next_keeping)) return;
    has_news = false;
    compare_rows();
    keep(study_, *files_);
    next_keeping = start + (20 * (WallClock::now() - start));  // At most 5% of a processor.
  };
  spread(work);
}

// A worker returns an exit status as a digit, and then the error or else the result's line and the
// bytes of its answer.
std::string StudyRunner::run_in_worker(const Run& run) {
  const Row& row = study_.rows[run.rows.front()];
  Trial trial = row.trial;
  trial.is_quiet = output_ == Output::kRows || run.rows.front() != 0;
  const auto failure = [](ExitStatus status, std::string_view cause) {
    return fmt::format("{}{}", static_cast<int>(status), cause);
  };
  try {
    prepare(run);
    const Result result = runner_->run(trial);
    const std::vector<double>& answer = result.outcome.answer;
    std::string text = fmt::format("0{}\n", encode(result));
    if (run.keeps_answer) {
      text.append(reinterpret_cast<const char*>(answer.data()), answer.size() * sizeof(double));
    }
    return text;
  } catch (const Error& error) {
    return failure(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return failure(ExitStatus::kUnavailable, "out of memory; lower --jobs or --size");
  } catch (const std::exception& error) {
    return failure(ExitStatus::kRunFailed, error.what());
  }
}

void StudyRunner::take(const Run& run, const Ending& ending) {
  const bool has_returned = ending.kind == Ending::Kind::kReturned;
  const std::string_view text = ending.text;
  if (!has_returned || !text.starts_with('0')) {
    for (const std::size_t index : run.rows) {
      Row& row = study_.rows[index];
      row.error = has_returned ? std::string(text.substr(1)) : describe_end(ending);
      if (has_returned) row.status = static_cast<ExitStatus>(text.front() - '0');
    }
    return;
  }
  const std::size_t line_end = text.find('\n');
  Result result = decode(text.substr(1, line_end - 1)).value();
  if (journal_ && result.outcome.verified) journal_->add(run.fingerprint, result);
  const std::string_view bytes = text.substr(line_end + 1);
  result.outcome.answer.resize(bytes.size() / sizeof(double));
  bytes.copy(reinterpret_cast<char*>(result.outcome.answer.data()), bytes.size());
  take(run, std::move(result));
}

void StudyRunner::take(const Run& run, Result result) {
  wall_s_ += result.wall_s;
  add_warnings(result.warnings);
  const auto shared = std::make_shared<const Result>(std::move(result));
  for (const std::size_t index : run.rows) study_.rows[index].take(shared);
}

void StudyRunner::compare_rows() {
  study_.compare_with_baselines(arguments_.program.empty());
  study_.compare_with_first_point();
}

void StudyRunner::add_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& text : warnings) {
    if (std::ranges::count(study_.warnings, text) == 0) warn(study_.warnings.emplace_back(text));
  }
}

void StudyRunner::find_costs() {
  std::vector<SynthJob> jobs;
  for (std::size_t point = 0; point < study_.points.size(); ++point) {
    for (const Row& row : study_.group(point, 0)) {
      jobs.push_back({row.trial.system, row.trial.craft, Target::kCells, arguments_.liberty});
    }
  }
  const std::vector<Synthesis> found = synthesize(jobs, arguments_.grid.jobs);
  study_.library = found.front().library;
  const std::size_t crafts = study_.crafts.size();
  for (std::size_t index = 0; index < study_.rows.size(); ++index) {
    Row& row = study_.rows[index];
    const Synthesis& its = found[(row.point * crafts) + (index % crafts)];
    row.cost = {its.area_um2, memory_area_um2(its), period_ns(its)};
  }
}

void StudyRunner::run(const Show& show, const Show& keep) {
  if (arguments_.area && files_) find_costs();
  const auto show_rows = [&] {
    compare_rows();
    show(study_, *files_);
    std::fflush(stdout);
  };
  try {
    run_all(keep);
  } catch (const Interrupted&) {
    const auto finished =
        std::ranges::count_if(study_.rows, [](const Row& row) { return row.result != nullptr; });
    if (finished == 0) throw;
    show_rows();
    fmt::print(stderr, "weft: interrupted after {} of {} rows{}\n", finished, study_.rows.size(),
               journal_ ? "; the same command goes on from " + journal_->path().string() : "");
    throw;
  }
  if (!files_) return;
  show_rows();
  add_warnings(warnings_of_results(study_));
  finish();
}

void StudyRunner::finish() {
  const Point& first = study_.points.front();
  Record record;
  add_choices(record, arguments_, first.pes);
  study_.add_to(record);
  files_->write_json(record, first.system, wall_s_);
  if (!arguments_.report.empty()) files_->write_report(report::to_html(arguments_, study_));

  std::vector<std::string> failures;
  ExitStatus status = ExitStatus::kRunFailed;
  for (const Row& row : study_.rows) {
    if (row.error.empty()) continue;
    if (failures.empty()) status = row.status;
    failures.push_back(study_.name_of(row) + ": " + row.error);
  }
  if (!failures.empty()) {
    failures.push_back(fmt::format("{} of {} rows failed", failures.size(), study_.rows.size()));
    throw Error(status, join(failures, "\nweft: "));
  }
  for (const Run& run : runs_) {
    if (run.keeps_answer) files_->write_answer(study_.rows[run.rows[0]].result->outcome.answer);
  }
  if (journal_ && !keeps_journal_) journal_->remove();
}

}  // namespace weft::testbench
