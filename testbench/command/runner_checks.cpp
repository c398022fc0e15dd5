// What a Runner refuses in a command line, and what it warns of.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "runner.h"
#include "weft/input/trace.h"
#include "weft/network/start.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench {

void warn(std::string_view text) { fmt::print(stderr, "weft: warning: {}\n", text); }

void warn_of_idle_mechanisms(Craft craft) {
  if (craft.pack && (craft.stitch || craft.pool)) {
    warn("stitch and pool do nothing beside pack, which leaves no holes");
  } else if (craft.pool && !craft.stitch) {
    warn("pool does nothing without stitch; try --craft stitch,pool");
  }
  if (craft.adapt && !craft.trim && (!craft.pool || craft.pack)) {
    warn("adapt does nothing without trim or pool; try --craft trim,adapt");
  }
}

/// The PEs' processes open the files by name: they lack this one's descriptors, and a pipe can be
/// read only once.
void Runner::check_pes_can_open() const {
  const auto check = [](const char* flag, const std::string& path, bool is_read) {
    std::error_code missing;
    const bool is_stream = path == "/dev/stdin" || std::filesystem::is_other(path, missing);
    if (!path.starts_with("/dev/fd/") && !(is_read && is_stream)) return;
    throw InputError(
        fmt::format("{}: the PEs' processes cannot open {}; name an ordinary file", flag, path));
  };
  check("--input", arguments_.input, /*is_read=*/true);
  check("--system", arguments_.system, /*is_read=*/true);
  check("--output", arguments_.output, /*is_read=*/false);
  check("--json", arguments_.json, /*is_read=*/false);
}

void Runner::check_trace_fits() const {
  if (network::is_forced(system_)) {
    throw InputError(
        builder_.locate("a trace has only loads and stores, so it takes no transport"));
  }
  trace_->check_fits(system_.gpus());
  if (!is_paced()) return;
  const std::uint64_t span_cycles = trace_->last_cycle - trace_->first_cycle;
  if (span_cycles <= system_.limit_cycles()) return;
  throw InputError(
      fmt::format("{}: the column cycle spans {} cycles, but limits.simulated_time allows {}; "
                  "raise that key with --set, or add '-- --pace free'",
                  arguments_.input, span_cycles, system_.limit_cycles()));
}

void Runner::check_patterns_are_direct() const {
  const bool forced = network::is_forced(system_);
  for (const PatternInfo& pattern : kPatterns) {
    if (!forced || std::ranges::count(arguments_.workloads, pattern.name) == 0) continue;
    throw InputError(builder_.locate(fmt::format(
        "{} drives the switch's ports itself, so it takes no transport", pattern.name)));
  }
}

void Runner::warn_of_idle_gpu_keys() const {
  if (!has_switch() && (system_.gpu.prefetch_lines != 0 || system_.gpu.fill != Fill::kLine ||
                        system_.coherence.invalidate_percent != 0)) {
    warn(
        "gpu.prefetch_lines, gpu.fill and coherence.invalidate_percent act only on rtl and "
        "systemc");
  }
}

void Runner::warn_of_idle_network_keys() const {
  if (!network::is_forced(system_) &&
      (system_.faults.nic != NicFault::kNone || system_.nic.provider != NicProvider::kAuto ||
       system_.ibgda.doorbell != Doorbell::kAuto)) {
    warn("within one clique the NIC's keys do nothing; try --set transport=ibgda");
  } else if (system_.transport == Transport::kProxy && system_.ibgda.doorbell != Doorbell::kAuto) {
    warn("ibgda.doorbell does nothing with the proxy");
  } else if (!process_per_pe() && system_.nic.provider != NicProvider::kAuto &&
             system_.nic.provider != NicProvider::kModel) {
    warn("nic.provider does nothing in simulation, which has only the NIC model");
  }
}

void Runner::check_workload(const std::string& name) const {
  if (find_kernels(name) != nullptr) return;
  if (find_pattern(name) == nullptr && name != kTraceWorkload) {
    if (std::error_code missing; std::filesystem::is_regular_file(name, missing)) {
      throw InputError(fmt::format("unknown workload {}; for the file of that name, say ./{}",
                                   in_quotes(name), name));
    }
    std::vector<std::string> known;
    for (const Workload& workload : workloads_) known.emplace_back(workload.name);
    for (const PatternInfo& pattern : kPatterns) known.emplace_back(pattern.name);
    known.emplace_back(kTraceWorkload);
    throw InputError(fmt::format("unknown workload {}; {}the workloads are {}", in_quotes(name),
                                 suggest(name, known), join(known)));
  }
  if (!has_switch()) {
    throw InputError(
        fmt::format("{} drives the switch's ports, and {} has no switch; use --on rtl or systemc",
                    name, arguments_.on));
  }
  if (pes_ != system_.gpus()) {
    throw InputError(
        fmt::format("{} uses all {} GPUs of the machine; leave -n out", name, system_.gpus()));
  }
}

void Runner::check_flags_are_used() const {
  const std::vector<std::string>& names = arguments_.workloads;
  if (matrix_ &&
      std::ranges::none_of(names, [&](const std::string& name) { return reads_input(name); })) {
    throw InputError(
        fmt::format("--input: nothing in {} reads a matrix; leave it out", join(names)));
  }
  const auto answers =
      std::ranges::count_if(names, [&](const std::string& name) { return has_answer(name); });
  if (arguments_.output.empty() || answers == 1) return;
  if (answers > 1) {
    throw InputError(fmt::format("--output holds one workload's answer, but there are {} in {}",
                                 answers, join(names)));
  }
  std::vector<std::string> writers;
  for (const Workload& workload : workloads_) {
    if (workload.has_answer) writers.emplace_back(workload.name);
  }
  throw InputError(fmt::format("--output: only {} writes an answer; leave it out for {}",
                               join(writers, " or "), join(names)));
}

void Runner::check_skip_barrier() const {
  if (!arguments_.skip_barrier) return;
  if (*arguments_.skip_barrier >= pes_) {
    throw InputError(fmt::format("--skip-barrier needs a PE from 0 to {}, not {}", pes_ - 1,
                                 *arguments_.skip_barrier));
  }
  if (pes_ == 1) throw InputError("--skip-barrier needs another PE to wait; use -n 2");
}

}  // namespace weft::testbench
