#include "limit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft::testbench {
namespace {

/// Of the padding that packets would have in flits of their own, the share that was sent. The
/// switches count their flits for the whole run only.
double padding_left(const Result& result, const System& system) {
  double unshared = 0;
  for (const auto& [key, values] : result.series) {
    if (!key.ends_with(".padding_bytes")) continue;
    for (const std::uint64_t bytes : values) unshared += static_cast<double>(bytes);
  }
  const double sent =
      (result.real("trunk.flits") * system.flit_bytes) - result.real("trunk.useful_bytes");
  return unshared == 0 ? 0 : std::max(sent, 0.0) / unshared;
}

double trunk_busy_cycles(const Result& result, const System& system) {
  std::vector<double> fullest;
  for (const TrunkUse& direction : trunk_use(result, system)) {
    fullest.resize(direction.intervals.size());
    for (std::size_t index = 0; index < fullest.size(); ++index) {
      const TrunkUse::Interval& interval = direction.intervals[index];
      fullest[index] = std::max(fullest[index], interval.busy * interval.cycles);
    }
  }
  double cycles = 0;
  for (const double each : fullest) cycles += each;
  return cycles;
}

double walker_busy_cycles(const Result& result, const System& system, unsigned pes) {
  const double walks = result.real("gpu.walks");
  if (walks == 0) return 0;
  double cycles = walks * system.gpu.l2.latency_cycles;
  for (const std::string type : {"latency_cycles.walk_request", "latency_cycles.walk_response"}) {
    cycles += result.real(type + ".count") * result.real(type + ".mean");
  }
  return cycles / system.gpu.walkers / pes;
}

}  // namespace

double trunk_bytes_per_cycle(const System& system) {
  return static_cast<double>(system.trunk.bytes_per_second) / static_cast<double>(system.clock_hz);
}

std::vector<TrunkUse> trunk_use(const Result& result, const System& system) {
  const double padding = padding_left(result, system);
  const double interval_cycles = result.real("timeline.interval_cycles");
  std::vector<TrunkUse> directions;
  for (unsigned from = 0; from < system.clusters; ++from) {
    for (unsigned to = 0; to < system.clusters; ++to) {
      const std::string prefix = fmt::format("timeline.{}_to_{}.", from, to);
      const auto useful_bytes = result.series.find(prefix + "useful_bytes");
      if (useful_bytes == result.series.end()) continue;
      const std::vector<std::uint64_t>& padding_bytes = result.series.at(prefix + "padding_bytes");
      TrunkUse direction{from, to, {}};
      double cycles_left = result.real("cycles");
      for (std::size_t index = 0; index < padding_bytes.size(); ++index) {
        const double cycles = std::clamp(cycles_left, 1.0, interval_cycles);
        cycles_left -= cycles;
        const double capacity = cycles * trunk_bytes_per_cycle(system);
        const auto useful = static_cast<double>(useful_bytes->second.at(index));
        const double busy = useful + (padding * static_cast<double>(padding_bytes[index]));
        direction.intervals.push_back({cycles, useful / capacity, busy / capacity});
      }
      directions.push_back(std::move(direction));
    }
  }
  return directions;
}

void add_limits(Result& result, const System& system, unsigned pes) {
  const double local_cycles_per_flit = static_cast<double>(system.flit_bytes * system.clock_hz) /
                                       static_cast<double>(system.local.bytes_per_second);
  const double busy_cycles[] = {trunk_busy_cycles(result, system),
                                result.real("busiest_local_link_flits") * local_cycles_per_flit,
                                walker_busy_cycles(result, system, pes),
                                result.real("in_flight_cycles")};
  static_assert(std::size(busy_cycles) == std::size(kLimits));
  for (std::size_t index = 0; index < std::size(kLimits); ++index) {
    const double exact = std::min(busy_cycles[index] / std::max(result.real("cycles"), 1.0), 1.0);
    const double share = std::round(exact * 1000) / 1000;
    result.outcome.figures[kLimits[index].key] = share;
    if (share >= kFullShare && index + 1 < std::size(kLimits)) {
      result.outcome.labels.try_emplace(kBindsKey, kLimits[index].name);
    }
  }
  for (const Limit& limit : kLimits) {
    if (result.outcome.figures[limit.key] < kBindingShare) continue;
    result.outcome.labels.try_emplace(kBindsKey, limit.name);
  }
  result.outcome.labels.try_emplace(kBindsKey, kNoLimit);
}

}  // namespace weft::testbench
