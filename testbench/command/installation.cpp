#include "installation.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "launcher.h"
#include "weft/system/error.h"

namespace weft::testbench {
namespace {

namespace fs = std::filesystem;

fs::path prefix() { return own_path().parent_path().parent_path(); }

/// `needs` is what the build must find to make this module.
void* find_symbol(const std::string& module, const char* symbol, std::string_view needs) {
  const fs::path path = module_folder() / (module + ".so");
  if (!fs::exists(path)) {
    throw UnavailableError(
        fmt::format("{} was not built; the build makes it only where it finds {}",
                    path.filename().string(), needs));
  }
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr)
    throw UnavailableError(fmt::format("cannot load {}: {}", module, dlerror()));
  return address;
}

constexpr std::string_view kModelTools = "SystemC";
constexpr std::string_view kCudaTools = "MPI and the CUDA Toolkit's nvcc";

}  // namespace

fs::path own_path() { return fs::read_symlink("/proc/self/exe"); }

fs::path module_folder() { return prefix() / "lib/weft"; }

const std::vector<std::string>& backend_names() {
  static const std::vector<std::string> names{"rtl", "systemc", "flow", "cpu", "gpu"};
  return names;
}

std::unique_ptr<Backend> load_backend(const std::string& name) {
  const std::string_view needs = name == "gpu"   ? kCudaTools
                                 : name == "cpu" ? "Boost.Context"
                                                 : kModelTools;
  const auto create =
      reinterpret_cast<BackendEntry>(find_symbol("weft-backend-" + name, kBackendEntryName, needs));
  std::unique_ptr<Backend> backend(create(kBackendVersion));
  if (!backend) {
    throw UnavailableError(fmt::format(
        "the {} back end is from another version of Weft; build or install it again", name));
  }
  return backend;
}

std::span<const Workload> load_workloads(KernelBuild build) {
  void* list = build == KernelBuild::kCuda
                   ? find_symbol("weft-workloads-cuda", kWorkloadsSymbol, kCudaTools)
                   : find_symbol("weft-workloads-fiber", kWorkloadsSymbol, "Boost.Context");
  std::span<const Workload> workloads;
  reinterpret_cast<ListWorkloads>(list)(workloads);
  return workloads;
}

const TrafficModule& load_traffic() {
  return *static_cast<const TrafficModule*>(
      find_symbol("weft-traffic", kTrafficSymbol, kModelTools));
}

ReplayEntry load_replay() {
  return *static_cast<const ReplayEntry*>(find_symbol("weft-traffic", kReplaySymbol, kModelTools));
}

const RegressModule& load_regress() {
  return *static_cast<const RegressModule*>(
      find_symbol("weft-regress", kRegressSymbol, kModelTools));
}

const SynthModule& load_synth() {
  return *static_cast<const SynthModule*>(find_symbol("weft-synth", kSynthSymbol, kModelTools));
}

const BoardModule& load_board() {
  return *static_cast<const BoardModule*>(find_symbol("weft-board-sim", kBoardSymbol, kModelTools));
}

const VerifyModule& load_verify() {
  return *static_cast<const VerifyModule*>(find_symbol("weft-verify", "weft_verify", kModelTools));
}

Team& join_team() {
  return *reinterpret_cast<JoinTeam>(find_symbol("weft-regress-mpi", kJoinTeamSymbol, "MPI"))();
}

fs::path rtl_folder() {
  return fs::weakly_canonical(edited_rtl_folder().value_or(prefix() / "share/weft/rtl"));
}

fs::path preset_folder() { return prefix() / "share/weft/presets"; }

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  std::error_code no_folder;
  for (const fs::directory_entry& file : fs::directory_iterator(preset_folder(), no_folder)) {
    if (file.path().extension() == ".toml") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

fs::path preset_path(const std::string& name) { return preset_folder() / (name + ".toml"); }

}  // namespace weft::testbench
