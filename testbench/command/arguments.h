#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench_options.h"
#include "board_options.h"
#include "grid.h"
#include "weft/system/recording.h"
#include "weft/system/system.h"
#include "weft/testbench/regress.h"
#include "weft/testbench/synth.h"
#include "weft/testbench/traffic.h"
#include "weft/testbench/workload.h"

namespace weft::testbench {

/// The command line, with each flag checked on its own. A flag that was not given is empty.
struct Arguments {
  void (*command)(const Arguments&) = nullptr;
  std::vector<std::string> as_typed;  ///< Without the program's name.

  std::vector<std::string> workloads;
  std::string on = "rtl";
  std::string paths_on;  ///< The --on of `weft info`, which has no default.
  std::string system;
  std::vector<std::string> settings;  ///< KEY=VALUE
  std::optional<unsigned> pes;
  std::optional<Craft> craft;
  Size size = Size::kSmall;
  std::uint64_t seed = 1;
  std::string input;
  std::string output;
  std::string json;
  std::string report;
  Recording recording;
  RegressOptions regress;
  BenchOptions bench;
  BoardOptions board;
  GridOptions grid;
  Target target = Target::kCells;
  std::string liberty;
  bool area = false;         ///< Of a comparison or sweep: also synthesizes each row's switch.
  std::optional<Load> load;  ///< What follows `--`, for traffic patterns.
  std::optional<unsigned> skip_barrier;  ///< What follows `--`, for other workloads.
  FlagValues workload_flags;             ///< Likewise.
  bool payloads = true;                  ///< Likewise.
  /// If the workload is a path: that path, and what follows `--`.
  std::vector<std::string> program;
};

/// Throws InputError. After --help or --version, which it prints, `command` is null.
Arguments parse_arguments(const std::vector<std::string>& words);

const char* to_string(Size size);

}  // namespace weft::testbench
