#include "regress_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <limits>
#include <map>
#include <sstream>

#include "installation.h"
#include "launcher.h"
#include "table.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

constexpr std::size_t kMostListed = 20;
constexpr std::int64_t kCyclesBeforeFailure = 2000;

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,/:").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::vector<std::string> unhit_bins(const RegressReport& report) {
  std::vector<std::string> names;
  for (const auto& [name, count] : report.bins) {
    if (count == 0) names.push_back(name);
  }
  return names;
}

struct Totals {
  std::uint64_t cases = 0;
  std::uint64_t failed = 0;
  std::uint64_t packets = 0;
  std::uint64_t cycles = 0;

  void add(const CaseResult& result) {
    ++cases;
    failed += result.cause.empty() ? 0 : 1;
    packets += result.packets;
    cycles += result.cycles;
  }

  [[nodiscard]] std::vector<std::string> row(const std::string& name) const {
    return {name, with_commas(cases), with_commas(failed), with_commas(packets),
            with_commas(cycles)};
  }
};

void print_tests(const RegressReport& report) {
  std::vector<std::string> tests;
  std::map<std::string, Totals> by_test;
  Totals all;
  for (const CaseResult& result : report.results) {
    if (!by_test.contains(result.what.test)) tests.push_back(result.what.test);
    by_test[result.what.test].add(result);
    all.add(result);
  }
  Table table(1);
  table.add({"test", "cases", "failed", "packets", "cycles"});
  for (const std::string& test : tests) table.add(by_test[test].row(test));
  table.add(all.row("total"));
  table.print("  ");
}

void print_list(std::string_view title, const std::vector<std::string>& entries) {
  if (entries.empty()) return;
  fmt::print("\n{}:\n", title);
  for (std::size_t i = 0; i < std::min(entries.size(), kMostListed); ++i) {
    fmt::print("  {}\n", entries[i]);
  }
  if (entries.size() > kMostListed) {
    fmt::print("  and {} more, which --json lists\n", entries.size() - kMostListed);
  }
}

void print_coverage(const RegressReport& report) {
  const std::vector<std::string> unhit = unhit_bins(report);
  Table table(1);
  table.add({"coverage", "hit", "of", ""});
  const auto add = [&table](const char* name, CodeCoverage::Share share) {
    // Rounded down, so that only all of them are 100%.
    const std::uint64_t tenths = share.total == 0 ? 0 : 1000 * share.hit / share.total;
    table.add({name, with_commas(share.hit), with_commas(share.total),
               fmt::format("{}.{}%", tenths / 10, tenths % 10)});
  };
  add("functional bins", {report.bins.size() - unhit.size(), report.bins.size()});
  if (report.code) {
    add("lines", report.code->lines);
    add("branches", report.code->branches);
  }
  fmt::print("\n");
  table.print("  ");
  if (!report.code) return;
  fmt::print("  {} points are excluded\n", report.code->excluded);
  print_list("Not covered", report.code->uncovered);
  print_list("Bins not hit", unhit);
}

void print_failures(const Arguments& arguments, const RegressReport& report) {
  for (const FailureGroup& group : group_failures(report)) {
    const CaseResult& first = *group.cases.front();
    fmt::print("\nFAILED {} case{}: {}\n", group.cases.size(), group.cases.size() == 1 ? "" : "s",
               group.cause);
    if (first.cycle) fmt::print("  in cycle {}:\n", *first.cycle);
    std::istringstream details(first.details);
    for (std::string line; std::getline(details, line);) fmt::print("    {}\n", line);
    fmt::print("  replay: {}\n", replay_command(arguments, first.what));
    const Recording& made = arguments.recording;
    if (made.empty()) fmt::print("  to see it, add: {}\n", recording_flags(arguments, first));
    if (!made.waves_prefix.empty()) {
      fmt::print("  waves: {}.N.fst for switch N, for GTKWave or Surfer\n", made.waves_prefix);
    }
    if (!made.trace_path.empty()) fmt::print("  trace: {}\n", made.trace_path);
  }
}

Record to_record(const Arguments& arguments, const CaseResult& result) {
  Record record;
  record.add("test", result.what.test);
  record.add("shape", result.what.shape);
  record.add("craft", to_string(result.what.craft));
  record.add("seed", result.what.seed);
  record.add("passed", result.cause.empty());
  record.add("packets", result.packets);
  record.add("cycles", result.cycles);
  record.add("wall_s", result.wall_s);
  if (result.cause.empty()) return record;
  record.add("cause", result.cause);
  record.add("details", result.details);
  if (result.cycle)
    record.add("cycle", static_cast<std::uint64_t>(std::max<std::int64_t>(*result.cycle, 0)));
  record.add("replay", replay_command(arguments, result.what));
  return record;
}

void add_coverage(Record& record, const RegressReport& report) {
  const std::vector<std::string> unhit = unhit_bins(report);
  std::vector<Record> counts;
  for (const auto& [name, count] : report.bins) {
    counts.emplace_back().add("name", name);
    counts.back().add("count", count);
  }
  record.add("bins.hit", report.bins.size() - unhit.size());
  record.add("bins.total", report.bins.size());
  record.add("bins.unhit", unhit);
  record.add("bins.counts", counts);
  if (!report.code) return;
  record.add("coverage.lines.hit", report.code->lines.hit);
  record.add("coverage.lines.total", report.code->lines.total);
  record.add("coverage.branches.hit", report.code->branches.hit);
  record.add("coverage.branches.total", report.code->branches.total);
  record.add("coverage.excluded", report.code->excluded);
  record.add("coverage.uncovered", report.code->uncovered);
}

}  // namespace

