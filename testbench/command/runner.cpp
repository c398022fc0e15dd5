#include "runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>

#include "installation.h"
#include "launcher.h"
#include "limit.h"
#include "machine.h"
#include "program.h"
#include "weft/input/read_matrix.h"
#include "weft/input/trace.h"
#include "weft/mps/daemon.h"
#include "weft/network/start.h"
#include "weft/runtime/pe.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

/// The PEs' processes open the files by name: they lack this one's descriptors, and a pipe can be
/// read only once.
void check_pes_can_open(const Arguments& arguments) {
  const auto check = [](const char* flag, const std::string& path, bool is_read) {
    std::error_code missing;
    const bool is_stream = path == "/dev/stdin" || std::filesystem::is_other(path, missing);
    if (!path.starts_with("/dev/fd/") && !(is_read && is_stream)) return;
    throw InputError(
        fmt::format("{}: the PEs' processes cannot open {}; name an ordinary file", flag, path));
  };
  check("--input", arguments.input, /*is_read=*/true);
  check("--system", arguments.system, /*is_read=*/true);
  check("--output", arguments.output, /*is_read=*/false);
  check("--json", arguments.json, /*is_read=*/false);
}

SystemBuilder with(SystemBuilder builder, const Overrides& varied) {
  for (const auto& [key, value] : varied) builder.set(key, value, "--vary");
  return builder;
}

void note_overflow(const std::string& workload, Result& result) {
  const std::vector<double>& answer = result.outcome.answer;
  const auto overflowed = [](double value) { return !std::isfinite(value); };
  const auto first = std::ranges::find_if(answer, overflowed);
  if (first == answer.end()) return;
  result.warnings.push_back(fmt::format(
      "{} overflowed to inf or nan in {} of {} values, first in row {}; scale the input down",
      workload, std::ranges::count_if(answer, overflowed), answer.size(),
      first - answer.begin() + 1));
}

}  // namespace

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

Runner::Runner(const Arguments& arguments, const Overrides& varied)
    : arguments_(arguments),
      unvaried_(describe_machine(arguments)),
      builder_(with(unvaried_, varied)),
      system_(builder_.build()) {
  const bool replays = std::ranges::count(arguments.workloads, kTraceWorkload) != 0;
  std::vector<std::string> input_warnings;
  if (!arguments.input.empty() && !replays) {
    matrix_ = input::read_matrix(arguments.input, input_warnings);
  }
  const bool is_program = !arguments.program.empty();
  if (is_program) {
    check_program(arguments);
    set_program_limits(builder_, system_);
  }
  backend_ = load_backend(arguments.on);
  if (!is_program && !arguments.workloads.empty())
    workloads_ = load_workloads(backend_->kernel_build());
  choose_pes();
  if (!is_program) {
    for (const std::string& name : arguments.workloads) check_workload(name);
  }
  if (!arguments.workloads.empty()) check_flags_are_used();
  check_skip_barrier();
  const Probe probe = backend_->probe();
  real_gpus_ = static_cast<unsigned>(probe.gpus);
  if (!probe.available) {
    throw UnavailableError(fmt::format("cannot run on {}: {}", arguments.on, probe.detail));
  }
  if (!process_per_pe() && arguments.craft) warn_of_idle_mechanisms(*arguments.craft);
  check_patterns_are_direct();
  const std::optional<Rank> rank = launched_rank();
  if (!rank) {
    warn_of_idle_gpu_keys();
    warn_of_idle_network_keys();
  }
  if (replays) {
    read_trace();
    input_warnings = trace_->warnings;
  }
  // Every process reads the input, also one that only launches the PEs.
  if (rank ? rank->index == 0 : !process_per_pe()) std::ranges::for_each(input_warnings, warn);
}

