#include "library.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "flow.h"
#include "timing.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench::synth {
namespace {

constexpr const char* kPackaged = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib";
constexpr std::uintmax_t kMostBytes = 1U << 30U;

/// Chains in which each inverter drives four. The long one has four stages more, so the difference
/// leaves out the ends.
constexpr const char* kYardsticks = R"(
module inverter(input a, output y); assign y = ~a; endmodule
module gate(input a, input b, output y); assign y = ~(a & b); endmodule
module stage(input a, output [3:0] y);
  inverter n0(a, y[0]), n1(a, y[1]), n2(a, y[2]), n3(a, y[3]);
endmodule
module yardsticks(input a, input b, output y, output [31:0] n);
  gate g(a, b, y);
  stage s0(a, n[3:0]), s1(n[0], n[7:4]), s2(n[4], n[11:8]), s3(n[8], n[15:12]),
      s4(n[12], n[19:16]), s5(n[16], n[23:20]), s6(n[20], n[27:24]), s7(n[24], n[31:28]);
endmodule
)";
constexpr double kStagesBetween = 4;

constexpr const char* kMap = R"(
read_verilog yardsticks.v
synth -top yardsticks -noabc
abc -liberty cells.lib -script +strash;map,-a
opt_clean -purge
tee -q -o area.json stat -json -liberty cells.lib
flatten
opt_clean -purge
write_verilog -noattr -noexpr -simple-lhs netlist.v
)";

constexpr const char* kTime = R"(
create_clock -name clk -period 0
set_input_delay -clock clk 0 [all_inputs]
set_output_delay -clock clk 0 [all_outputs]
report_checks -to [get_ports {n[24]}] -format summary -digits 5
report_checks -to [get_ports {n[8]}] -format summary -digits 5
)";

/// What stands in the first `library (...)`; empty if there is none.
std::string name_in(const std::string& text) {
  for (std::size_t at = 0; (at = text.find("library", at)) != std::string::npos; ++at) {
    const std::size_t open = text.find_first_not_of(" \t", at + std::string("library").size());
    if (open == std::string::npos || text[open] != '(') continue;
    const std::size_t close = text.find_first_of(")\n", open);
    if (close == std::string::npos || text[close] != ')') continue;
    const std::size_t brace = text.find_first_not_of(" \t\r\n", close + 1);
    if (brace == std::string::npos || text[brace] != '{') continue;
    std::string name(trim(std::string_view(text).substr(open + 1, close - open - 1)));
    std::erase(name, '"');
    return name;
  }
  return "";
}

}  // namespace

std::string read_liberty(const std::string& path) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path.empty() ? kPackaged : path, error);
  if (error && path.empty()) {
    throw UnavailableError(
        "the packaged cell library is missing; run scripts/setup-synth, or apt-get install "
        "qflow-tech-osu018, or name yours with --liberty");
  }
  if (error) throw InputError(fmt::format("--liberty: cannot read {}: {}", path, error.message()));
  if (bytes > kMostBytes) throw InputError(fmt::format("--liberty: {} is over 1 GiB", path));
  std::string text = sim::read_text(path.empty() ? kPackaged : path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  if (name_in(text).empty()) {
    throw InputError(
        fmt::format("--liberty: {} has no 'library (NAME) {{'; give a Liberty file as plain text, "
                    "not compressed",
                    path));
  }
  return text;
}

Library measure_library(const std::string& path) {
  Library library;
  library.text = read_liberty(path);
  library.name = name_in(library.text);
  const sim::Sources sources{{Library::kFile, library.text},
                             {"yardsticks.v", kYardsticks},
                             {"map.ys", kMap},
                             {"time.tcl", link_commands("yardsticks", "") + kTime}};
  sim::Sources reports;
  try {
    reports = cached(sources, {Tool::yosys(), Tool::sta()}, "", [](const Workbench& bench) {
      bench.run_yosys("map.ys");
      return sim::Sources{{"area.json", bench.read("area.json")},
                          {"timing.txt", bench.run_sta("time.tcl")}};
    });
  } catch (const UnavailableError& error) {
    if (path.empty() || std::string_view(error.what()).find("; see ") == std::string::npos) throw;
    throw InputError(fmt::format("--liberty: {} cannot be used: {}", path, error.what()));
  }

  const nlohmann::json modules = nlohmann::json::parse(reports.at("area.json")).at("modules");
  library.inverter = modules.at("\\inverter").at("num_cells_by_type").begin().key();
  library.gate_um2 = modules.at("\\gate").value("area", 0.0);
  const std::vector<Synthesis::Path> ends = read_paths(reports.at("timing.txt"));
  if (ends.size() == 2) library.fo4_ns = (ends[0].delay_ns - ends[1].delay_ns) / kStagesBetween;
  if (library.gate_um2 <= 0 || library.fo4_ns <= 0) {
    throw InputError(
        fmt::format("--liberty: {} gives its inverter or NAND no area or delay", path));
  }
  return library;
}

}  // namespace weft::testbench::synth
