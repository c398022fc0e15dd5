#pragma once
#include <string>
#include <vector>

#include "arguments.h"

namespace weft::testbench {

/// Reads `words`, which followed `--`, as flags of `arguments.workloads`. False if they asked for
/// help, which it has printed. Throws InputError.
bool parse_workload_flags(const std::vector<std::string>& words, Arguments& arguments);

}  // namespace weft::testbench
