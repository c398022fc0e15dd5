#pragma once
#include <atomic>
#include <span>
#include <vector>

#include "weft/nic/doorbell.h"
#include "weft/nic/pages.h"
#include "weft/nic/provider.h"

namespace weft::nic {

/// Rings doorbells for a GPU that cannot. Kernels leave the count of published blocks in a mailbox;
/// this reads neither requests nor completions.
class Ringer {
 public:
  /// `queues` must outlive it.
  explicit Ringer(std::span<const QueueMemory> queues)
      : queues_(queues), mailboxes_(queues.size() * kSpacing), rung_(queues.size()) {}

  [[nodiscard]] std::uint64_t* mailbox(std::size_t queue) const {
    return mailboxes_.at<std::uint64_t>(queue * kSpacing);
  }

  /// False if no mailbox had news.
  bool progress() {
    bool rang = false;
    for (std::size_t index = 0; index < queues_.size(); ++index) {
      const std::uint64_t end = std::atomic_ref(*mailbox(index)).load(std::memory_order_acquire);
      if (end == rung_[index]) continue;
      ring_doorbell(queues_[index], end);
      rung_[index] = end;
      rang = true;
    }
    return rang;
  }

 private:
  static constexpr std::size_t kSpacing = 64;

  std::span<const QueueMemory> queues_;
  Pages mailboxes_;
  std::vector<std::uint64_t> rung_;
};

}  // namespace weft::nic
