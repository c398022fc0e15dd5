#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "deferred_copies.h"
#include "warp_scheduler.h"
#include "weft/device/hooks.h"
#include "weft/gpu_model/context.h"
#include "weft/gpu_model/memory.h"

namespace weft::sim {

/// Turns the memory operations of one PE's kernels into steps of their warps.
class KernelHooks final : public device::Hooks {
 public:
  KernelHooks(Context& context, WarpScheduler& warps, Memory& memory)
      : context_(context), warps_(warps), memory_(memory), deferred_(context, warps, *this) {
    own_heap = memory.heap();
  }

  void load(device::Thread& thread, device::Address address, void* value, unsigned bytes) override;
  void store(device::Thread& thread, device::Address address, const void* value,
             unsigned bytes) override;
  void store_words(device::Thread& thread, device::Address address, const std::uint64_t* words,
                   unsigned count) override;
  void load_words(device::Thread& thread, device::Address address, std::uint64_t* words,
                  unsigned count) override;
  std::uint64_t atomic(device::Thread& thread, device::Address address,
                       const device::Atomic& atomic) override;
  void fold(device::Thread& thread, const device::Fold& fold) override;
  void refresh(device::Thread& thread) override;
  bool defer(device::Thread& thread, const device::Transfer& transfer,
             const device::Notice* notice) override {
    return deferred_.add(thread, transfer, notice);
  }
  void signal(device::Thread& thread, const device::Notice& notice, bool ordered) override;
  std::uint64_t peek(device::Thread& thread, std::uint64_t offset, unsigned bytes) override;
  void fence(device::Thread& thread) override;
  std::uint64_t wait(device::Thread& thread, const device::Wait& wait) override;
  void pause(device::Thread& thread) override;
  void doze(device::Thread& thread, unsigned ns, bool is_first) override;
  std::uint64_t now_ns(device::Thread& thread) override;
  void rang() override { on_ring(); }
  void* pointer(device::Address address) override;

  /// The PE's heap, for the program to write as it likes.
  std::byte* raw_heap();

  /// Call when a block has ended: its last writes through a raw pointer may end a wait. Calls
  /// `then` once the block's deferred copies have been posted.
  void block_ended(WarpScheduler::Seat& seat, std::function<void()> then);

  /// Wakes, a little later, the waits that writes through raw_heap() have ended.
  void look_for_raw_writes_soon();

  std::function<void()> on_ring;

 private:
  /// The step of the thread's warp, which the thread is about to take.
  WarpScheduler::Step& step_of(device::Thread& thread);
  /// Returns the piece's size.
  std::size_t fold_piece(device::Thread& thread, const device::Fold& fold, std::size_t row,
                         std::size_t done, std::vector<std::byte>& buffer);
  void drain_writes(device::Thread& thread);
  void look_for_raw_writes(Memory& memory);

  Context& context_;
  WarpScheduler& warps_;
  Memory& memory_;
  DeferredCopies deferred_;
  /// Not on the fibers' stacks, which are small and are abandoned when a run fails.
  Pool<std::vector<std::byte>> buffers_;
  bool gave_raw_pointer_ = false;
  bool look_due_ = false;
};

}  // namespace weft::sim
