#include "study.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "results.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

/// Below this speed-up of the ideal row, a share of its gain would be noise.
constexpr double kLeastGap = 1.01;

void add_point(Record& record, const Point& point) {
  const std::vector<Setting> settings = settings_of(point.system);
  for (const auto& varied : point.overrides) {
    const auto setting = std::ranges::find(settings, varied.first, &Setting::key);
    if (setting != settings.end()) add_setting(record, *setting);
  }
  record.add("seed", point.seed);
  record.add("pes", std::uint64_t{point.pes});
}

Record::Value or_null(const std::optional<double>& value) {
  return value ? Record::Value(*value) : nullptr;
}

double cycles(const Row& row) { return std::max(row.result->real("cycles"), 1.0); }

double seconds(const Row& row) {
  return cycles(row) / static_cast<double>(row.trial.system.clock_hz);
}

std::optional<Mean> mean_of(const Study& study, std::size_t point, std::size_t craft) {
  Mean mean{.point = point, .craft = study.crafts[craft], .worst = INFINITY, .best = 0};
  double log_sum = 0;
  for (std::size_t workload = 0; workload < study.workloads.size(); ++workload) {
    const std::span<const Row> rows = study.group(point, workload);
    const Row& row = rows[craft];
    if (!row.speedup || !row.error.empty() || !rows.front().error.empty()) return std::nullopt;
    log_sum += std::log(*row.speedup);
    mean.worst = std::min(mean.worst, *row.speedup);
    mean.best = std::max(mean.best, *row.speedup);
  }
  mean.speedup = std::exp(log_sum / static_cast<double>(study.workloads.size()));
  return mean;
}

}  // namespace

std::string Point::label() const {
  std::vector<std::string> settings;
  for (const auto& [key, value] : overrides) settings.emplace_back(key).append("=").append(value);
  return join(settings);
}

void Row::take(std::shared_ptr<const Result> found) {
  result = std::move(found);
  if (result->outcome.is_wrong()) error = "a wrong result: " + result->outcome.mismatch;
}

std::span<const Row> Study::group(std::size_t point, std::size_t workload) const {
  return std::span(rows).subspan(((point * workloads.size()) + workload) * crafts.size(),
                                 crafts.size());
}

std::string Study::name_of(const Row& row) const {
  const std::string label = points[row.point].label();
  return row.trial.workload + ", " + row.craft + (label.empty() ? "" : ", ") + label;
}

void Study::compare_with_baselines(bool checks_digests) {
  for (std::size_t index = 0; index < rows.size(); ++index) {
    Row& row = rows[index];
    const Row& baseline = rows[index - (index % crafts.size())];
    if (!row.result || !baseline.result) continue;
    row.speedup = cycles(baseline) / cycles(row);
    if (checks_digests && row.error.empty() && baseline.error.empty() &&
        row.result->outcome.digest != baseline.result->outcome.digest) {
      Result wrong = *row.result;
      wrong.outcome.verified = false;
      wrong.outcome.mismatch = "its digest differs from the baseline's";
      row.take(std::make_shared<const Result>(std::move(wrong)));
    }
  }
}

void Study::compare_with_first_point() {
  const std::size_t rows_per_point = workloads.size() * crafts.size();
  std::map<std::uint64_t, std::size_t> first_with_seed;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    Row& row = rows[index];
    const std::size_t point =
        first_with_seed.try_emplace(points[row.point].seed, row.point).first->second;
    const Row& first = rows[(point * rows_per_point) + (index % rows_per_point)];
    if (row.result && first.result) row.speedup_over_first = seconds(first) / seconds(row);
  }
}

std::vector<Mean> Study::means() const {
  const auto ideal_craft =
      static_cast<std::size_t>(std::ranges::find(crafts, kIdeal) - crafts.begin());
  std::vector<Mean> means;
  for (std::size_t point = 0; point < points.size(); ++point) {
    const std::optional<Mean> ideal =
        ideal_craft < crafts.size() ? mean_of(*this, point, ideal_craft) : std::nullopt;
    for (std::size_t craft = 0; craft < crafts.size(); ++craft) {
      std::optional<Mean> mean = mean_of(*this, point, craft);
      if (!mean) continue;
      if (ideal && ideal->speedup >= kLeastGap) {
        mean->gap_closed = (mean->speedup - 1) / (ideal->speedup - 1);
      }
      means.push_back(*mean);
    }
  }
  return means;
}

Record Study::to_record(const Row& row) const {
  Record record;
  record.add("workload", row.trial.workload);
  record.add("craft", row.craft);
  add_point(record, points[row.point]);
  if (row.result) {
    record.add("speedup", or_null(row.speedup));
    if (!points[row.point].overrides.empty()) {
      record.add("speedup_over_first", or_null(row.speedup_over_first));
    }
    add_result(record, *row.result);
  } else {
    record.add("verified", false);
  }
  if (row.cost) {
    record.add("area_um2", row.cost->area_um2);
    record.add("memory_area_um2", row.cost->memory_area_um2);
    record.add("period_ns", row.cost->period_ns);
  }
  if (!row.error.empty()) record.add("error", row.error);
  return record;
}

void Study::add_to(Record& record) const {
  std::vector<Record> averages;
  for (const Mean& mean : means()) {
    Record& average = averages.emplace_back();
    average.add("craft", mean.craft);
    add_point(average, points[mean.point]);
    average.add("speedup", mean.speedup);
    average.add("worst", mean.worst);
    average.add("best", mean.best);
    average.add("gap_closed", or_null(mean.gap_closed));
  }
  std::vector<Record> runs;
  std::vector<Record> failures;
  for (const Row& row : rows) (row.result ? runs : failures).push_back(to_record(row));
  record.add("means", std::move(averages));
  record.add("failures", std::move(failures));
  record.add("rows", std::move(runs));
}

}  // namespace weft::testbench
