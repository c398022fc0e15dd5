#pragma once
#include <string>

#include "weft/firmware/error_log.h"

namespace weft::testbench::board {

/// One line for a person: where, what, and what to look at.
std::string explain(const firmware::Fault& fault);

/// Unless `status` is kOk, throws RunError with the log's first fault of that status.
void require(firmware::Status status, const firmware::ErrorLog& log);

}  // namespace weft::testbench::board
