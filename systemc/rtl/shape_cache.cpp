#include "rtl/shape_cache.h"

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

Sources read_sources() {
  Sources sources = read_rtl();
  for (const char* name : {"shape_module.cpp", "verilated_switch.h"}) {
    sources[name] = read_text(prefix() / "share" / "weft" / "verilator" / name);
  }
  return sources;
}

std::string compiler_flags() {
  std::string flags =
      "-std=c++20 -fPIC -fvisibility=hidden -fno-stack-protector -I.. "
      "-include verilated_switch.h -DVL_PRINTF=weft_verilator_printf";
#ifdef __x86_64__
  // The flags are part of a module's name, so machines that share a cache each get one they can
  // run.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    flags += " -mavx2 -mbmi -mbmi2";
#endif
  return flags;
}

std::vector<std::string> verilator_command(const Shape& shape, const Instruments& instruments) {
  const bool coverage = !instruments.coverage_folder.empty();
  const bool waves = !instruments.waves_prefix.empty();
  const bool assertions = instruments.assertions || coverage || waves;

  const fs::path program = path_from_environment("WEFT_VERILATOR");
  std::vector<std::string> command{program.empty() ? "verilator" : program.string()};
  const auto add = [&](std::initializer_list<std::string> words) {
    command.insert(command.end(), words);
  };
  add({"--cc", "--exe", "--build", "-O3", "-Wno-fatal", "-o", "switch.so"});
  add({"--x-assign", "fast", "--x-initial", "unique"});
  add({"--top-module", "weft_switch", "-F", "weft_switch.f", "shape_module.cpp"});
  add({"-CFLAGS", compiler_flags(), "-LDFLAGS", "-shared"});
  // A regression builds many shapes and runs each briefly.
  add({"-MAKEFLAGS", fmt::format("CXX=g++ LINK=g++ AR=ar OPT_GLOBAL=-O1 OPT_FAST={}",
                                 assertions ? "-O1" : "-O2")});
  // The compiler's time grows faster than a function's length, but splitting one costs some speed.
  if (assertions || shape.ports_per_switch() + shape.lanes_per_switch() > 6) {
    add({"--output-split-cfuncs", "2000"});
  }
  // Each file costs a second for Verilator's headers, which is most of a small shape's time.
  if (assertions && shape.ports_per_switch() + shape.lanes_per_switch() <= 8) {
    add({"-MAKEFLAGS", "VM_PARALLEL_BUILDS=0"});
  }
  if (assertions) add({"--assert", "-CFLAGS", "-DWEFT_ASSERTIONS"});
  if (coverage) add({"--coverage-line"});
  if (waves) add({"--trace-fst", "--trace-structs"});
  for (const auto& [name, value] : shape.parameters()) add({fmt::format("-G{}={}", name, value)});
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

}  // namespace

fs::path verilate(const Shape& shape, const Instruments& instruments) {
  const Sources sources = read_sources();
  const std::vector<std::string> command = verilator_command(shape, instruments);
  const std::string name = fmt::format("{}x{}-flit{}-lanes{}-{}", shape.clusters, shape.gpus,
                                       shape.flit_bytes, shape.lanes, digest(sources, command));
  const fs::path folder = cache_folder();
  fs::path module = folder / (name + ".so");
  if (fs::exists(module)) return module;

  const FileLock lock(folder / (name + ".lock"), "Verilate the switch");
  if (!fs::exists(module)) {
    fmt::print(
        stderr,
        "weft: Verilating the switch for {} clusters of {} GPU{}, {}-byte flits and {} lane{} "
        "a trunk; this is done once\n",
        shape.clusters, shape.gpus, shape.gpus == 1 ? "" : "s", shape.flit_bytes, shape.lanes,
        shape.lanes == 1 ? "" : "s");
    build(sources, command, module);
  }
  return module;
}

}  // namespace weft::sim
