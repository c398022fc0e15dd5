// The switch in standard cells. Modules are mapped one by one, after constants and unused signals
// have been carried across them: so each has an area, and one that a mechanism leaves alone keeps
// it.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "flow.h"
#include "library.h"
#include "targets.h"
#include "timing.h"

namespace weft::testbench::synth {
namespace {

using nlohmann::json;

// An SRAM with two ports, in gate equivalents: each bit, and each column's drivers and sense
// amplifier.
constexpr double kGatesPerBit = 0.75;
constexpr double kGatesPerColumn = 20;

constexpr std::size_t kMostPaths = 10;

constexpr const char* kMap = R"( --keep-hierarchy
memory_collect
json -compat-int -o memories.json weft_ram* weft_register_file*
blackbox weft_ram* weft_register_file*
synth -top weft_switch -hieropt -noabc
rename -wire -suffix _flop t:$_*DFF*
rename -enumerate -pattern unnamed%_flop t:$_*DFF*
dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr abc.constr
opt_clean -purge
tee -q -o area.json stat -json -liberty cells.lib
flatten -noscopeinfo
splitnets
opt_clean -purge
write_verilog -noattr -noexpr -simple-lhs netlist.v
)";

constexpr const char* kTime = R"(
create_clock -name clk -period 0 [get_ports clk_i]
foreach port [all_inputs] {
  if {[get_full_name $port] != "clk_i"} {set_input_delay -clock clk 0 $port}
}
set_output_delay -clock clk 0 [all_outputs]
report_checks -path_delay max -group_count 5000 -format summary -digits 4
)";

struct Memory {
  Synthesis::Memory figures;
  Macro macro;
};

/// Yosys names a module TYPE$weft_switch.INSTANCE.
std::string type_of(const std::string& module) {
  const std::size_t start = module.starts_with('\\') ? 1 : 0;
  return module.substr(start, module.find('$') - start);
}

std::vector<Memory> read_memories(const std::string& report) {
  std::vector<Memory> memories;
  const json modules = json::parse(report).at("modules");
  for (const auto& [name, module] : modules.items()) {
    const json& sizes = module.at("cells").at("entries_q").at("parameters");
    const bool has_register = type_of(name) == "weft_ram";
    memories.push_back({{.name = name.substr(name.find('.') + 1),
                         .ports = has_register ? "1 write, 1 read" : "1 write, 1 unregistered read",
                         .width = sizes.at("WIDTH"),
                         .depth = sizes.at("SIZE")},
                        {'"' + name + '"', sizes.at("WIDTH"),
                         module.at("ports").at("read_address_i").at("bits").size(), has_register}});
  }
  return memories;
}

/// `stat` counts a module's area with that of the modules in it.
void read_blocks(const json& modules, Synthesis& found) {
  std::map<std::string, Synthesis::Block> blocks;
  for (const auto& [name, module] : modules.items()) {
    double area_um2 = module.value("area", 0.0);
    for (const auto& [cell, count] : module.at("num_cells_by_type").items()) {
      const auto inner = modules.find('\\' + cell);
      if (inner != modules.end()) area_um2 -= inner->value("area", 0.0) * count.get<double>();
    }
    Synthesis::Block& block = blocks[type_of(name)];
    block = {type_of(name), block.instances + 1, block.area_um2 + area_um2};
    found.area_um2 += area_um2;
  }
  for (const auto& [name, block] : blocks) {
    if (block.area_um2 > 0) found.blocks.push_back(block);
  }
  std::ranges::stable_sort(found.blocks, std::greater{}, &Synthesis::Block::area_um2);
}

/// Of a flop, its signal; of a memory, itself; both without a bit's number.
std::string rtl_name(std::string pin) {
  std::erase(pin, '\\');
  pin = pin.substr(0, pin.rfind('/'));
  if (pin.ends_with("_flop")) pin.resize(pin.size() - std::string_view("_flop").size());
  if (pin.ends_with(']')) pin.resize(pin.rfind('['));
  return pin;
}

/// The slowest path into each of the slowest signals. Instances that differ only in their numbers
/// count as one.
std::vector<Synthesis::Path> worst_paths(const std::string& report) {
  std::vector<Synthesis::Path> paths;
  std::set<std::string> ends;
  for (const Synthesis::Path& path : read_paths(report)) {
    std::string end = rtl_name(path.to);
    std::erase_if(end, [](char c) { return c >= '0' && c <= '9'; });
    if (paths.size() < kMostPaths && ends.insert(end).second) {
      paths.push_back({rtl_name(path.from), rtl_name(path.to), path.delay_ns});
    }
  }
  return paths;
}

}  // namespace

Synthesis map_to_cells(const SynthJob& job) {
  const Library library = measure_library(job.liberty);
  const auto timing_of = [&](const std::vector<Memory>& memories) {
    std::vector<Macro> macros;
    macros.reserve(memories.size());
    for (const Memory& memory : memories) macros.push_back(memory.macro);
    return liberty_of(macros, library.fo4_ns);
  };
  sim::Sources sources = sim::read_rtl();
  sources[Library::kFile] = library.text;
  sources["abc.constr"] = fmt::format("set_driving_cell {}\nset_load 0.02\n", library.inverter);
  sources["map.ys"] = read_command(job) + kMap;
  sources["time.tcl"] = link_commands("weft_switch", "memories.lib") + kTime;
  // So that the cache notices a change in what is assumed of memories.
  sources["sample.lib"] = liberty_of({{"a", 1, 1, true}, {"b", 1, 1, false}}, library.fo4_ns);
  const sim::Sources reports =
      cached(sources, {Tool::yosys(), Tool::sta()}, notice_of(job), [&](const Workbench& bench) {
        bench.run_yosys("map.ys");
        const std::string memories = bench.read("memories.json");
        bench.write({{"memories.lib", timing_of(read_memories(memories))}});
        return sim::Sources{{"area.json", bench.read("area.json")},
                            {"memories.json", memories},
                            {"timing.txt", bench.run_sta("time.tcl")}};
      });

  const json area = json::parse(reports.at("area.json"));
  Synthesis found;
  found.tool = area.at("creator");
  found.library = library.name;
  found.gate_um2 = library.gate_um2;
  found.fo4_ns = library.fo4_ns;
  read_blocks(area.at("modules"), found);
  for (auto [memory, macro] : read_memories(reports.at("memories.json"))) {
    const double gates = (kGatesPerBit * static_cast<double>(memory.depth)) + kGatesPerColumn;
    memory.area_um2 = gates * static_cast<double>(memory.width) * library.gate_um2;
    found.memories.push_back(memory);
  }
  found.paths = worst_paths(reports.at("timing.txt"));
  return found;
}

}  // namespace weft::testbench::synth
