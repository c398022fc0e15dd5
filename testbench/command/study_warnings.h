#pragma once
// What would mislead the reader of a comparison or a sweep (docs/sweeps.md).
#include <string>
#include <vector>

#include "study.h"

namespace weft::testbench {

/// Those that are known before any run.
std::vector<std::string> warnings_of_plan(const Arguments& arguments, const Runner& runner);

/// Those that take every row's end.
std::vector<std::string> warnings_of_results(const Study& study);

}  // namespace weft::testbench
