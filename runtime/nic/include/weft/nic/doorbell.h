#pragma once
// Ringing a queue's doorbell from the host.
#include <atomic>
#include <cstdint>

#include "weft/device/network/mlx5.h"
#include "weft/nic/provider.h"

namespace weft::nic {

/// A doorbell's page may combine writes, which C++'s own fences do not order.
inline void push_out_stores() {
#if defined(__x86_64__)
  asm volatile("sfence" ::: "memory");
#elif defined(__aarch64__)
  asm volatile("dsb st" ::: "memory");
#else
  __sync_synchronize();
#endif
}

/// Tells the NIC that `queue` has `end` blocks, which it can already read: first in the record,
/// then at the doorbell.
inline void ring_doorbell(const QueueMemory& queue, std::uint64_t end) {
  std::atomic_ref(*queue.record)
      .store(device::mlx5::doorbell_record(end), std::memory_order_release);
  push_out_stores();
  std::atomic_ref(*queue.doorbell)
      .store(device::mlx5::doorbell(end, queue.number), std::memory_order_release);
  push_out_stores();
}

}  // namespace weft::nic
