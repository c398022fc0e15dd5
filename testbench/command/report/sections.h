#pragma once
// The report's sections. To add one, write a function like these and list it in report.cpp.
#include <string>
#include <vector>

#include "report/html.h"
#include "study.h"

namespace weft::testbench::report {

// Each returns nothing if it has nothing to show.
Html speedup_section(const Study& study);
Html area_section(const Study& study);
Html bytes_section(const Study& study);
Html latency_section(const Study& study);
Html timeline_section(const Study& study);
Html limit_section(const Study& study);

/// The rows with a result, of one workload at one point.
struct Group {
  std::string title;
  std::vector<const Row*> rows;
  bool is_open;  ///< Its details show at first.
};

/// Those that have rows, by workload and then point.
std::vector<Group> groups_of(const Study& study);

}  // namespace weft::testbench::report
