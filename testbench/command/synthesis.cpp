#include "synthesis.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "installation.h"
#include "isolation.h"

namespace weft::testbench {

std::vector<Synthesis> synthesize(const std::vector<SynthJob>& jobs, unsigned at_a_time) {
  constexpr unsigned kMostByDefault = 4;  // Each may take a gigabyte.
  if (at_a_time == 0) {
    at_a_time = std::min(usable_processors(1), kMostByDefault);
  }
  const SynthModule& module = load_synth();
  std::vector<Synthesis> found(jobs.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t n = next++; n < jobs.size(); n = next++) found[n] = module.run(jobs[n]);
    } catch (...) {
      next = jobs.size();
      throw;
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min<std::size_t>(at_a_time, jobs.size())) {
    workers.push_back(std::async(std::launch::async, work));
  }
  for (std::future<void>& worker : workers) worker.get();
  return found;
}

std::uint64_t memory_bits(const Synthesis& found) {
  std::uint64_t bits = 0;
  for (const Synthesis::Memory& memory : found.memories) bits += memory.width * memory.depth;
  return bits;
}

double memory_area_um2(const Synthesis& found) {
  double area_um2 = 0;
  for (const Synthesis::Memory& memory : found.memories) area_um2 += memory.area_um2;
  return area_um2;
}

double period_ns(const Synthesis& found) { return found.paths.front().delay_ns; }

double fo4_ps_for_a_gigahertz(const Synthesis& found) {
  return 1000 * found.fo4_ns / period_ns(found);
}

void add_synthesis(Record& record, const Synthesis& found) {
  record.add("tool", found.tool);
  for (const auto& [key, count] : found.resources) record.add(key, count);
  if (found.paths.empty()) return;

  std::vector<Record> blocks;
  for (const Synthesis::Block& block : found.blocks) {
    Record& each = blocks.emplace_back();
    each.add("name", block.name);
    each.add("instances", block.instances);
    each.add("area_um2", block.area_um2);
    each.add("gates", block.area_um2 / found.gate_um2);
  }
  std::vector<Record> memories;
  for (const Synthesis::Memory& memory : found.memories) {
    Record& each = memories.emplace_back();
    each.add("name", memory.name);
    each.add("ports", memory.ports);
    each.add("width", memory.width);
    each.add("depth", memory.depth);
    each.add("bits", memory.width * memory.depth);
    each.add("area_um2", memory.area_um2);
  }
  std::vector<Record> paths;
  for (const Synthesis::Path& path : found.paths) {
    Record& each = paths.emplace_back();
    each.add("from", path.from);
    each.add("to", path.to);
    each.add("delay_ns", path.delay_ns);
  }
  record.add("library", found.library);
  record.add("area_um2", found.area_um2);
  record.add("gates", found.area_um2 / found.gate_um2);
  record.add("memory_bits", memory_bits(found));
  record.add("memory_area_um2", memory_area_um2(found));
  record.add("period_ns", period_ns(found));
  record.add("period_fo4", period_ns(found) / found.fo4_ns);
  record.add("fo4_ps", 1000 * found.fo4_ns);
  record.add("fo4_ps_for_1ghz", fo4_ps_for_a_gigahertz(found));
  record.add("blocks", std::move(blocks));
  record.add("memories", std::move(memories));
  record.add("paths", std::move(paths));
}

}  // namespace weft::testbench
