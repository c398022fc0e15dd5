#pragma once
#include <cstdint>
#include <limits>
#include <span>
#include <string>

namespace weft {

/// Is shown each packet that enters or leaves a simulated switch. Ports count across the machine.
class PacketTap {
 public:
  virtual ~PacketTap() = default;
  virtual void entered(unsigned port, std::span<const std::uint32_t> words) = 0;
  virtual void left(unsigned port, std::span<const std::uint32_t> words) = 0;
};

/// The files in which a simulation leaves its history (docs/regression.md). Empty means none.
struct Recording {
  std::string waves_prefix;  ///< Switch n's signals go to `waves_prefix`.n.fst.
  std::string trace_path;
  std::string accesses_path{};  ///< The whole run's, as a CSV that `weft run trace` replays.
  PacketTap* tap = nullptr;

  /// The cycles that both cover. The switches boot before cycle 0.
  std::int64_t first_cycle = std::numeric_limits<std::int64_t>::min();
  std::int64_t last_cycle = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] bool empty() const { return waves_prefix.empty() && trace_path.empty(); }
  friend bool operator==(const Recording&, const Recording&) = default;
};

}  // namespace weft
