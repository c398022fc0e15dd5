#pragma once
// What `weft board` takes from the models (docs/board.md).
#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "weft/firmware/switch_driver.h"
#include "weft/system/system.h"

namespace weft::testbench {

/// What can be wrong with a simulated board. The first five are at its pins, and the others between
/// the bus and the firmware.
enum class BoardFault : std::uint8_t {
  kNone,
  kDeadTrunk,
  kTrunkClock,
  kNoisyTrunk,
  kNoisySerial,
  kStuckBit,
  kOtherVersion,
  kAllOnes
};
inline constexpr std::array<const char*, 8> kBoardFaultNames{
    "none",         "dead-trunk", "trunk-clock",   "noisy-trunk",
    "noisy-serial", "stuck-bit",  "other-version", "all-ones"};

class SimulatedBoard {
 public:
  virtual ~SimulatedBoard() = default;

  /// Its pseudo-terminal.
  [[nodiscard]] virtual std::string path() const = 0;

  /// Whether an answer may still come. Throws RunError if the simulation has failed.
  [[nodiscard]] virtual bool is_running() const = 0;
};

/// What the module exports, under the name kBoardSymbol. Both throw InputError or UnavailableError.
struct BoardModule {
  /// `commit` is what its registers are to show.
  std::unique_ptr<SimulatedBoard> (*simulate)(const System& system, std::uint64_t seed,
                                              const std::string& commit, BoardFault fault);

  /// The one that `rtl` boots with.
  firmware::Policy (*policy)(const System& system, Craft craft);
};
inline constexpr const char* kBoardSymbol = "weft_board";

}  // namespace weft::testbench
