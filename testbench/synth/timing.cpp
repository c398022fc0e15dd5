#include "timing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace weft::testbench::synth {
namespace {

// In FO4 delays.
constexpr double kAccess = 12;
constexpr double kUnregisteredAccess = 8;
constexpr double kSetup = 3;
constexpr double kEdge = 1;

std::string table(const char* name, double ns) {
  return fmt::format("{} (scalar) {{ values (\"{}\"); }} ", name, ns);
}

/// A bus, unless `bits` is 0.
std::string pin(const char* name, std::uint64_t bits, const std::string& attributes) {
  if (bits == 0) return fmt::format("pin ({}) {{ {} }}\n", name, attributes);
  return fmt::format("bus ({}) {{ bus_type : bits{}; {} }}\n", name, bits, attributes);
}

std::string cell_of(const Macro& macro, double fo4_ns) {
  constexpr const char* kInput = "direction : input; capacitance : 0.005; ";
  const std::string clocked =
      std::string(kInput) + "timing () { related_pin : \"clk_i\"; timing_type : setup_rising; " +
      table("rise_constraint", kSetup * fo4_ns) + table("fall_constraint", kSetup * fo4_ns) + "}";
  const double access_ns = (macro.has_read_register ? kAccess : kUnregisteredAccess) * fo4_ns;
  const std::string delays = table("cell_rise", access_ns) + table("cell_fall", access_ns) +
                             table("rise_transition", kEdge * fo4_ns) +
                             table("fall_transition", kEdge * fo4_ns);
  std::string arcs;
  if (macro.has_read_register) {
    arcs = "timing () { related_pin : \"clk_i\"; timing_type : rising_edge; " + delays + "}";
  }
  for (std::uint64_t bit = 0; !macro.has_read_register && bit < macro.address_bits; ++bit) {
    arcs += fmt::format(
        "timing () {{ related_pin : \"read_address_i[{}]\"; timing_sense : non_unate; {}}} ", bit,
        delays);
  }
  return fmt::format("cell ({}) {{\n", macro.cell) +
         pin("clk_i", 0, std::string(kInput) + "clock : true;") + pin("write_i", 0, clocked) +
         pin("write_address_i", macro.address_bits, clocked) +
         pin("write_data_i", macro.width, clocked) +
         (macro.has_read_register ? pin("read_i", 0, clocked) : "") +
         pin("read_address_i", macro.address_bits, macro.has_read_register ? clocked : kInput) +
         pin("read_data_o", macro.width, "direction : output; " + arcs) + "}\n";
}

}  // namespace

std::string liberty_of(const std::vector<Macro>& macros, double fo4_ns) {
  std::string text =
      "library (memories) {\ndelay_model : table_lookup;\ntime_unit : \"1ns\";\n"
      "capacitive_load_unit (1, pf);\n";
  for (const char* edge : {"rise", "fall"}) {
    text += fmt::format(
        "input_threshold_pct_{0} : 50;\noutput_threshold_pct_{0} : 50;\n"
        "slew_lower_threshold_pct_{0} : 20;\nslew_upper_threshold_pct_{0} : 80;\n",
        edge);
  }
  std::vector<std::uint64_t> widths;
  std::string cells;
  for (const Macro& macro : macros) {
    for (const std::uint64_t bits : {macro.width, macro.address_bits}) {
      if (std::ranges::count(widths, bits) != 0) continue;
      widths.push_back(bits);
      text += fmt::format(
          "type (bits{0}) {{ base_type : array; data_type : bit; bit_width : {0}; "
          "bit_from : {1}; bit_to : 0; }}\n",
          bits, bits - 1);
    }
    cells += cell_of(macro, fo4_ns);
  }
  return text + cells + "}\n";
}

std::string link_commands(const std::string& top, const std::string& more_liberty) {
  return fmt::format("read_liberty {}\n{}read_verilog netlist.v\nlink_design {}\n{}\n",
                     Library::kFile,
                     more_liberty.empty() ? "" : "read_liberty " + more_liberty + "\n", top,
                     "if {[catch {set_cmd_units -time ns}]} {set_units -time ns}");
}

std::vector<Synthesis::Path> read_paths(const std::string& report) {
  std::vector<Synthesis::Path> paths;
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    // START (CELL) END (CELL) SLACK
    std::istringstream words(line);
    Synthesis::Path path;
    std::string from_cell;
    std::string to_cell;
    if (words >> path.from >> from_cell >> path.to >> to_cell >> path.delay_ns &&
        from_cell.starts_with('(') && to_cell.starts_with('(')) {
      path.delay_ns = -path.delay_ns;
      paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace weft::testbench::synth
