#include "workload_flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "flags.h"
#include "installation.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

bool parse_load(const std::vector<std::string>& words, Load& load) {
  CLI::App app("The load of a traffic pattern.", "weft run PATTERN --");
  add_number(app, "--outstanding", "Unanswered requests in each cluster (default: 512)",
             load.outstanding, 0, 1'000'000);
  add_number(app, "--requests", "Requests in the whole run (default: by --size)", load.requests, 1,
             1'000'000'000'000);
  add_number(app, "--interval", "Mean cycles between a GPU's requests (default: no gap)",
             load.interval_cycles, 1, 1'000'000);
  add_number(app, "--walkers", "Walkers in each GPU, timing one remote page walk at a time",
             load.walkers, 0, 256);
  return parse(app, words);
}

void add_workload_flag(CLI::App& app, const Flag& flag, FlagValues& values) {
  const std::vector<std::string> choices(flag.choices.begin(), flag.choices.end());
  add_flag(app, flag.name, choices.empty() ? "N" : join(choices, "|"), flag.help,
           [flag, choices, &values](const std::string& text) {
             values[flag.name] =
                 choices.empty() ? read_number(text, flag.least, flag.most) : choose(text, choices);
           });
}

bool parse_kernel_flags(const std::vector<std::string>& words, Arguments& arguments) {
  CLI::App app("The flags of a workload made of kernels.", "weft run WORKLOAD --");
  if (arguments.workloads != std::vector<std::string>{kTraceWorkload}) {
    add_number(app, "--skip-barrier",
               "This PE leaves out the last barrier, to show a hang's report",
               arguments.skip_barrier, 0, 65'535);
  }
  const KernelBuild build = arguments.on == "gpu" ? KernelBuild::kCuda : KernelBuild::kFiber;
  const std::span<const Workload> workloads = load_workloads(build);
  bool needs_payloads = false;
  for (const std::string& name : arguments.workloads) {
    const auto workload = std::ranges::find(workloads, name, &Workload::name);
    if (name == kTraceWorkload) {
      needs_payloads = true;
      if (app.get_option_no_throw(kTraceFlags.front().name) != nullptr) continue;
      for (const Flag& flag : kTraceFlags) add_workload_flag(app, flag, arguments.workload_flags);
      continue;
    }
    if (workload == workloads.end()) return true;  // Runner names the nearest.
    needs_payloads = needs_payloads || workload->needs_payloads;
    for (const Flag& flag : workload->flags) {
      if (app.get_option_no_throw(flag.name) != nullptr) continue;
      add_workload_flag(app, flag, arguments.workload_flags);
    }
  }
  if (!needs_payloads) {
    app.add_flag_callback(
        "--no-payloads",
        [&] {
          if (arguments.on != "flow") throw InputError("--no-payloads needs --on flow");
          arguments.payloads = false;
        },
        "On flow: messages take their time but carry nothing, so nothing is verified");
  }
  return parse(app, words);
}

}  // namespace

bool parse_workload_flags(const std::vector<std::string>& words, Arguments& arguments) {
  return std::ranges::any_of(arguments.workloads, find_pattern)
             ? parse_load(words, arguments.load.emplace())
             : parse_kernel_flags(words, arguments);
}

}  // namespace weft::testbench
