// The switch in an FPGA's primitives, before place and route.
#include <nlohmann/json.hpp>
#include <span>

#include "flow.h"
#include "targets.h"

namespace weft::testbench::synth {
namespace {

/// Each cell whose name starts so takes this many of a resource.
struct Primitive {
  std::string_view prefix;
  const char* resource;
  unsigned count = 1;
};

// A distributed RAM also takes the LUTs of its write port. Block RAMs count in units of 18 kbit.
constexpr Primitive kEcp5[] = {{"LUT4", "luts"},
                               {"CCU2C", "luts", 2},
                               {"TRELLIS_DPR16X4", "luts", 6},
                               {"TRELLIS_FF", "flip_flops"},
                               {"DP16KD", "block_rams"},
                               {"PDPW16KD", "block_rams"}};
constexpr Primitive kXilinx[] = {{"LUT", "luts"},
                                 {"INV", "luts"},
                                 {"SRL", "luts"},
                                 {"RAM32M16", "luts", 8},
                                 {"RAM64M8", "luts", 8},
                                 {"RAM32M", "luts", 4},
                                 {"RAM64M", "luts", 4},
                                 {"RAM32X16DR8", "luts", 8},
                                 {"RAM64X8SW", "luts", 8},
                                 {"RAM64X1D", "luts", 2},
                                 {"RAM128X1D", "luts", 4},
                                 {"RAM256X1D", "luts", 8},
                                 {"FD", "flip_flops"},
                                 {"RAMB18", "block_rams"},
                                 {"RAMB36", "block_rams", 2}};

}  // namespace

Synthesis map_to_fpga(const SynthJob& job) {
  const bool is_ecp5 = job.target == Target::kEcp5;
  sim::Sources sources = sim::read_rtl();
  sources["map.ys"] = read_command(job) +
                      (is_ecp5 ? "\nsynth_ecp5 -run :check"
                               : "\nsynth_xilinx -family xcup -flatten -noiopad -noclkbuf") +
                      " -top weft_switch\ntee -q -o area.json stat -json\n";
  const sim::Sources reports =
      cached(sources, {Tool::yosys()}, notice_of(job), [](const Workbench& bench) {
        bench.run_yosys("map.ys");
        return sim::Sources{{"area.json", bench.read("area.json")}};
      });

  const nlohmann::json area = nlohmann::json::parse(reports.at("area.json"));
  Synthesis found;
  found.tool = area.at("creator");
  found.resources = {{"luts", 0}, {"flip_flops", 0}, {"block_rams", 0}};
  const auto primitives = is_ecp5 ? std::span<const Primitive>(kEcp5) : kXilinx;
  for (const auto& [cell, count] : area.at("design").at("num_cells_by_type").items()) {
    if (cell.starts_with('$')) continue;
    found.resources["cells." + cell] = count;
    for (const Primitive& primitive : primitives) {
      if (!cell.starts_with(primitive.prefix)) continue;
      found.resources[primitive.resource] += primitive.count * count.get<std::uint64_t>();
      break;
    }
  }
  return found;
}

}  // namespace weft::testbench::synth
