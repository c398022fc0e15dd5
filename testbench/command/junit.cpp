#include <fmt/core.h>

#include "regress_report.h"
#include "version.h"
#include "weft/system/keys.h"

namespace weft::testbench {
namespace {

/// A crashed case may have printed anything, also what XML 1.0 has no character for.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char each : as_utf8(text)) {
    if (std::string_view("<>&\"").find(each) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(each));
    } else {
      result += static_cast<unsigned char>(each) < ' ' && each != '\n' && each != '\t' ? '?' : each;
    }
    if (result.ends_with("\ufffe") || result.ends_with("\uffff")) {
      result.replace(result.size() - 3, 3, "?");
    }
  }
  return result;
}

/// With a `cause`, it holds the `element` "failure" or "error".
std::string test_case(const std::string& group, const std::string& name, double wall_s,
                      const std::string& cause, const std::string& details,
                      const char* element = "failure") {
  const std::string head = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                       escaped(group), escaped(name), wall_s);
  if (cause.empty()) return head + "/>\n";
  return fmt::format("{0}>\n      <{3} type=\"{1}\" message=\"{1}\">{2}</{3}>\n    </testcase>\n",
                     head, escaped(cause), escaped(details), element);
}

struct Counts {
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  double wall_s = 0;
};

std::string document(const Counts& counts, const std::string& cases) {
  const std::string totals =
      fmt::format(R"(name="weft regress" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                  counts.tests, counts.failures, counts.errors, counts.wall_s);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="0">
    <properties><property name="commit" value="{1}"/></properties>
{2}  </testsuite>
</testsuites>
)",
                     totals, escaped(kCommit), cases);
}

}  // namespace

std::string to_junit(const Arguments& arguments, const RegressReport& report) {
  std::string cases;
  std::size_t failures = 0;
  for (const CaseResult& result : report.results) {
    const Case& what = result.what;
    std::string details;
    if (!result.cause.empty()) {
      ++failures;
      details = fmt::format("{}\nreplay: {}\nto see it, add: {}", result.details,
                            replay_command(arguments, what), recording_flags(arguments, result));
    }
    cases += test_case(fmt::format("{}.{}", arguments.on, what.test),
                       fmt::format("{} {} craft {} seed {}", what.test, what.shape,
                                   to_string(what.craft), what.seed),
                       result.wall_s, result.cause, details);
  }
  // A page that reads only this file must show red whenever the command failed.
  const std::vector<std::string> errors = shortfalls(arguments, report);
  for (const std::string& error : errors) cases += test_case("regression", error, 0, error, error);

  return document({.tests = report.results.size() + errors.size(),
                   .failures = failures + errors.size(),
                   .wall_s = report.wall_s},
                  cases);
}

std::string to_junit(const Error& error) {
  const std::string message = error.what();
  return document({.tests = 1, .errors = 1},
                  test_case("regression", "the regression could not run", 0,
                            message.substr(0, message.find('\n')), message, "error"));
}

}  // namespace weft::testbench
