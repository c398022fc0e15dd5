#pragma once
// The failure detector. A host or a kernel may run it, on its own clock: the one who is watched
// only counts.
#include <cstdint>

#include "weft/device/types.h"

namespace weft::ring {

enum class Health : std::uint8_t { kHealthy, kDegraded, kFailed, kRecovering, kStopped };

struct HealthRules {
  /// Silence beyond the usual that counts as failure. Half of it counts as degraded.
  std::uint64_t grace_ns = 1'000'000'000;
  /// Silence that counts as failure whatever is usual.
  std::uint64_t stale_ns = 5'000'000'000;
  std::uint64_t error_window_ns = 10'000'000'000;
  unsigned degraded_errors = 3;  ///< In one window.
  unsigned failed_errors = 10;
};

/// What the watched one publishes. Both only count up, and may wrap.
struct Pulse {
  std::uint32_t beats;
  std::uint32_t errors;
};

/// What an observer remembers of one kernel. It learns the time between beats as TCP learns a round
/// trip: a moving mean, and four times a moving deviation.
struct alignas(16) HealthRecord {
  /// A kernel has been started, and has `rules.stale_ns` for its first beat.
  WEFT_HOST_DEVICE void expect(Pulse pulse, std::uint64_t now_ns) {
    heard_ns = now_ns;
    seen = pulse;
    errors_now = errors_before = 0;
    health = Health::kRecovering;
  }

  /// Takes in the pulse as it is now. Only expect() leads out of kFailed and kStopped.
  WEFT_HOST_DEVICE Health check(Pulse pulse, std::uint64_t now_ns, const HealthRules& rules) {
    if (health == Health::kFailed || health == Health::kStopped) return health;
    const float errors = count_errors(pulse.errors - seen.errors, now_ns, rules.error_window_ns);
    if (const std::uint32_t beats = pulse.beats - seen.beats; beats != 0) {
      if (health != Health::kRecovering) {
        learn(static_cast<float>(now_ns - heard_ns) / static_cast<float>(beats));
      }
      heard_ns = now_ns;
      health = Health::kHealthy;
    }
    seen = pulse;

    const auto silence_ns = static_cast<float>(now_ns - heard_ns);
    if (now_ns - heard_ns > rules.stale_ns) return health = Health::kFailed;
    if (health == Health::kRecovering) return health;
    const float usual_ns = mean_ns + 4 * deviation_ns;
    const float limit_ns = static_cast<float>(rules.grace_ns) + 2 * usual_ns;
    if (silence_ns > limit_ns) {
      learn(silence_ns);  // It may only be slow, and then its successor gets longer.
      return health = Health::kFailed;
    }
    if (errors >= static_cast<float>(rules.failed_errors)) return health = Health::kFailed;
    const bool is_degraded =
        silence_ns > limit_ns / 2 || errors >= static_cast<float>(rules.degraded_errors);
    return health = is_degraded ? Health::kDegraded : Health::kHealthy;
  }

  std::uint64_t heard_ns = 0;
  Pulse seen{};
  float mean_ns = 0;
  float deviation_ns = 0;
  std::uint16_t window = 0;  ///< The number of the window of `errors_now`.
  std::uint16_t errors_now = 0;
  std::uint16_t errors_before = 0;
  Health health = Health::kStopped;

 private:
  WEFT_HOST_DEVICE void learn(float interval_ns) {
    const float error_ns = interval_ns - mean_ns;
    mean_ns += error_ns / 8;
    deviation_ns += ((error_ns < 0 ? -error_ns : error_ns) - deviation_ns) / 4;
  }

  /// Those of this window, and the share of the last one's that a window ending now would cover.
  WEFT_HOST_DEVICE float count_errors(std::uint32_t fresh, std::uint64_t now_ns,
                                      std::uint64_t window_ns) {
    if (fresh == 0 && errors_now == 0 && errors_before == 0) return 0;
    const auto number = static_cast<std::uint16_t>(now_ns / window_ns);
    if (number != window) {
      errors_before = static_cast<std::uint16_t>(number - window) == 1 ? errors_now : 0;
      errors_now = 0;
      window = number;
    }
    const std::uint64_t sum = std::uint64_t{errors_now} + fresh;
    errors_now = static_cast<std::uint16_t>(sum < UINT16_MAX ? sum : UINT16_MAX);
    const float gone = static_cast<float>(now_ns % window_ns) / static_cast<float>(window_ns);
    return static_cast<float>(errors_now) + static_cast<float>(errors_before) * (1 - gone);
  }
};
static_assert(sizeof(HealthRecord) == 32 && sizeof(Pulse) == 8);

}  // namespace weft::ring
