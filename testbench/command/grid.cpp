#include "grid.h"

#include <fmt/core.h>

#include <algorithm>

#include "flags.h"
#include "installation.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

constexpr std::size_t kMostRows = 100'000;

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// At the commas that are not inside a list's brackets.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char each : text) {
    depth += static_cast<int>(each == '[') - static_cast<int>(each == ']');
    if (depth < 0) break;
    if (each == ',' && depth == 0) {
      values.emplace_back();
    } else {
      values.back() += each;
    }
  }
  if (depth != 0) throw InputError(fmt::format("the brackets of {} do not pair", in_quotes(text)));
  for (std::string& value : values) {
    value = std::string(trim(value));
    if (value.empty()) throw InputError(fmt::format("{} has an empty value", in_quotes(text)));
  }
  return values;
}

}  // namespace

void GridOptions::add_craft(std::string_view text) {
  add_once(crafts, lower(trim(text)) == kIdeal ? kIdeal : to_string(parse_craft(text)));
}

void GridOptions::add_axis(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("{} is not KEY=V1,V2,...", in_quotes(text)));
  }
  const std::string key(trim(text.substr(0, equals)));
  if (key == "craft") throw InputError("craft is no key of the machine; repeat --craft instead");
  if (key == "size")
    throw InputError("size is no key of the machine; run one sweep for each --size");
  if (std::ranges::count(axes, key, &Axis::key) != 0) {
    throw InputError(fmt::format("{} comes twice; give all its values at once", in_quotes(key)));
  }
  axes.push_back({key, split_values(text.substr(equals + 1))});
  if (key != kSeedKey) return;
  for (const std::string& value : axes.back().values) read_number(value, 0, UINT64_MAX);
}

std::vector<Overrides> GridOptions::points(std::size_t rows_per_point) const {
  std::vector<Overrides> points(1);
  for (const Axis& axis : axes) {
    if (points.size() * axis.values.size() * rows_per_point > kMostRows) {
      throw InputError(
          fmt::format("--vary: the grid has more than {} rows; split it into sweeps", kMostRows));
    }
    std::vector<Overrides> longer;
    for (const Overrides& point : points) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(point).emplace_back(axis.key, value);
      }
    }
    points = std::move(longer);
  }
  return points;
}

std::vector<std::string> expand_workloads(const std::vector<std::string>& names) {
  std::vector<std::string> expanded;
  for (const std::string& name : names) {
    if (name != "paper") {
      add_once(expanded, name);
      continue;
    }
    for (const Workload& workload : load_workloads(KernelBuild::kFiber)) {
      if (workload.is_in_paper) add_once(expanded, workload.name);
    }
  }
  return expanded;
}

}  // namespace weft::testbench
