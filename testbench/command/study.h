#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record.h"
#include "runner.h"
#include "weft/system/error.h"

namespace weft::testbench {

/// One setting of the varied keys.
struct Point {
  Overrides overrides;
  System system;
  std::uint64_t seed = 1;
  unsigned pes = 0;

  /// "KEY=VALUE, KEY=VALUE"; empty if nothing varies.
  [[nodiscard]] std::string label() const;
};

/// One workload with one craft at one point. Until it has ended it has neither result nor error.
struct Row {
  std::size_t point = 0;
  std::string craft;  ///< As --craft spells it.
  Trial trial;
  std::shared_ptr<const Result> result{};
  std::string error{};  ///< Why it has no result, or what is wrong with that.
  ExitStatus status = ExitStatus::kRunFailed;  ///< Of the error.
  std::optional<double> speedup{};             ///< Once the baseline has a result too.
  std::optional<double> speedup_over_first{};  ///< Likewise, of the same row at the first point.

  struct Cost {
    double area_um2;
    double memory_area_um2;
    double period_ns;
  };
  std::optional<Cost> cost{};  ///< Of a switch with only this craft's logic, under --area.

  /// A wrong one is an error too.
  void take(std::shared_ptr<const Result> found);
};

/// Over the workloads, for one craft at one point.
struct Mean {
  std::size_t point = 0;
  std::string craft;
  double speedup = 1;  ///< Geometric.
  double worst = 1;
  double best = 1;
  std::optional<double> gap_closed{};  ///< The share of the ideal row's gain.
};

/// Every workload with every craft at every point, and what has been found so far.
struct Study {
  std::vector<Point> points;
  std::vector<std::string> workloads;
  std::vector<std::string> crafts;    ///< Of several, the baseline is the first.
  std::vector<Row> rows;              ///< By point, then workload, then craft.
  std::vector<std::string> warnings;  ///< Each once.
  std::string library{};              ///< Of the rows' costs.

  /// The rows of one workload at one point.
  [[nodiscard]] std::span<const Row> group(std::size_t point, std::size_t workload) const;

  /// "spmv, trim, flit_bytes=8".
  [[nodiscard]] std::string name_of(const Row& row) const;

  /// Sets each row against its baseline: its cycles and, if `checks_digests`, its answer.
  void compare_with_baselines(bool checks_digests);

  /// Sets each row against the same workload and craft at the first point that has its seed. It
  /// compares times, since the points' clocks may differ.
  void compare_with_first_point();

  /// None for a craft that lacks a right result of some workload.
  [[nodiscard]] std::vector<Mean> means() const;

  /// The keys of docs/results.md.
  [[nodiscard]] Record to_record(const Row& row) const;
  void add_to(Record& record) const;
};

}  // namespace weft::testbench