void Runner::read_trace() {
  if (arguments_.input.empty()) {
    throw InputError("trace needs --input with an Accel-Sim trace or a CSV of accesses");
  }
  trace_ = input::read_trace(arguments_.input);
  check_trace_fits();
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

bool Runner::is_paced() const {
  const auto pace = arguments_.workload_flags.find("--pace");
  return trace_ && trace_->has_cycles &&
         (pace == arguments_.workload_flags.end() ||
          static_cast<Pace>(pace->second) == Pace::kCycles);
}

bool Runner::reads_input(const std::string& workload) const {
  if (workload == kTraceWorkload) return true;
  const Workload* const kernels = find_kernels(workload);
  return matrix_ && kernels != nullptr && kernels->reads_matrix;
}

std::vector<std::string> Runner::input_files() const {
  if (trace_) return trace_->files;
  return matrix_ ? std::vector{arguments_.input} : std::vector<std::string>{};
}

Result Runner::replay(const Trial& trial) const {
  ReplayResult replayed = load_replay()({.trace = *trace_,
                                         .flags = arguments_.workload_flags,
                                         .modelled = arguments_.on == "systemc",
                                         .system = trial.system,
                                         .craft = trial.craft,
                                         .seed = arguments_.seed,
                                         .recording = arguments_.recording});
  Result result;
  result.warnings = std::move(replayed.warnings);
  result.outcome = std::move(replayed.outcome);
  result.metrics = std::move(replayed.metrics);
  result.series = std::move(replayed.series);
  result.time_us =
      static_cast<double>(result.metrics.at("cycles") * trial.system.period_ps()) / 1e6;
  return result;
}

void Runner::vary(const Overrides& varied) {
  builder_ = with(unvaried_, varied);
  system_ = builder_.build();
  if (!arguments_.program.empty()) set_program_limits(builder_, system_);
  choose_pes();
  if (arguments_.program.empty()) {
    for (const std::string& name : arguments_.workloads) check_workload(name);
  }
  check_skip_barrier();
  check_patterns_are_direct();
  if (trace_) check_trace_fits();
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
  } else if (!process_per_pe() && (system_.nic.provider == NicProvider::kVerbs ||
                                   system_.nic.provider == NicProvider::kMpi)) {
    warn("nic.provider does nothing in simulation, which has only the NIC model");
  }
}

