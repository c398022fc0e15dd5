#include "rtl/shape_cache.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "weft/sim/rtl_tools.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

namespace fs = std::filesystem;
using std::string_view_literals::operator""sv;

/// A top module, and the harness that makes it loadable.
struct Design {
  const char* top;
  const char* harness;
  const char* seam;
  const char* noun;
};
constexpr Design kSwitch{"weft_switch", "shape_module.cpp", "verilated_switch.h", "switch"};
constexpr Design kBoard{"weft_fpga", "board_module.cpp", "verilated_board.h", "FPGA top"};

Sources read_sources(const Design& design) {
  Sources sources = read_rtl();
  for (const char* name :
       {design.harness, design.seam, "verilated_harness.h", "verilated_printf.h"}) {
    sources[name] = read_text(prefix() / "share" / "weft" / "verilator" / name);
  }
  return sources;
}

std::string compiler_flags() {
  std::string flags =
      "-std=c++20 -fPIC -fvisibility=hidden -fno-stack-protector -I.. "
      "-include verilated_printf.h -DVL_PRINTF=weft_verilator_printf";
#ifdef __x86_64__
  // The flags are part of a module's name, so machines that share a cache each get one they can
  // run.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    flags += " -mavx2 -mbmi -mbmi2";
#endif
  return flags;
}

std::vector<std::string> verilator_command(const Design& design, const Shape& shape,
                                           const Instruments& instruments, bool is_netlist) {
  const bool coverage = !instruments.coverage_folder.empty();
  const bool waves = !instruments.waves_files.empty();
  const bool assertions = instruments.assertions || coverage || waves;

  const fs::path program = path_from_environment("WEFT_VERILATOR");
  std::vector<std::string> command{program.empty() ? "verilator" : program.string()};
  const auto add = [&](std::initializer_list<std::string> words) {
    command.insert(command.end(), words);
  };
  add({"--cc", "--exe", "--build", "-O3", "-Wno-fatal", "-o", "switch.so"});
  add({"--x-assign", "fast", "--x-initial", "unique"});
  add({"--top-module", design.top, "-F", std::string(design.top) + ".f", design.harness});
  add({"-CFLAGS", compiler_flags(), "-LDFLAGS", "-shared"});
  // A regression builds many shapes and runs each briefly.
  add({"-MAKEFLAGS", fmt::format("CXX=g++ LINK=g++ AR=ar OPT_GLOBAL=-O1 OPT_FAST={}",
                                 assertions ? "-O1" : "-O2")});
  // The switch runs about 5% faster without Verilator's data-flow pass.
  if (!assertions) add({"-fno-dfg"});
  // The compiler's time grows faster than a function's length, but splitting one costs some speed.
  if (assertions || shape.ports_per_switch() + shape.lanes_per_switch() > 6) {
    add({"--output-split-cfuncs", "2000"});
  }
  // Each file costs a second for Verilator's headers, which is most of a small shape's time.
  if (assertions && !is_netlist && shape.ports_per_switch() + shape.lanes_per_switch() <= 8) {
    add({"-MAKEFLAGS", "VM_PARALLEL_BUILDS=0"});
  }
  if (assertions) add({"--assert", "-CFLAGS", "-DWEFT_ASSERTIONS"});
  if (coverage) add({"--coverage-line"});
  if (waves) add({"--trace-fst", "--trace-structs"});
  for (const auto& [name, value] : shape.parameters()) {
    const bool is_fixed = &design == &kBoard && (name == "Clusters"sv || name == "Lanes"sv);
    if (!is_fixed && !is_netlist) add({fmt::format("-G{}={}", name, value)});
  }
  if (const std::optional<Craft>& craft = instruments.built_with) {
    for (const auto& [name, has] : mechanism_parameters(*craft)) {
      add({fmt::format("-G{}=1'b{:d}", name, has)});
    }
  }
  return command;
}

void build(const Sources& sources, std::vector<std::string> command, const fs::path& module) {
  const ScratchFolder scratch;
  scratch.write(sources);
  const unsigned jobs = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  command.insert(command.end(), {"-j", std::to_string(jobs)});
  // With ccache, Verilator's own library is compiled for the first shape only.
  if (fs::exists(WEFT_CCACHE))
    command.insert(command.end(), {"-MAKEFLAGS", "OBJCACHE=" WEFT_CCACHE});

  const fs::path log = fs::path(module).replace_extension(".log");
  const std::string if_missing = fmt::format(
      "this shape of the switch has not been built, and {} cannot be started: install Verilator",
      command[0]);
  if (!scratch.run(std::move(command), log, if_missing)) {
    throw UnavailableError(fmt::format("Verilating the switch failed; see {}", log.string()));
  }
  const fs::path partial = fs::path(module).replace_extension(".part");
  fs::copy_file(scratch.path() / "obj_dir" / "switch.so", partial,
                fs::copy_options::overwrite_existing);
  fs::rename(partial, module);
  fs::remove(log);
}

fs::path verilate(const Design& design, const Shape& shape, const Instruments& instruments) {
  const Sources sources = read_sources(design);
  const std::vector<std::string> command =
      verilator_command(design, shape, instruments, /*is_netlist=*/sources.contains("netlist.sv"));
  const std::string name = fmt::format("{}x{}-flit{}-lanes{}-{}", shape.clusters, shape.gpus,
                                       shape.flit_bytes, shape.lanes, digest(sources, command));
  const fs::path folder = cache_folder();
  fs::path module = folder / (name + ".so");
  if (fs::exists(module)) return module;

  const FileLock lock(folder / (name + ".lock"), "Verilate the switch");
  if (!fs::exists(module)) {
    fmt::print(stderr,
               "weft: Verilating the {} for {} clusters of {} GPU{}, {}-byte flits and {} lane{} "
               "a trunk; this is done once\n",
               design.noun, shape.clusters, shape.gpus, shape.gpus == 1 ? "" : "s",
               shape.flit_bytes, shape.lanes, shape.lanes == 1 ? "" : "s");
    build(sources, command, module);
  }
  return module;
}

}  // namespace

fs::path verilate(const Shape& shape, const Instruments& instruments) {
  return verilate(kSwitch, shape, instruments);
}

fs::path verilate_board(const Shape& shape) {
  Instruments instruments;
  instruments.assertions = true;
  return verilate(kBoard, shape, instruments);
}

void* load_entry(const fs::path& module, const char* name) {
  // Never unloaded: Verilator's library leaves thread-local destructors behind.
  void* const handle = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = handle == nullptr ? nullptr : dlsym(handle, name);
  if (entry == nullptr) {
    throw UnavailableError(
        fmt::format("cannot load a Verilated switch; delete it to build it again: {}",
                    dlerror()));  // NOLINT(concurrency-mt-unsafe)
  }
  return entry;
}

}  // namespace weft::sim
