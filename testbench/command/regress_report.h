#pragma once
// A regression's results as text, JSON and JUnit XML (docs/regression.md).
#include <string>
#include <vector>

#include "arguments.h"
#include "record.h"
#include "weft/system/error.h"
#include "weft/testbench/regress.h"

namespace weft::testbench {

/// The failures that have one cause.
struct FailureGroup {
  std::string cause;
  std::vector<const CaseResult*> cases;  ///< The one that fails soonest is first.
};

/// The largest group first.
std::vector<FailureGroup> group_failures(const RegressReport& report);

/// A shell command that runs `what` alone, as the command of `arguments` ran it.
std::string replay_command(const Arguments& arguments, const Case& what);

/// The flags that record the cycles before a failure.
std::string recording_flags(const Arguments& arguments, const CaseResult& result);

/// Why the regression fails, apart from failed cases.
std::vector<std::string> shortfalls(const Arguments& arguments, const RegressReport& report);

void print_report(const Arguments& arguments, const RegressReport& report);
Record to_record(const Arguments& arguments, const RegressReport& report);
std::string to_junit(const Arguments& arguments, const RegressReport& report);

/// Of a regression that `error` ended without a report, as when the RTL cannot be built.
std::string to_junit(const Error& error);

}  // namespace weft::testbench
