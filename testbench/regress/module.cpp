#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <set>

#include "case.h"
#include "isolation.h"
#include "plan.h"
#include "shapes.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"
#include "weft/testbench/verify.h"

namespace weft::testbench {
namespace {

namespace fs = std::filesystem;
using WallClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kProgressPeriod(15);

/// Where cases leave Verilator's counts.
class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::temp_directory_path() / "weft-coverage-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw UnavailableError("cannot make " + path_);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] std::string of(std::size_t index) const {
    return fmt::format("{}/{}", path_, index);
  }

 private:
  std::string path_;
};

/// Two at a time: Verilator has a long serial phase before its compilers fill the machine.
void prepare_shapes(const RegressJob& job, const std::set<std::string>& shapes, unsigned jobs) {
  const std::vector<std::string> queue(shapes.begin(), shapes.end());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < queue.size(); index = next++) {
      prepare_shape(job, queue[index]);
    }
  };
  std::future<void> second =
      std::async(jobs > 1 ? std::launch::async : std::launch::deferred, work);
  work();
  second.get();
}

unsigned timeout_s(const RegressOptions& options) {
  constexpr std::uint64_t kAnyCaseS = 600;
  constexpr std::uint64_t kFewestPacketsPerSecond = 1000;
  return options.timeout_s.value_or(kAnyCaseS + (options.packets / kFewestPacketsPerSecond));
}

/// Adds what the process of the case at `index` left.
const CaseResult& record(Tally& tally, std::size_t index, const Ending& ending) {
  CaseResult& result = tally.results[index];
  if (ending.kind == Ending::Kind::kReturned) {
    tally.add(ending.text);
  } else {
    result.cause = ending.kind == Ending::Kind::kTimedOut ? "time-out" : "crash: " + ending.text;
    result.details = ending.text;
  }
  if (!result.cause.empty() && !ending.output.empty()) result.details += '\n' + ending.output;
  result.wall_s = ending.wall_s;
  return result;
}

/// Runs the cases that `share` lists.
Tally run_share(const RegressJob& job, const std::vector<Case>& cases,
                const std::vector<std::size_t>& share, unsigned jobs, bool shows_progress) {
  std::optional<ScratchFolder> scratch;
  if (job.options.counts_code()) scratch.emplace();
  Tally tally;
  std::size_t failed = 0;
  WallClock::time_point shown = WallClock::now();

  Tasks tasks;
  tasks.count = share.size();
  tasks.jobs = jobs;
  tasks.timeout_s = timeout_s(job.options);
  tasks.run = [&](std::size_t task) {
    const std::string folder = scratch ? scratch->of(task) : "";
    if (scratch) fs::create_directory(folder);
    return run_case(job, cases[share[task]], share[task], folder).encode();
  };
  tasks.ended = [&](std::size_t task, const Ending& ending) {
    if (scratch) fs::remove_all(scratch->of(task));
    const Case& what = cases[share[task]];
    const std::string& cause = record(tally, share[task], ending).cause;
    if (!cause.empty()) {
      ++failed;
      fmt::print(stderr, "weft: {} failed on {} with craft {} and seed {}: {}\n", what.test,
                 what.shape, to_string(what.craft), what.seed, cause);
    }
    if (shows_progress && WallClock::now() - shown >= kProgressPeriod) {
      shown = WallClock::now();
      fmt::print(stderr, "weft: {} of {} cases, {} failed\n", tally.results.size(), share.size(),
                 failed);
    }
    return failed == 0 || !job.options.fail_fast;
  };
  run_isolated(tasks);
  return tally;
}

std::map<std::string, std::uint64_t> all_bins(const RegressJob& job, const Tally& tally) {
  std::map<std::string, std::uint64_t> bins = tally.bins;
  for (const std::string& name : job.verify->bins()) {
    const bool needs_rtl = name.starts_with("stitch.") || name.starts_with("lane.");
    if (job.on_rtl || !needs_rtl) bins.try_emplace(name, 0);
  }
  return bins;
}

bool passed_on_every_named_shape(const std::vector<CaseResult>& results) {
  return std::ranges::all_of(named_shapes(), [&](const NamedShape& shape) {
    return std::ranges::any_of(results, [&](const CaseResult& result) {
      return result.cause.empty() && result.what.shape == shape.name;
    });
  });
}

RegressReport run(const RegressJob& job, Team* team) {
  const std::vector<Case> cases = plan(job);
  std::optional<CoverageRules> rules;
  if (job.options.counts_code()) rules.emplace(job.rtl_folder);

  const unsigned rank = team == nullptr ? 0 : team->rank();
  std::vector<std::size_t> share;
  std::set<std::string> shapes;
  for (std::size_t index = rank; index < cases.size();
       index += team == nullptr ? 1 : team->size()) {
    share.push_back(index);
    shapes.insert(cases[index].shape);
  }
  unsigned jobs = job.options.jobs;
  if (jobs == 0) jobs = usable_processors(team == nullptr ? 1 : team->size_on_this_host());
  prepare_shapes(job, shapes, jobs);

  const WallClock::time_point start = WallClock::now();
  Tally tally = run_share(job, cases, share, jobs, rank == 0);
  if (team != nullptr) {
    const std::vector<std::string> texts = team->gather(tally.encode());
    tally = {};
    for (const std::string& text : texts) tally.add(text);
  }

  RegressReport report;
  report.wall_s = std::chrono::duration<double>(WallClock::now() - start).count();
  report.planned = cases.size();
  for (auto& [index, result] : tally.results) {
    result.what = cases.at(index);
    report.results.push_back(std::move(result));
  }
  report.bins = all_bins(job, tally);
  if (rules) report.code = rules->apply(tally.points, passed_on_every_named_shape(report.results));
  return report;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const RegressModule weft_regress{shapes_of, plan, run};

}  // namespace weft::testbench
