#pragma once
#include <string>

#include "study.h"

namespace weft::testbench::report {

/// One page that needs no other file and no script (docs/sweeps.md).
std::string to_html(const Arguments& arguments, const Study& study);

}  // namespace weft::testbench::report