std::vector<FailureGroup> group_failures(const RegressReport& report) {
  std::vector<FailureGroup> groups;
  for (const CaseResult& result : report.results) {
    if (result.cause.empty()) continue;
    const auto group = std::ranges::find(groups, result.cause, &FailureGroup::cause);
    (group == groups.end() ? groups.emplace_back(result.cause) : *group).cases.push_back(&result);
  }
  for (FailureGroup& group : groups) {
    std::ranges::sort(group.cases, {}, [](const CaseResult* result) {
      return std::pair(result->cycle.value_or(std::numeric_limits<std::int64_t>::max()), result);
    });
  }
  std::ranges::sort(groups, [](const FailureGroup& a, const FailureGroup& b) {
    return a.cases.size() != b.cases.size() ? a.cases.size() > b.cases.size() : a.cause < b.cause;
  });
  return groups;
}

std::string replay_command(const Arguments& arguments, const Case& what) {
  const RegressOptions& options = arguments.regress;
  std::string command;
  if (const auto folder = edited_rtl_folder()) {
    command = fmt::format("WEFT_RTL_DIR={} ", shell_word(*folder));
  }
  command += shell_word(own_path()) + " regress";
  const auto add = [&command](const char* flag, const std::string& value) {
    command += fmt::format(" {} {}", flag, shell_word(value));
  };
  if (arguments.on != "rtl") add("--on", arguments.on);
  add("--test", what.test);
  if (what.shape != kOwnShape) add("--shape", what.shape);
  if (!arguments.system.empty()) {
    const bool is_preset = std::ranges::count(preset_names(), lower(arguments.system)) > 0;
    add("--system",
        is_preset ? arguments.system : std::filesystem::absolute(arguments.system).string());
  }
  for (const std::string& setting : arguments.settings) add("--set", setting);
  add("--craft", to_string(what.craft));
  add("--seed", std::to_string(what.seed));
  if (options.packets != 0) add("--packets", std::to_string(options.packets));
  if (options.timeout_s) add("--timeout", std::to_string(*options.timeout_s));
  // A switch that counts is another build, whose random initial state may differ.
  if (options.counts_code()) add("--coverage", "/dev/null");
  return command;
}

std::string recording_flags(const Arguments& arguments, const CaseResult& result) {
  std::string flags = arguments.on == "rtl" ? "--waves failure " : "";
  flags += "--trace failure.json";
  if (!result.cycle) return flags;
  // Waves that start before cycle 0 are shifted, so they do only for a failure in the boot.
  std::int64_t first = *result.cycle - kCyclesBeforeFailure;
  if (*result.cycle >= 0) first = std::max<std::int64_t>(first, 0);
  flags += fmt::format(" --cycles={}:{}", first, *result.cycle + 1);
  return flags;
}

std::vector<std::string> shortfalls(const Arguments& arguments, const RegressReport& report) {
  std::vector<std::string> found;
  if (report.results.empty()) found.emplace_back("no test ran");
  if (!report.code) return found;
  for (const std::string& stale : report.code->stale)
    found.push_back("stale exclusion at " + stale);
  if (!arguments.regress.require_coverage) return found;
  if (const std::size_t points = report.code->uncovered.size(); points != 0) {
    found.push_back(fmt::format("{} of the RTL's points are not covered", points));
  }
  if (const std::size_t bins = unhit_bins(report).size(); bins != 0) {
    found.push_back(fmt::format("{} of the functional bins were not hit", bins));
  }
  return found;
}

void print_report(const Arguments& arguments, const RegressReport& report) {
  const std::uint64_t seeds = arguments.regress.seeds;
  fmt::print("regression on {}: {}, {} of {} cases run, wall_s {:.1f}\n", arguments.on,
             seeds == 1 ? fmt::format("seed {}", arguments.seed)
                        : fmt::format("seeds {} to {}", arguments.seed, arguments.seed + seeds - 1),
             report.results.size(), report.planned, report.wall_s);
  print_tests(report);
  print_coverage(report);
  print_failures(arguments, report);
}

Record to_record(const Arguments& arguments, const RegressReport& report) {
  Totals totals;
  std::vector<Record> cases;
  for (const CaseResult& result : report.results) {
    totals.add(result);
    cases.push_back(to_record(arguments, result));
  }
  std::vector<Record> failures;
  for (const FailureGroup& group : group_failures(report)) {
    Record& failure = failures.emplace_back();
    failure.add("cause", group.cause);
    failure.add("count", group.cases.size());
    failure.add("details", group.cases.front()->details);
    failure.add("replay", replay_command(arguments, group.cases.front()->what));
  }
  const std::vector<std::string> errors = shortfalls(arguments, report);

  Record record;
  record.add("on", arguments.on);
  record.add("seeds", arguments.regress.seeds);
  record.add("verified", totals.failed == 0 && errors.empty());
  record.add("planned", report.planned);
  record.add("tests", totals.cases);
  record.add("passed", totals.cases - totals.failed);
  record.add("failed", totals.failed);
  record.add("packets", totals.packets);
  record.add("cycles", totals.cycles);
  record.add("failures", failures);
  record.add("errors", errors);
  record.add("cases", cases);
  add_coverage(record, report);
  return record;
}

}  // namespace weft::testbench
