#include "worker.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "weft/device/host_words.h"

namespace weft::cpu {
namespace {

constexpr unsigned kMaxResidentBlocks = 32;
#ifdef __SANITIZE_THREAD__  // It takes a megabyte for each fiber, and at most 8,128 for all PEs.
constexpr unsigned kResidentThreads = 512;
constexpr unsigned kMostThreads = 768;
#else
constexpr unsigned kResidentThreads = 1024;
constexpr unsigned kMostThreads = 65536;
#endif

template <class Word>
std::atomic_ref<Word> word_at(std::byte* place) {
  return std::atomic_ref(*reinterpret_cast<Word*>(place));
}

// Sequentially consistent, which is more than the memory model promises: ThreadSanitizer does not
// follow a fence beside a relaxed atomic.
template <class Word>
Word update(std::byte* place, const device::Atomic& atomic) {
  const auto word = word_at<Word>(place);
  if (atomic.op == AtomicOp::kAdd) return word.fetch_add(static_cast<Word>(atomic.operand));
  Word old = word.load();
  for (;;) {
    const auto next = static_cast<Word>(atomic.apply(old));
    if (next == old || word.compare_exchange_weak(old, next)) return old;
  }
}

/// memcpy, without the call for the usual sizes.
void copy_small(void* to, const void* from, unsigned bytes) {
  if (bytes == sizeof(std::uint64_t)) {
    std::memcpy(to, from, sizeof(std::uint64_t));
  } else if (bytes == sizeof(std::uint32_t)) {
    std::memcpy(to, from, sizeof(std::uint32_t));
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace

unsigned Worker::resident_blocks(unsigned block_threads) {
  return std::clamp(kResidentThreads / std::max(block_threads, 1U), 1U, kMaxResidentBlocks);
}

unsigned Worker::most_blocks(unsigned block_threads) {
  return std::max(kMostThreads / std::max(block_threads, kWarpSize), 1U);
}

void Worker::connect(const std::vector<bool>& clique, const weft::network::Network* path) {
  in_clique = clique;
  network_ = path;
  if (path != nullptr) network = path->state();
}

void Worker::note_progress() {
  since_progress_ = {};
  has_paused_ = false;
}

void Worker::add(const device::Kernel& kernel, Stream stream) {
  grids_.push_back(
      {kernel, stream, resident_blocks(static_cast<unsigned>(kernel.shape.block.count()))});
  note_progress();
}

std::vector<Stream> Worker::run() {
  std::vector<Stream> streams;
  while (streams.empty() && !host_.has_news) {
    for (Grid& grid : grids_) {
      const std::uint64_t blocks = std::min(grid.kernel.shape.grid.count(), grid.ended + grid.room);
      for (; grid.started < blocks; ++grid.started) {
        executor_.start_block(grid.kernel, grid.started, pe_, *this, [this, &grid] {
          ++grid.ended;
          block_ended_ = true;
        });
      }
    }
    block_ended_ = false;
    executor_.run();
    if (block_ended_) note_progress();
    grids_.remove_if([&](const Grid& grid) {
      if (grid.ended != grid.kernel.shape.grid.count()) return false;
      streams.push_back(grid.stream);
      return true;
    });
    if (streams.empty() && (board_.failed() || !(block_ended_ || widen() || unblock()))) {
      throw process::Board::Stopped{describe_stalls()};
    }
  }
  return streams;
}

bool Worker::widen() {
  bool widened = false;
  for (Grid& grid : grids_) {
    const unsigned most = most_blocks(static_cast<unsigned>(grid.kernel.shape.block.count()));
    if (grid.started == grid.kernel.shape.grid.count() || grid.room == most) continue;
    grid.room = std::min(grid.room * 2, most);
    widened = true;
  }
  return widened;
}

bool Worker::unblock() {
  // The host may itself be waiting on the board, unless it waits for us.
  if (pollers_.empty() && host_.waits) {
    const auto ready = [this] {
      if (network_ != nullptr) network_->check();
      return wake_waiters() || host_.has_news;
    };
    const auto stuck = [this] { return network_ == nullptr || network_->is_idle(); };
    if (!board_.wait(ready, stuck)) return false;
    note_progress();
    return true;
  }
  // A polling loop may be doing work that we cannot see, so it gets the core back soon, and only
  // the clock can tell that it hangs.
  if (wake_waiters()) {
    note_progress();
  } else if (all_keep_their_own_time()) {
    note_progress();
    std::this_thread::yield();
  } else if (since_progress_.waited() > board_.wait_limit()) {
    board_.time_out();
    return false;
  } else if (pollers_.empty()) {
    since_progress_.relax();
  } else {
    std::this_thread::yield();
  }
  for (device::Thread* thread : pollers_) executor_.wake(*thread);
  pollers_.clear();
  return true;
}

bool Worker::all_keep_their_own_time() const {
  const auto since = process::WallClock::now() - board_.wait_limit() / 2;
  return waiters_.empty() && !pollers_.empty() &&
         std::ranges::all_of(pollers_, [&](const device::Thread* thread) {
           return thread->user != nullptr &&
                  reinterpret_cast<std::intptr_t>(thread->user) > since.time_since_epoch().count();
         });
}

bool Worker::wake_waiters() {
  return std::erase_if(waiters_, [this](device::Thread* thread) {
           const device::Wait& wait = *thread->wait;
           if (!wait.satisfied_by(peek(*thread, wait.offset, wait.bytes))) return false;
           executor_.wake(*thread);
           return true;
         }) != 0;
}

void Worker::load(device::Thread& /*thread*/, device::Address address, void* value,
                  unsigned bytes) {
  copy_small(value, heaps_.at(address), bytes);
}

void Worker::store(device::Thread& /*thread*/, device::Address address, const void* value,
                   unsigned bytes) {
  copy_small(heaps_.at(address), value, bytes);
}

void Worker::atomic_store(device::Thread& /*thread*/, device::Address address, const void* value,
                          unsigned bytes) {
  device::release_integer(heaps_.at(address), value, bytes);
}

void Worker::store_words(device::Thread& /*thread*/, device::Address address,
                         const std::uint64_t* words, unsigned count) {
  device::store_words_at(heaps_.at(address), words, count);
}

void Worker::load_words(device::Thread& /*thread*/, device::Address address, std::uint64_t* words,
                        unsigned count) {
  device::load_words_at(heaps_.at(address), words, count);
}

std::uint64_t Worker::atomic(device::Thread& /*thread*/, device::Address address,
                             const device::Atomic& atomic) {
  return atomic.bytes == sizeof(std::uint32_t) ? update<std::uint32_t>(heaps_.at(address), atomic)
                                               : update<std::uint64_t>(heaps_.at(address), atomic);
}

void Worker::fold(device::Thread& /*thread*/, const device::Fold& fold) {
  folder_.run(fold, [this](device::Address address) { return heaps_.at(address); });
}

void Worker::signal(device::Thread& /*thread*/, const device::Notice& notice, bool /*ordered*/) {
  const auto word = word_at<std::uint64_t>(heaps_.at(notice.address));
  if (notice.op == SignalOp::kSet) {
    word.store(notice.value, std::memory_order_release);
  } else {
    word.fetch_add(notice.value, std::memory_order_release);
  }
}

void Worker::fence(device::Thread& /*thread*/) {
#ifndef __SANITIZE_THREAD__  // It refuses bare fences, and follows update() instead.
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// Acquires what signal() released.
std::uint64_t Worker::peek(device::Thread& /*thread*/, std::uint64_t offset, unsigned bytes) {
  return device::acquire_integer(own_heap + offset, bytes);
}

std::uint64_t Worker::wait(device::Thread& thread, const device::Wait& wait) {
  for (;;) {
    const std::uint64_t word = peek(thread, wait.offset, wait.bytes);
    if (wait.satisfied_by(word)) return word;
    waiters_.push_back(&thread);
    executor_.suspend(thread);
  }
}

void Worker::doze(device::Thread& thread, unsigned ns, bool is_first) {
  // Requests and sleeps are progress, unless a polling loop is what makes them.
  if (is_first && !has_paused_) note_progress();
  const auto start = process::WallClock::now();
  if (!is_first && thread.network_peer < 0) {
    thread.user = reinterpret_cast<void*>(start.time_since_epoch().count());
  }
  const auto end = start + std::chrono::nanoseconds(ns);
  for (bool is_over = false; !is_over;) {
    pollers_.push_back(&thread);
    executor_.suspend(thread);
    is_over = thread.network_peer >= 0 || process::WallClock::now() >= end;
  }
}

std::uint64_t Worker::now_ns(device::Thread& /*thread*/) {
  return process::WallClock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

void Worker::pause(device::Thread& thread) {
  has_paused_ = true;
  pollers_.push_back(&thread);
  executor_.suspend(thread);
}

}  // namespace weft::cpu
