#pragma once
// The ways to a board's registers. Opening one throws InputError or UnavailableError.
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "weft/firmware/register_bus.h"
#include "weft/testbench/board.h"

namespace weft::testbench::board {

/// The bytes of address space that a board decodes.
inline constexpr std::uint32_t kSpaceBytes = 1U << 20U;

class HostBus : public firmware::RegisterBus {
 public:
  virtual ~HostBus() = default;

  /// Frames that had to be sent again.
  [[nodiscard]] virtual std::uint64_t retries() const { return 0; }
};

struct SerialOptions {
  unsigned baud = 1'000'000;
  std::chrono::milliseconds timeout{2000};  ///< Of silence, after which a frame is sent again.

  /// If set, silence counts only while this is false.
  std::function<bool()> may_still_answer{};
};

/// Takes the device for this process alone: as a serial port if it is a terminal, and otherwise as
/// memory to map, such as a PCIe BAR's `resource` file or a UIO device.
std::unique_ptr<HostBus> open_bus(const std::string& path, const SerialOptions& options);

/// `bus` as it would be with one of the faults that are not at a simulated board's pins.
std::unique_ptr<HostBus> with_fault(std::unique_ptr<HostBus> bus, BoardFault fault);

}  // namespace weft::testbench::board
