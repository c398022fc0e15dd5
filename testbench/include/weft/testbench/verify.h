#pragma once
// The interface of the module weft-verify.so: the tests, checkers and functional bins of
// docs/test-plan.md.
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/sim/fabric.h"
#include "weft/sim/instruments.h"
#include "weft/system/system.h"

namespace weft::testbench {

struct TestInfo {
  std::string_view name;
  std::string_view summary;
  bool rtl_only = false;   ///< It needs the lanes' slots, or both kinds of switch.
  bool by_default = true;  ///< Otherwise it runs only when it is named.
};

/// Every test runs on every legal shape. Each sets `System::faults`, `pool` and `sequence` and the
/// wires' latencies from its seed, and only `stripped` needs the shape to be Verilated again.
inline constexpr std::array<TestInfo, 16> kTests{{
    {"random", "Random traffic without faults"},
    {"corrupt", "Random traffic with corrupted slots"},
    {"link-down", "Random traffic while lanes fall silent"},
    {"stall", "Random traffic while GPUs stall"},
    {"policy", "Random traffic while firmware changes the policy"},
    {"reset", "Random traffic while switches are reset"},
    {"storm", "Random traffic with every fault at once"},
    {"flood", "Every GPU floods the others with reads, writes and walks"},
    {"timing", "Idle latencies, the pooling window and the rate of a saturated lane"},
    {"registers", "Reset values, writable bits and refused accesses"},
    {"drops", "Packets that a switch must drop, beside ones that it must not"},
    {"restart", "Firmware stops and starts the trunks"},
    {"adapt", "Refetches turn trimming off in one region, until it is tried again"},
    {"equivalence", "The same traffic on `rtl` and on `systemc`, cycle for cycle", true},
    {"soak", "Any number of packets, a third with one slot in 1,000 corrupted", false, false},
    {"stripped", "Random traffic on switches built with the craft's mechanisms alone", true, false},
}};

/// Null if `name` is not a test's.
constexpr const TestInfo* find_test(std::string_view name) {
  for (const TestInfo& info : kTests) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

/// Everything that fixes a run of a test.
struct TestJob {
  std::string test;
  System system;
  Craft craft;
  sim::SwitchKind kind = sim::SwitchKind::kRtl;
  std::uint64_t seed = 1;
  std::uint64_t packets = 0;     ///< About how many to send; 0 leaves it to the test.
  sim::Instruments instruments;  ///< The checkers are added to its probes.
};

struct Failure {
  std::string cause;    ///< A few words that are the same for each failure of one check.
  std::string details;  ///< Where, what was expected and what was seen.
  std::int64_t cycle = 0;
};

struct Verdict {
  std::optional<Failure> failure;
  std::uint64_t packets = 0;  ///< That left a switch for a GPU.
  std::uint64_t cycles = 0;
  std::map<std::string, std::uint64_t> bins;  ///< Those that were hit, and how often.
};

/// The checkers of one run, for traffic that comes from elsewhere, such as a workload.
class Checkers {
 public:
  virtual ~Checkers() = default;

  /// For Instruments::probes. It throws RunError at the first check that fails.
  [[nodiscard]] virtual sim::Probe& probe() = 0;

  /// Call once, after the run. If it ended normally, pass the fabric's metrics: nothing may then be
  /// under way, and they must agree with what was seen. If it threw, pass null: the verdict then
  /// has a failure only if a check was the reason.
  [[nodiscard]] virtual Verdict finish(const sim::Metrics* metrics) = 0;
};

/// What the module exports, under the name `weft_verify`.
struct VerifyModule {
  /// Throws InputError or UnavailableError if the job cannot run. Any other error is a failure.
  Verdict (*run)(const TestJob& job);

  /// Every bin's name, such as "stitch.16.read_response+read_request". Those that start with
  /// "stitch." or "lane." need `rtl`, and the former each flit size.
  std::vector<std::string> (*bins)();

  std::unique_ptr<Checkers> (*make_checkers)(const System& system, sim::SwitchKind kind);
};

}  // namespace weft::testbench
