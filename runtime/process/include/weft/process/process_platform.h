#pragma once
#include "weft/process/board.h"
#include "weft/runtime/platform.h"

namespace weft::process {

/// A PE that runs in wall-clock time, and meets the others on a Board.
class ProcessPlatform : public Platform {
 public:
  /// Once the job has failed: ends this PE's kernels. Any thread may call it, more than once.
  virtual void halt() noexcept = 0;

  /// Throws what a kernel has run into, as an Error or as Board::Stopped, and otherwise returns at
  /// once. Any thread may call it: a host that waits in CUDA's own calls would never hear of it.
  virtual void check_kernels() = 0;

  /// Collective, once no PE has a kernel left: lets go of the others' memory. It may use the World
  /// but not the Board. It is left out if some PE is lost, and called even if start() was not.
  virtual void detach() {}

  /// Whether the calling thread has chosen its GPU. If every PE's has, init() calls start() at
  /// once.
  [[nodiscard]] virtual bool has_current_device() { return true; }

  /// After start(), at each further init(): gives newly loaded device code its state.
  virtual void refresh_device_code() {}

  [[nodiscard]] double now_us() override { return wall_clock_us(); }

 protected:
  /// Platform::pause(), which keeps the core for the first `spin_us`.
  void give_way(const Board& board, double waited_us, double spin_us) {
    if (waited_us < spin_us) return;
    check_kernels();
    if (board.failed()) throw Board::Stopped{};
    Backoff::relax_after(std::chrono::microseconds(static_cast<std::int64_t>(waited_us)));
  }
};

}  // namespace weft::process
