#pragma once
#include <atomic>
#include <cstddef>
#include <list>
#include <string>
#include <vector>

#include "weft/device/hooks.h"
#include "weft/fiber/executor.h"
#include "weft/fiber/folder.h"
#include "weft/network/network.h"
#include "weft/process/board.h"
#include "weft/runtime/stream.h"

namespace weft::cpu {

/// Every PE's heap, side by side.
struct Heaps {
  std::byte* first = nullptr;
  std::size_t stride = 0;

  [[nodiscard]] std::byte* at(device::Address address) const {
    return first + static_cast<std::size_t>(address.pe) * stride + address.offset;
  }
};

/// Runs one PE's kernels on the calling thread, with plain and atomic accesses to shared memory.
/// Only a wait, a pause or a meeting of the block's threads switches fibers.
class Worker final : private device::Hooks {
 public:
  /// What the PE's host thread is doing.
  struct Host {
    std::atomic<bool> waits = false;     ///< It can do nothing until some kernel ends.
    std::atomic<bool> has_news = false;  ///< It has queued something.
  };

  Worker(const device::PeInfo& pe, Heaps heaps, process::Board& board, const Host& host)
      : pe_(pe), heaps_(heaps), board_(board), host_(host) {
    own_heap = heaps.at({pe.rank, 0});
  }

  /// The blocks of a kernel that start together, and the most that start if those all wait.
  static unsigned resident_blocks(unsigned block_threads);
  static unsigned most_blocks(unsigned block_threads);

  /// Says which heaps are in reach, and how the others are. `path` may be null.
  void connect(const std::vector<bool>& clique, const weft::network::Network* path);

  /// `kernel` must last until run() has returned `stream`.
  void add(const device::Kernel& kernel, Stream stream);
  [[nodiscard]] bool idle() const { return grids_.empty(); }

  /// Returns the streams whose kernels have ended, as soon as there are any or the host has news.
  /// After a throw the worker must not be used again.
  std::vector<Stream> run();

  [[nodiscard]] std::vector<std::string> describe_stalls() const {
    return executor_.describe_stalls(pe_.rank);
  }

 private:
  struct Grid {
    const device::Kernel& kernel;
    Stream stream;
    unsigned room;
    std::uint64_t started = 0;
    std::uint64_t ended = 0;
  };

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
  void atomic_store(device::Thread& thread, device::Address address, const void* value,
                    unsigned bytes) override;
  void refresh(device::Thread& /*thread*/) override {}
  void signal(device::Thread& thread, const device::Notice& notice, bool ordered) override;
  std::uint64_t peek(device::Thread& thread, std::uint64_t offset, unsigned bytes) override;
  void fence(device::Thread& thread) override;
  std::uint64_t wait(device::Thread& thread, const device::Wait& wait) override;
  void pause(device::Thread& thread) override;
  void doze(device::Thread& thread, unsigned ns, bool is_first) override;
  std::uint64_t now_ns(device::Thread& thread) override;
  void* pointer(device::Address address) override { return heaps_.at(address); }

  void note_progress();
  /// Lets more blocks of some grid start. False if none can.
  bool widen();
  /// Whether only ring kernels are left, which may idle for ever. Each such thread has lately dozed
  /// in a wait that keeps its own time, and its `user` says when.
  [[nodiscard]] bool all_keep_their_own_time() const;
  /// Wakes the waiters whose words have changed to suit them. False if there were none.
  bool wake_waiters();
  /// Makes some thread ready, unless the host has news first. False if the job has failed instead.
  bool unblock();

  device::PeInfo pe_;
  Heaps heaps_;
  process::Board& board_;
  const Host& host_;
  std::list<Grid> grids_;
  fiber::Executor executor_;
  std::vector<device::Thread*> waiters_;
  std::vector<device::Thread*> pollers_;
  process::Backoff since_progress_;
  bool has_paused_ = false;  ///< Since then.
  const weft::network::Network* network_ = nullptr;
  bool block_ended_ = false;
  fiber::Folder folder_;
};

}  // namespace weft::cpu
