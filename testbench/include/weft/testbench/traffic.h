#pragma once
// The interface of the module weft-traffic.so, which drives the switches' ports directly.
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/system/recording.h"
#include "weft/system/system.h"
#include "weft/testbench/workload.h"

namespace weft::testbench {

enum class Pattern : std::uint8_t { kUniform, kReadLines, kReadSectors, kReadOneWay };

struct PatternInfo {
  Pattern pattern;
  std::string_view name;
  std::string_view summary;
};

inline constexpr std::array<PatternInfo, 4> kPatterns{{
    {Pattern::kUniform, "uniform", "Every kind of request, spread evenly over the other GPUs"},
    {Pattern::kReadLines, "read-lines", "Clusters read whole lines from each other"},
    {Pattern::kReadSectors, "read-sectors", "Clusters read one sector a line from each other"},
    {Pattern::kReadOneWay, "read-one-way", "The first cluster reads whole lines from the others"},
}};

/// Null if `name` is not a pattern's.
constexpr const PatternInfo* find_pattern(std::string_view name) {
  for (const PatternInfo& info : kPatterns) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

/// How hard a pattern drives the fabric.
struct Load {
  std::uint64_t outstanding = 512;        ///< Unanswered requests in each cluster, at most.
  std::optional<std::uint64_t> requests;  ///< In the whole run; the size decides if this does not.
  std::uint64_t interval_cycles = 0;      ///< Mean gap between a GPU's requests; 0 for no gap.
  std::uint64_t walkers = 0;              ///< In each GPU; each has one remote page walk in flight.
};

struct TrafficJob {
  Pattern pattern = Pattern::kUniform;
  bool modelled = false;  ///< On the model of the switch, not its RTL.
  Load load;
  Size size = Size::kSmall;
  System system;
  Craft craft;
  std::uint64_t seed = 1;
  Recording recording{};
};

struct TrafficResult {
  Outcome outcome;
  std::map<std::string, std::uint64_t> metrics;  ///< `cycles` and the fabric's, by dotted key.
  std::map<std::string, std::vector<std::uint64_t>> series{};
};

struct TrafficModule {
  /// Throws InputError if the job cannot run, and builds the switch if the cache lacks it.
  void (*prepare)(const TrafficJob& job);
  /// Throws RunError if the fabric hangs.
  TrafficResult (*run)(const TrafficJob& job);
};

/// The name under which the module exports its TrafficModule.
inline constexpr const char* kTrafficSymbol = "weft_traffic";

}  // namespace weft::testbench
