#pragma once
#include <memory>

#include "arguments.h"
#include "record.h"
#include "weft/board/buses.h"
#include "weft/firmware/board.h"

namespace weft::testbench {

/// The board of a command line, real or simulated, and the machine that it stands for.
class BoardSession {
 public:
  /// Starts the simulation or opens the device, but makes no access.
  explicit BoardSession(const Arguments& arguments);
  ~BoardSession();
  BoardSession(const BoardSession&) = delete;
  BoardSession& operator=(const BoardSession&) = delete;

  /// The command line, with the keys that make a machine of the simulated board's shape.
  static Arguments with_usual_shape(const Arguments& arguments);
  static std::unique_ptr<SimulatedBoard> simulate(const Arguments& arguments);

  /// Throws RunError, with the cause, unless `status` is kOk.
  void check(firmware::Status status) const;
  [[nodiscard]] std::uint32_t read(std::uint32_t address);

  /// Tests the bus, and gives arguments() and system() the board's shape.
  void identify();
  /// The same, for an action that resets the switches.
  void take_over();

  [[nodiscard]] firmware::Board& board() { return board_; }
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] System system() const;

  /// "the simulated board", or the device.
  [[nodiscard]] std::string name() const;

 private:
  void adopt_shape();

  Arguments arguments_;
  std::unique_ptr<SimulatedBoard> simulated_;
  std::unique_ptr<board::HostBus> bus_;
  firmware::ErrorLog log_;
  firmware::Board board_;
};

/// Each prints what it finds and adds it to `record`. One that finds a failure returns its message,
/// so that the result file is still written.
using BoardAction = std::string(BoardSession& session, Record& record);
BoardAction board_info, board_peek, board_poke, board_dump, board_counters;
BoardAction board_boot, board_selftest, board_replay;

}  // namespace weft::testbench
