#include <fmt/core.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>
#include <thread>

#include "arguments.h"
#include "launcher.h"
#include "weft/system/error.h"

namespace {

/// The error to report may be that the launcher's variables give no rank.
unsigned rank_or_zero() {
  try {
    return weft::testbench::launched_rank().value_or(weft::testbench::Rank{}).index;
  } catch (const weft::InputError&) {
    return 0;
  }
}

int report(const weft::Error& error) {
  std::fflush(stdout);
  // The parent has the status now; a second one would only make mpirun add its own complaints.
  if (weft::testbench::send_to_parent(error)) return 0;
  const unsigned rank = rank_or_zero();
  if (rank == 0) {
    fmt::print(stderr, "weft: {}\n", error.what());
  } else {
    // Most errors strike rank 0 too, and its exit makes the launcher end this process first.
    std::this_thread::sleep_for(std::chrono::seconds(3));
    fmt::print(stderr, "weft: PE {}: {}\n", rank, error.what());
  }
  return static_cast<int>(error.status());
}

void run(const std::vector<std::string>& words) {
  const weft::testbench::Arguments arguments = weft::testbench::parse_arguments(words);
  if (arguments.command != nullptr) arguments.command(arguments);
  if (std::fflush(stdout) != 0) {
    throw weft::RunError(fmt::format("cannot write the results: {}", std::strerror(errno)));
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if stderr is gone.
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const weft::testbench::Interrupted& interrupted) {
    std::raise(interrupted.signal);
    return 1;
  } catch (const weft::Error& error) {
    return report(error);
  } catch (const std::bad_alloc&) {
    return report(weft::UnavailableError("out of memory; try a smaller --size, input or machine"));
  } catch (const std::exception& error) {
    return report(weft::RunError(error.what()));
  }
}
