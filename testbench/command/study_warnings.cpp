#include "study_warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

/// Those that have results, and in none of them a packet on a trunk.
std::vector<std::string> workloads_off_the_trunk(const Study& study) {
  std::map<std::string, std::uint64_t> packets;
  for (const Row& row : study.rows) {
    if (row.result) packets[row.trial.workload] += row.result->metric("trunk.packets");
  }
  std::vector<std::string> names;
  for (const std::string& name : study.workloads) {
    if (packets.contains(name) && packets.at(name) == 0) names.push_back(name);
  }
  return names;
}

/// Whether there are rows that differ only in the key `axis`, and all such took the same cycles.
bool changes_nothing(const Study& study, std::size_t axis) {
  std::map<std::tuple<Overrides, std::string, std::string>, std::uint64_t> cycles_of;
  for (const Row& row : study.rows) {
    if (!row.result) return false;
    Overrides others = study.points[row.point].overrides;
    others[axis].second.clear();
    const std::uint64_t cycles = row.result->metric("cycles");
    const auto first = cycles_of.try_emplace({others, row.trial.workload, row.craft}, cycles).first;
    if (first->second != cycles) return false;
  }
  return cycles_of.size() < study.rows.size();
}

}  // namespace

std::vector<std::string> warnings_of_plan(const Arguments& arguments, const Runner& runner) {
  std::vector<std::string> warnings;
  std::vector<std::string> readers;
  std::vector<std::string> others;
  for (const std::string& name : arguments.workloads) {
    (runner.reads_input(name) ? readers : others).push_back(name);
  }
  if (!readers.empty() && !others.empty()) {
    warnings.push_back(
        fmt::format("--input is read only by {}, and not by {}", join(readers), join(others)));
  }
  if (runner.is_paced() && !arguments.workload_flags.contains("--pace")) {
    warnings.emplace_back(
        "the trace's rows wait for their cycle, so no craft or machine can run ahead of the "
        "recording; to compare speeds, add '-- --pace free'");
  }
  return warnings;
}

std::vector<std::string> warnings_of_results(const Study& study) {
  std::vector<std::string> warnings;
  if (const std::vector<std::string> names = workloads_off_the_trunk(study); !names.empty()) {
    const Point& first = study.points.front();
    warnings.push_back(fmt::format(
        "no packet of {} crossed a trunk, so crafting had nothing to act on{}", join(names),
        first.pes <= first.system.gpus_per_cluster
            ? "; all PEs are in one cluster, so use more with -n, or lower gpus_per_cluster"
            : ""));
  }
  const Overrides& varied = study.points.front().overrides;
  for (std::size_t axis = 0; axis < varied.size(); ++axis) {
    if (!changes_nothing(study, axis)) continue;
    warnings.push_back(
        fmt::format("every value of {} gave the same cycles in every row; it may not act on these "
                    "workloads and crafts",
                    varied[axis].first));
  }
  return warnings;
}

}  // namespace weft::testbench
