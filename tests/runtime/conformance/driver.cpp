// conformance_test BACKEND PES [MPIRUN] [--set KEY=VALUE]... [--network|--collectives|--ring]
//                  [--seeds=N] [GoogleTest flags]
//
// BACKEND is a name that `weft run --on` takes, or `threads` for `cpu` in one process. Given
// MPIRUN, the driver starts itself under it if the back end needs a process a PE. --network runs
// the network's own cases instead, which need a forced transport and 3 PEs or more;
// --collectives and --ring run those of tests/collectives/ and tests/ring/. --seeds repeats each
// case with seeds 1 to N.
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <optional>

#include "suite.h"
#include "weft/mps/daemon.h"
#include "weft/system/error.h"

namespace weft::conformance {
namespace {

constexpr int kSkipped = 77;

int run_command(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ) != 0) {
    throw UnavailableError("cannot start " + command[0]);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0 ? 0 : 1;
}

int run(std::vector<std::string> arguments) {
  const auto first_set = std::ranges::find_if(
      arguments, [](const std::string& word) { return word.starts_with("--"); });
  const std::vector<std::string> sets(first_set, arguments.end());
  arguments.erase(first_set, arguments.end());
  const std::string& name = arguments.at(0);
  Job job = job_of(std::stoi(arguments.at(1)));
  job.settings = read_settings();
  unsigned seeds = 1;
  for (const std::string& word : sets) {
    if (word.starts_with("--seeds=")) seeds = std::stoul(word.substr(word.find('=') + 1));
    if (!word.starts_with("--")) set_word(job.system, word);
  }

  const std::unique_ptr<Backend> backend = tests::load_backend(name);
  const Probe probe = backend->probe();
  if (!probe.available) throw UnavailableError(probe.detail);

  if (backend->process_per_pe() && arguments.size() > 2) {
    std::optional<MpsDaemon> mps;
    if (probe.gpus > 0 && job.pes > probe.gpus) std::cout << mps.emplace(job.pes).notice() << '\n';
    std::vector<std::string> command{
        arguments[2], "-n",         arguments[1],      tests::own_path(),
        name,         arguments[1], "--gtest_brief=1", "--gtest_filter=" + GTEST_FLAG_GET(filter)};
    command.insert(command.end(), sets.begin(), sets.end());
    return run_command(command);
  }

  const auto has = [&](const char* flag) { return std::ranges::count(sets, flag) != 0; };
  const char* const module = has("--collectives") ? "weft-collective-cases"
                             : has("--ring")      ? "weft-ring-cases"
                                                  : kCasesModule;
  register_cases(*backend, job, module, has("--network") ? kNetworkCasesSymbol : kCasesSymbol,
                 seeds);
  return RUN_ALL_TESTS();
}

}  // namespace
}  // namespace weft::conformance

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (argc < 3) {
    std::cerr << "usage: conformance_test BACKEND PES [MPIRUN] [--set KEY=VALUE]...\n";
    return 2;
  }
  try {
    return weft::conformance::run({argv + 1, argv + argc});
  } catch (const weft::UnavailableError& error) {
    std::cout << "skipped: " << error.what() << '\n';
    return weft::conformance::kSkipped;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
