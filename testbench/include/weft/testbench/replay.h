#pragma once
// How weft-traffic.so replays a user's trace on simulated GPUs (docs/traces.md).
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "weft/system/recording.h"
#include "weft/system/system.h"
#include "weft/testbench/workload.h"

namespace weft::input {
struct Trace;
}  // namespace weft::input

namespace weft::testbench {

inline constexpr const char* kTraceWorkload = "trace";

// The choices of the flags after `--`, each in the order of its names.
enum class PagePolicy : std::uint8_t { kInterleave, kFirstTouch, kOwner };
inline constexpr std::array<std::string_view, 3> kPagePolicies{"interleave", "first-touch",
                                                               "owner"};
enum class BlockPolicy : std::uint8_t { kContiguous, kRoundRobin };
inline constexpr std::array<std::string_view, 2> kBlockPolicies{"contiguous", "round-robin"};
enum class Pace : std::uint8_t { kCycles, kFree };
inline constexpr std::array<std::string_view, 2> kPaces{"cycles", "free"};

inline constexpr std::array<Flag, 3> kTraceFlags{{
    {"--placement", "Where pages lie (default: owner if there is that column, or else interleave)",
     kPagePolicies},
    {"--blocks", "How a kernel's blocks are dealt to the GPUs (default: contiguous)",
     kBlockPolicies},
    {"--pace", "Whether a CSV's rows wait for their cycle (default: cycles)", kPaces},
}};

struct ReplayJob {
  const input::Trace& trace;
  FlagValues flags{};
  bool modelled = false;  ///< On the model of the switch, not its RTL.
  System system{};
  Craft craft{};
  std::uint64_t seed = 1;
  Recording recording{};
};

struct ReplayResult {
  Outcome outcome;
  std::map<std::string, std::uint64_t> metrics;
  std::map<std::string, std::vector<std::uint64_t>> series;
  std::vector<std::string> warnings;
};

/// Throws InputError if the trace does not fit the machine or the flags, and RunError on a hang.
using ReplayEntry = ReplayResult (*)(const ReplayJob& job);

/// The name under which the module exports a ReplayEntry.
inline constexpr const char* kReplaySymbol = "weft_replay";

}  // namespace weft::testbench
