#pragma once
#include <cstdint>
#include <functional>
#include <vector>

#include "step.h"
#include "weft/gpu_model/pool.h"

namespace weft::testbench {

/// Runs one GPU's share of a kernel's thread blocks, as many at a time as fit. A warp issues one
/// instruction, waits for what it loads, and issues the next.
class KernelPlayer {
 public:
  /// `on_end` follows each start(), perhaps at once. Writes may then still be on their way.
  KernelPlayer(Stage& stage, const input::Trace& trace, unsigned gpu, std::function<void()> on_end)
      : stage_(stage), trace_(trace), gpu_(gpu), on_end_(std::move(on_end)) {}

  void start(const input::Trace::Kernel& kernel);

 private:
  /// The room for one block.
  struct Seat {
    sim::MemoryUnit* unit = nullptr;
    unsigned warps = 0;
  };

  struct Warp final : Step {
    void ended() override { player->advance(*this); }

    KernelPlayer* player = nullptr;
    Seat* seat = nullptr;
    input::Spool<input::TraceAccess>::Cursor accesses;
  };

  /// Starts the next block that has an access, if there is one.
  void fill(Seat& seat);
  void advance(Warp& warp);

  Stage& stage_;
  const input::Trace& trace_;
  unsigned gpu_;
  std::function<void()> on_end_;
  input::Extent blocks_;
  std::uint64_t turn_ = 0;
  std::vector<Seat> seats_;
  std::size_t seats_in_use_ = 0;
  sim::Pool<Warp> warps_;
};

}  // namespace weft::testbench
