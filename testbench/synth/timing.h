#pragma once
// What OpenSTA is told, and what it says.
#include <string>
#include <vector>

#include "library.h"
#include "weft/testbench/synth.h"

namespace weft::testbench::synth {

/// A memory, as a cell of the netlist.
struct Macro {
  std::string cell;
  std::uint64_t width = 0;
  std::uint64_t address_bits = 0;
  bool has_read_register = true;
};

/// A Liberty file with the timing that docs/synthesis.md assumes of each.
std::string liberty_of(const std::vector<Macro>& macros, double fo4_ns);

/// Reads the library, then `more_liberty` unless it is empty, and netlist.v. Times are then in ns.
std::string link_commands(const std::string& top, const std::string& more_liberty);

/// The lines of `report_checks -format summary`, under a clock whose period is 0.
std::vector<Synthesis::Path> read_paths(const std::string& report);

}  // namespace weft::testbench::synth
