#pragma once
// The files that belong to this `weft`, found from its own path. Modules stay loaded until exit.
// A module that is missing or does not load is an UnavailableError.
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weft/runtime/backend.h"
#include "weft/testbench/board.h"
#include "weft/testbench/regress.h"
#include "weft/testbench/replay.h"
#include "weft/testbench/synth.h"
#include "weft/testbench/traffic.h"
#include "weft/testbench/workload.h"

namespace weft::testbench {

std::filesystem::path own_path();
std::filesystem::path module_folder();

/// Every back end that --on accepts, built here or not.
const std::vector<std::string>& backend_names();

std::unique_ptr<Backend> load_backend(const std::string& name);
std::span<const Workload> load_workloads(KernelBuild build);
const TrafficModule& load_traffic();
ReplayEntry load_replay();
const RegressModule& load_regress();
const SynthModule& load_synth();
const BoardModule& load_board();
const VerifyModule& load_verify();

/// Starts MPI, in a process that a launcher has started.
Team& join_team();

/// The RTL that `--on rtl` runs.
std::filesystem::path rtl_folder();

std::filesystem::path preset_folder();
/// Sorted.
std::vector<std::string> preset_names();
std::filesystem::path preset_path(const std::string& name);

}  // namespace weft::testbench
