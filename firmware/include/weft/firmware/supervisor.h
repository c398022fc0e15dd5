#pragma once
#include <array>
#include <cstdint>

#include "weft/firmware/error_log.h"
#include "weft/firmware/switch_driver.h"

namespace weft::firmware {

struct Config {
  unsigned cluster = 0;
  Policy policy{};
  unsigned timeout_cycles = regs::trunk::kTimeoutCycles.reset;

  /// Restarts the lanes after this many polls in a row found one down; 0 for never. A lane that
  /// only fell silent resumes by itself and loses nothing, which a restart would spoil.
  unsigned restart_after_polls = 0;
};

/// Boots one switch and keeps it running. It remembers the routes and the policy, to set them again
/// after a reset. All that goes wrong goes into `log`. `bus` and `log` must outlive it.
class Supervisor {
 public:
  Supervisor(RegisterBus& bus, ErrorLog& log) : bus_(bus), log_(log), driver_(bus) {}

  /// Tests the bus, sets the policy and the usual routes, and starts the lanes without waiting.
  [[nodiscard]] Status boot(const Config& config);

  /// Call it now and then. It boots a switch that was reset, and logs drops, CRC errors and the far
  /// side's silences and resets. kOk while all lanes are up; otherwise kTrunkDown, or the bus's
  /// error.
  [[nodiscard]] Status poll();

  /// As SwitchDriver's, and as safe under load.
  [[nodiscard]] Status set_policy(const Policy& policy);
  [[nodiscard]] Status set_route(unsigned gpu, unsigned link);

  [[nodiscard]] SwitchDriver& driver() { return driver_; }

 private:
  Status configure();
  Status log_news();
  Status note(Status status, std::uint32_t where = 0, std::uint32_t found = 0);

  static constexpr std::uint8_t kUsualLink = 0xfe;

  RegisterBus& bus_;
  ErrorLog& log_;
  SwitchDriver driver_;
  Config config_;
  std::array<std::uint8_t, regs::route::kCount> links_{};
  bool is_booted_ = false;
  unsigned polls_down_ = 0;
  std::array<std::uint64_t, 4> logged_{};  ///< The counts that log_news() last saw.
};

}  // namespace weft::firmware
