#include "kernel_player.h"

#include "weft/gpu_model/occupancy.h"

namespace weft::testbench {
namespace {

/// The accesses that each resident warp keeps in memory.
constexpr std::size_t kWarpBatch = 32;

}  // namespace

void KernelPlayer::start(const input::Trace::Kernel& kernel) {
  const System::Gpu& shape = stage_.context.system.gpu;
  blocks_ = kernel.blocks;
  turn_ = 0;
  seats_.assign(sim::blocks_that_fit(shape, kernel.block_threads), {});
  seats_in_use_ = seats_.size();
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    seats_[i].unit = &stage_.gpus[gpu_].unit(i % shape.compute_units);
    seats_[i].unit->invalidate_l1();
  }
  for (Seat& seat : seats_) fill(seat);
}

void KernelPlayer::fill(Seat& seat) {
  while (seat.warps == 0) {
    const std::uint64_t block = stage_.placement.block_for(gpu_, turn_++, blocks_.count);
    if (block >= blocks_.count) {
      if (--seats_in_use_ == 0) on_end_();
      return;
    }
    auto warps = trace_.warps.read(trace_.blocks.at(blocks_.first + block));
    while (const input::Extent* const accesses = warps.take()) {
      if (accesses->count == 0) continue;
      Warp& warp = warps_.take();
      warp.player = this;
      warp.seat = &seat;
      warp.accesses = trace_.accesses.read(*accesses, kWarpBatch);
      ++seat.warps;
      stage_.context.wheel.at<&KernelPlayer::advance>(stage_.context.wheel.now() + 1, *this, warp);
    }
  }
}

void KernelPlayer::advance(Warp& warp) {
  Seat& seat = *warp.seat;
  if (warp.accesses.peek() == nullptr) {
    warps_.give_back(warp);
    if (--seat.warps == 0) fill(seat);
    return;
  }
  do {
    warp.add(stage_, *warp.accesses.take());
  } while (warp.accesses.peek() != nullptr && warp.accesses.peek()->joins);
  warp.start(stage_, *seat.unit);
}

}  // namespace weft::testbench