void Runner::choose_pes() {
  const std::optional<Rank> rank = launched_rank();
  const char* const flag = arguments_.workloads.empty() ? "--pes" : "-n";
  pes_ = arguments_.pes.value_or(rank && process_per_pe() ? rank->count : system_.gpus());
  if (process_per_pe()) {
    if (rank && rank->count != pes_) {
      throw InputError(
          fmt::format("{0} is {1}, but the launcher started {2} processes; leave {0} out", flag,
                      pes_, rank->count));
    }
    // Here the machine only says which PEs form a cluster, so it follows the job.
    system_.clusters = (pes_ + system_.gpus_per_cluster - 1) / system_.gpus_per_cluster;
  } else if (rank && rank->count > 1 && !arguments_.grid.is_used) {
    throw InputError(fmt::format(
        "--on {} simulates every PE in one process; start weft without a launcher", arguments_.on));
  } else if (system_.has_network()) {
    system_.clusters = (pes_ + system_.gpus_per_cluster - 1) / system_.gpus_per_cluster;
  } else if (pes_ > system_.gpus()) {
    throw InputError(fmt::format(
        "{} is {}, but the machine has {} GPUs; raise clusters or gpus_per_cluster with --set",
        flag, pes_, system_.gpus()));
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

const Workload* Runner::find_kernels(const std::string& name) const {
  const auto found = std::ranges::find(workloads_, name, &Workload::name);
  return found == workloads_.end() ? nullptr : &*found;
}

bool Runner::has_answer(const std::string& workload) const {
  return find_kernels(workload) != nullptr && find_kernels(workload)->has_answer;
}

Job Runner::job_for(const Trial& trial) const {
  return {.system = trial.system,
          .craft = trial.craft,
          .pes = static_cast<int>(pes_),
          .seed = arguments_.seed,
          .recording = arguments_.recording,
          .settings = process_per_pe() ? settings_beside_machine() : Settings{},
          .payloads = arguments_.payloads};
}

TrafficJob Runner::traffic_for(const Trial& trial, Pattern pattern) const {
  return {.pattern = pattern,
          .modelled = arguments_.on == "systemc",
          .load = arguments_.load.value_or(Load{}),
          .size = arguments_.size,
          .system = trial.system,
          .craft = trial.craft,
          .seed = arguments_.seed,
          .recording = arguments_.recording};
}

void Runner::check(const Trial& trial) const {
  try {
    backend_->check(job_for(trial));
    if (const PatternInfo* const info = find_pattern(trial.workload)) {
      TrafficJob traffic = traffic_for(trial, info->pattern);
      traffic.modelled = true;  // The same checks, with nothing to build.
      load_traffic().prepare(traffic);
    }
  } catch (const InputError& error) {
    throw InputError(builder_.locate(error.what()));
  }
}

void Runner::prepare(const Trial& trial) {
  const PatternInfo* const info = find_pattern(trial.workload);
  if (info == nullptr) return prepare(job_for(trial));
  try {
    load_traffic().prepare(traffic_for(trial, info->pattern));
  } catch (const InputError& error) {
    throw InputError(builder_.locate(error.what()));
  }
}

void Runner::prepare(const Job& job) {
  try {
    backend_->prepare(job);
  } catch (const InputError& error) {
    throw InputError(builder_.locate(error.what()));
  }
}

bool Runner::was_given(const std::string& key) const {
  return is_given(builder_, key) && !builder_.locate(key).starts_with(preset_folder().string());
}

unsigned Runner::pes_per_gpu() const {
  const unsigned here = launched_on_this_host().value_or(pes_);
  return real_gpus_ == 0 ? 1 : (here + real_gpus_ - 1) / real_gpus_;
}

void Runner::launch_pes() const {
  check_pes_can_open(arguments_);
  std::optional<MpsDaemon> mps;
  if (pes_share_a_gpu()) {
    fmt::print(stderr, "{}\n", mps.emplace(static_cast<int>(pes_)).notice());
    let_nccl_share_a_gpu(pes_per_gpu());
  }
  launch(pes_, arguments_.as_typed);
}

Result Runner::run(const Trial& trial) {
  const auto start = std::chrono::steady_clock::now();
  Result result;
  if (!arguments_.program.empty()) {
    result = run_on_model(*backend_, job_for(trial), arguments_.program, trial.is_quiet);
  } else if (trial.workload == kTraceWorkload) {
    result = replay(trial);
  } else if (const PatternInfo* info = find_pattern(trial.workload)) {
    TrafficResult traffic = load_traffic().run(traffic_for(trial, info->pattern));
    result.outcome = std::move(traffic.outcome);
    result.metrics = std::move(traffic.metrics);
    result.series = std::move(traffic.series);
    result.time_us =
        static_cast<double>(result.metrics.at("cycles") * trial.system.period_ps()) / 1e6;
  } else {
    const Workload& workload = *find_kernels(trial.workload);
    Options options;
    options.size = arguments_.size;
    options.seed = arguments_.seed;
    options.flags = arguments_.workload_flags;
    if (arguments_.skip_barrier) options.skip_barrier = static_cast<int>(*arguments_.skip_barrier);
    if (matrix_ && workload.reads_matrix) options.matrix = &*matrix_;
    JobResult job = backend_->run(job_for(trial), [&](Pe& pe) {
      Outcome outcome = workload.run(pe, options);
      if (pe.rank() == 0) result.outcome = std::move(outcome);
    });
    result.clock = job.clock;
    result.time_us = job.time_us;
    result.metrics = std::move(job.metrics);
    result.series = std::move(job.series);
  }
  note_overflow(trial.workload, result);
  if (has_switch()) add_limits(result, trial.system, pes_);
  result.wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace weft::testbench
