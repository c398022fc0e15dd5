#include "runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "installation.h"
#include "launcher.h"
#include "limit.h"
#include "machine.h"
#include "program.h"
#include "weft/input/read_matrix.h"
#include "weft/input/trace.h"
#include "weft/mps/daemon.h"
#include "weft/runtime/pe.h"
#include "weft/system/error.h"

namespace weft::testbench {
namespace {

SystemBuilder with(SystemBuilder builder, const Overrides& varied) {
  for (const auto& [key, value] : varied) builder.set(key, value, "--vary");
  return builder;
}

double time_of_cycles_us(const Result& result, const System& system) {
  return static_cast<double>(result.metrics.at("cycles") * system.period_ps()) / 1e6;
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
  result.time_us = time_of_cycles_us(result, trial.system);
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
  locating(builder_, [&] {
    backend_->check(job_for(trial));
    if (const PatternInfo* const info = find_pattern(trial.workload)) {
      TrafficJob traffic = traffic_for(trial, info->pattern);
      traffic.modelled = true;  // The same checks, with nothing to build.
      load_traffic().prepare(traffic);
    }
  });
}

void Runner::prepare(const Trial& trial) {
  const PatternInfo* const info = find_pattern(trial.workload);
  if (info == nullptr) return prepare(job_for(trial));
  locating(builder_, [&] { load_traffic().prepare(traffic_for(trial, info->pattern)); });
}

void Runner::prepare(const Job& job) {
  locating(builder_, [&] { backend_->prepare(job); });
}

bool Runner::was_given(const std::string& key) const {
  return is_given(builder_, key) && !builder_.locate(key).starts_with(preset_folder().string());
}

unsigned Runner::pes_per_gpu() const {
  const unsigned here = launched_on_this_host().value_or(pes_);
  return real_gpus_ == 0 ? 1 : (here + real_gpus_ - 1) / real_gpus_;
}

void Runner::launch_pes() const {
  check_pes_can_open();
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
    result.time_us = time_of_cycles_us(result, trial.system);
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
