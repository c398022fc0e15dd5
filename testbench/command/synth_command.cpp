#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "commands.h"
#include "csv.h"
#include "installation.h"
#include "machine.h"
#include "results.h"
#include "synthesis.h"
#include "table.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"

namespace weft::testbench {
namespace {

struct Design {
  Overrides point;
  SynthJob job;
  Synthesis found{};
};

std::vector<Design> plan(const Arguments& arguments) {
  std::vector<std::string> crafts = arguments.grid.crafts;
  if (crafts.empty()) crafts = {to_string(Craft::all())};
  if (std::ranges::count(crafts, kIdeal) != 0) {
    throw InputError("--craft: ideal is a machine; use --craft none with --vary trunk.bandwidth");
  }
  if (!arguments.liberty.empty() && arguments.target != Target::kCells) {
    throw InputError("--liberty is for standard cells; leave it or --target out");
  }
  std::vector<Design> designs;
  for (const Overrides& point : arguments.grid.points(crafts.size())) {
    SystemBuilder builder = describe_machine(arguments);
    for (const auto& [key, value] : point) builder.set(key, value, "--vary");
    for (const std::string& craft : crafts) {
      designs.push_back(
          {point, {builder.build(), parse_craft(craft), arguments.target, arguments.liberty}});
      locating(builder, [&] { load_synth().check(designs.back().job); });
    }
  }
  for (const std::string& craft : crafts) {
    // Beside `pack`, the logic of `stitch` is still a choice for the firmware.
    if (const Craft built = parse_craft(craft); !built.pack) warn_of_idle_mechanisms(built);
  }
  return designs;
}

Record to_record(const Design& design) {
  Record record;
  record.add("craft", to_string(design.job.craft));
  record.add("target", kTargetNames.at(static_cast<std::size_t>(design.job.target)));
  add_synthesis(record, design.found);
  return record;
}

void print_details(const Synthesis& found) {
  Table blocks(1);
  blocks.add({"block", "instances", "um2", "gates", "share"});
  for (const Synthesis::Block& block : found.blocks) {
    blocks.add({block.name, std::to_string(block.instances), rounded(block.area_um2),
                rounded(block.area_um2 / found.gate_um2),
                percent(block.area_um2 / found.area_um2)});
  }
  blocks.add({});
  blocks.print();

  Table memories(2);
  memories.add({"memory", "ports", "words", "width", "bits", "SRAM um2"});
  for (const Synthesis::Memory& memory : found.memories) {
    memories.add({memory.name, memory.ports, with_commas(memory.depth), with_commas(memory.width),
                  with_commas(memory.depth * memory.width), rounded(memory.area_um2)});
  }
  memories.add({});
  memories.print();

  Table paths(2);
  paths.add({"path from", "to", "ns"});
  for (const Synthesis::Path& path : found.paths) {
    paths.add({path.from, path.to, fmt::format("{:.2f}", path.delay_ns)});
  }
  paths.add({});
  paths.print();
}

std::vector<std::string> cells_of(const Design& design, const Design& baseline) {
  const Synthesis& found = design.found;
  if (design.job.target != Target::kCells) {
    const auto count = [&](const char* key) { return with_commas(found.resources.at(key)); };
    return {count("luts"), count("flip_flops"), count("block_rams")};
  }
  const auto change = [&](auto figure) {
    if (&baseline == &design) return std::string();
    return fmt::format("{:+.1f}%", 100 * ((figure(found) / figure(baseline.found)) - 1));
  };
  return {rounded(found.area_um2),
          change([](const Synthesis& of) { return of.area_um2; }),
          rounded(found.area_um2 / found.gate_um2),
          with_commas(memory_bits(found)),
          rounded(memory_area_um2(found)),
          fmt::format("{:.2f}", period_ns(found)),
          change(period_ns),
          fmt::format("{:.1f}", period_ns(found) / found.fo4_ns),
          fmt::format("{:.1f}", fo4_ps_for_a_gigahertz(found))};
}

void print_summary(const Arguments& arguments, const std::vector<Design>& designs) {
  const bool is_cells = arguments.target == Target::kCells;
  std::vector<std::string> titles{"craft"};
  for (const Axis& axis : arguments.grid.axes) titles.push_back(axis.key);
  Table table(titles.size());
  if (is_cells) {
    titles.insert(titles.end(), {"logic um2", "", "gates", "memory bits", "SRAM um2", "period ns",
                                 "", "in FO4", "FO4 for 1 GHz, ps"});
  } else {
    titles.insert(titles.end(), {"LUTs", "flip-flops", "block RAMs"});
  }
  table.add(titles);
  for (const Design& design : designs) {
    // Without a `none` at its point, a row is set beside the first of its craft.
    auto baseline = std::ranges::find_if(designs, [&](const Design& other) {
      return other.point == design.point && other.job.craft == Craft{};
    });
    if (baseline == designs.end()) {
      baseline = std::ranges::find_if(
          designs, [&](const Design& other) { return other.job.craft == design.job.craft; });
    }
    std::vector<std::string> row{to_string(design.job.craft)};
    for (const auto& [key, value] : design.point) row.push_back(value);
    for (const std::string& cell : cells_of(design, *baseline)) {
      row.push_back(cell);
    }
    table.add(row);
  }
  table.print();
  const Synthesis& first = designs.front().found;
  fmt::print("\nSynthesis estimates for one switch, by {}, ", first.tool);
  if (is_cells) {
    fmt::print("in {} (an FO4 is {:.1f} ps), without wires or a clock tree.\n", first.library,
               1000 * first.fo4_ns);
  } else {
    fmt::print("before place and route. A block RAM is 18 kbit.\n");
  }
}

}  // namespace

void synth_command(const Arguments& arguments) {
  const ResultFiles files(arguments);
  std::vector<Design> designs = plan(arguments);
  const auto start = std::chrono::steady_clock::now();
  std::vector<SynthJob> jobs;
  jobs.reserve(designs.size());
  for (const Design& design : designs) jobs.push_back(design.job);
  const std::vector<Synthesis> found = synthesize(jobs, arguments.grid.jobs);
  for (std::size_t n = 0; n < designs.size(); ++n) designs[n].found = found[n];
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;

  if (designs.size() == 1 && arguments.target == Target::kCells) print_details(found.front());
  print_summary(arguments, designs);

  std::vector<std::string> columns{"craft"};
  for (const Axis& axis : arguments.grid.axes) columns.push_back("system." + axis.key);
  CsvTable csv(columns);
  std::vector<Record> rows;
  for (const Design& design : designs) {
    Record& row = rows.emplace_back(to_record(design));
    for (const Setting& setting : settings_of(design.job.system)) {
      if (std::ranges::count(columns, "system." + setting.key) != 0) add_setting(row, setting);
    }
    csv.set(rows.size(), row);
  }
  files.write_output(csv.text());
  Record record = to_record(designs.front());
  record.add("rows", std::move(rows));
  files.write_json(record, designs.front().job.system, wall.count());
}

}  // namespace weft::testbench
