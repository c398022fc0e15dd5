#pragma once
#include <atomic>
#include <string>
#include <thread>

#include "weft/sim_board/circuit.h"

namespace weft::sim {

/// A BoardCircuit that runs on a thread of its own, with its UART's pins behind a pseudo-terminal.
/// Its clocks stop when the line has been quiet for longer than the bridge's own time-out.
class BoardTerminal {
 public:
  /// Throws as BoardCircuit::prepare() does.
  explicit BoardTerminal(const BoardOptions& options);
  ~BoardTerminal();
  BoardTerminal(const BoardTerminal&) = delete;
  BoardTerminal& operator=(const BoardTerminal&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Whether the clocks run, so that an answer may still come. Throws the error that ended the
  /// simulation, if one has.
  [[nodiscard]] bool is_running() const;

 private:
  void simulate(const BoardOptions& options);

  int master_ = -1;
  int slave_ = -1;  ///< Kept open, so that the line stays up between two users.
  std::string path_;
  std::string failure_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_asleep_ = false;
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

}  // namespace weft::sim
