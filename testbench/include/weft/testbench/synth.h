#pragma once
// Area and timing of one switch (docs/synthesis.md). Every figure is a synthesis estimate.
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "weft/system/system.h"

namespace weft::testbench {

enum class Target : std::uint8_t { kCells, kEcp5, kXilinx };
inline constexpr std::array<const char*, 3> kTargetNames{"cells", "ecp5", "xilinx"};

struct SynthJob {
  System system;
  Craft craft;  ///< The logic of every other mechanism is left out.
  Target target = Target::kCells;
  std::string liberty{};  ///< A cell library's path; empty for the packaged one.
};

struct Synthesis {
  /// All instances of one module, without the modules inside them.
  struct Block {
    std::string name;
    std::uint64_t instances = 0;
    double area_um2 = 0;
  };

  struct Memory {
    std::string name;
    std::string ports;
    std::uint64_t width = 0;
    std::uint64_t depth = 0;
    double area_um2 = 0;
  };

  struct Path {
    std::string from;
    std::string to;
    double delay_ns = 0;
  };

  std::string tool;

  // For Target::kCells.
  std::string library;
  double gate_um2 = 0;  ///< The smallest two-input NAND.
  double fo4_ns = 0;
  double area_um2 = 0;        ///< Logic only.
  std::vector<Block> blocks;  ///< Largest first.
  std::vector<Memory> memories;
  std::vector<Path> paths;  ///< Slowest first, which gives the period.

  /// For an FPGA, by result key.
  std::map<std::string, std::uint64_t> resources;
};

/// What the module exports, under the name kSynthSymbol. Both throw InputError or
/// UnavailableError.
struct SynthModule {
  /// Refuses a job whose shape, library or tools are wrong, and runs no synthesis.
  void (*check)(const SynthJob& job);

  /// From the cache if it is there.
  Synthesis (*run)(const SynthJob& job);
};
inline constexpr const char* kSynthSymbol = "weft_synth";

}  // namespace weft::testbench
