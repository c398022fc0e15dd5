#pragma once
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.h"
#include "weft/runtime/backend.h"
#include "weft/system/builder.h"
#include "weft/testbench/replay.h"
#include "weft/testbench/traffic.h"

namespace weft::testbench {

/// What differs between the runs of one command.
struct Trial {
  std::string workload;
  System system;
  Craft craft;
  bool is_quiet = false;  ///< Hides a program's standard output.
};

struct Result {
  Outcome outcome;
  ClockKind clock = ClockKind::kSimulated;
  double time_us = 0;
  double wall_s = 0;
  std::map<std::string, std::uint64_t> metrics;  ///< By dotted result key.
  std::map<std::string, std::vector<std::uint64_t>> series;
  std::vector<std::string> warnings;  ///< What the run found odd in its input or its answer.

  /// 0 if there is none.
  [[nodiscard]] std::uint64_t metric(const std::string& key) const {
    const auto found = metrics.find(key);
    return found == metrics.end() ? 0 : found->second;
  }

  /// The same, for arithmetic.
  [[nodiscard]] double real(const std::string& key) const {
    return static_cast<double>(metric(key));
  }
};

/// Writes a line to standard error.
void warn(std::string_view text);

/// Says on standard error if `craft` has a mechanism that cannot act.
void warn_of_idle_mechanisms(Craft craft);

/// Runs the workloads of a command line on its back end.
class Runner {
 public:
  /// Checks the flags against each other and reads the input, but runs and starts nothing.
  explicit Runner(const Arguments& arguments, const Overrides& varied = {});

  /// Puts other keys in place of those `varied`, and checks the flags against that machine.
  void vary(const Overrides& varied);

  [[nodiscard]] const System& system() const { return system_; }
  [[nodiscard]] unsigned pes() const { return pes_; }

  /// True if run() must be called in one process for each PE, under a launcher.
  [[nodiscard]] bool process_per_pe() const { return backend_->process_per_pe(); }

  /// True if packets cross a switch, as RTL or as its model.
  [[nodiscard]] bool has_switch() const { return !process_per_pe() && arguments_.on != "flow"; }

  /// True if this host has fewer real GPUs than the job has PEs.
  [[nodiscard]] bool pes_share_a_gpu() const { return real_gpus_ > 0 && pes_ > real_gpus_; }

  /// The most that share one of this host's real GPUs.
  [[nodiscard]] unsigned pes_per_gpu() const;

  /// Whether the user set `key`, rather than a preset or nobody.
  [[nodiscard]] bool was_given(const std::string& key) const;

  /// Runs this command line in one process for each PE, and waits for them.
  void launch_pes() const;

  /// What was read for --input.
  [[nodiscard]] std::vector<std::string> input_files() const;

  /// Whether `workload` runs on --input.
  [[nodiscard]] bool reads_input(const std::string& workload) const;

  /// Whether there is a trace, and its rows wait for their cycles.
  [[nodiscard]] bool is_paced() const;

  /// Whether `workload` has an answer for --output.
  [[nodiscard]] bool has_answer(const std::string& workload) const;

  /// Refuses a trial whose machine this back end cannot be. Builds nothing.
  void check(const Trial& trial) const;

  /// Refuses a trial that cannot run here, and builds what it needs. Call it before run().
  void prepare(const Trial& trial);

  /// A wrong answer is a result; a hang throws. Only PE 0's process gets the outcome.
  Result run(const Trial& trial);

  // For a command that has host code of its own, and no workload.
  [[nodiscard]] Job job_for(const Trial& trial) const;
  void prepare(const Job& job);
  void run(const Job& job, const PeMain& main) { backend_->run(job, main); }

 private:
  [[nodiscard]] const Workload* find_kernels(const std::string& name) const;
  [[nodiscard]] TrafficJob traffic_for(const Trial& trial, Pattern pattern) const;
  void read_trace();
  [[nodiscard]] Result replay(const Trial& trial) const;
  void choose_pes();

  // In runner_checks.cpp.
  void check_pes_can_open() const;
  void check_trace_fits() const;
  void check_workload(const std::string& name) const;
  void check_flags_are_used() const;
  void check_patterns_are_direct() const;
  void warn_of_idle_gpu_keys() const;
  void warn_of_idle_network_keys() const;
  void check_skip_barrier() const;

  const Arguments& arguments_;
  SystemBuilder unvaried_;
  SystemBuilder builder_;
  System system_;
  std::unique_ptr<Backend> backend_;
  std::span<const Workload> workloads_;
  unsigned pes_ = 0;
  unsigned real_gpus_ = 0;
  std::optional<input::SparseMatrix> matrix_;
  std::shared_ptr<const input::Trace> trace_;
};

}  // namespace weft::testbench
