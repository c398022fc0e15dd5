#include "kernel_hooks.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft::sim {
namespace {

constexpr Cycle kPauseCycles = 64;
constexpr Cycle kRawWriteCycles = 256;  ///< How late a waiter may see a write by raw pointer.

/// What a transfer reads from each source in one step: 16 bytes for each of 256 threads. Further
/// lanes in the same step are making transfers of their own, and get a smaller share.
constexpr std::size_t kFirstLaneBytes = 4096;
constexpr std::size_t kOtherLaneBytes = 256;

std::uint64_t virtual_address(device::Address address) {
  return AddressSpace::virtual_address(address.pe, address.offset);
}

wire::Operation operation_of(AtomicOp op) {
  switch (op) {
    case AtomicOp::kAdd:
      return wire::Operation::kAdd;
    case AtomicOp::kAnd:
      return wire::Operation::kAnd;
    case AtomicOp::kOr:
      return wire::Operation::kOr;
    case AtomicOp::kXor:
      return wire::Operation::kXor;
    case AtomicOp::kExchange:
      return wire::Operation::kSwap;
    case AtomicOp::kCompareExchange:
      break;
  }
  return wire::Operation::kCompareSwap;
}

/// The next piece of a row: whole elements, up to the end of a destination line if they allow.
std::size_t piece_bytes(const device::Fold& fold, std::uint64_t row, std::size_t done,
                        std::size_t most) {
  const device::Operand first = fold.destination(0);
  const std::uint64_t offset = first.address.offset + row * first.row_stride + done;
  const std::size_t elements = (most - offset % kLineBytes) / fold.element_bytes;
  return std::min(std::max<std::size_t>(elements, 1) * fold.element_bytes, fold.bytes - done);
}

class Sleeper final : public Memory::Watcher {
 public:
  Sleeper(WarpScheduler& warps, device::Thread& thread, const device::Wait& wait,
          std::uint64_t& word)
      : warps_(warps), thread_(thread), wait_(wait), word_(word) {}

  bool sees(std::uint64_t word) override {
    word >>= 8 * (wait_.offset % sizeof word);
    if (!wait_.satisfied_by(word)) return false;
    word_ = word;
    warps_.wake(thread_);
    return true;
  }

 private:
  WarpScheduler& warps_;
  device::Thread& thread_;
  const device::Wait& wait_;
  std::uint64_t& word_;
};

}  // namespace

WarpScheduler::Step& KernelHooks::step_of(device::Thread& thread) {
  look_for_raw_writes_soon();
  return warps_.step_of(thread);
}

void KernelHooks::load(device::Thread& thread, device::Address address, void* value,
                       unsigned bytes) {
  WarpScheduler::Step& step = step_of(thread);
  step.read(virtual_address(address), value, bytes);
  warps_.take(step, thread);
}

void KernelHooks::store(device::Thread& thread, device::Address address, const void* value,
                        unsigned bytes) {
  WarpScheduler::Step& step = step_of(thread);
  step.write(virtual_address(address), value, bytes);
  warps_.take(step, thread);
}

void KernelHooks::store_words(device::Thread& thread, device::Address address,
                              const std::uint64_t* words, unsigned count) {
  store(thread, address, words, count * sizeof *words);
}

void KernelHooks::load_words(device::Thread& thread, device::Address address, std::uint64_t* words,
                             unsigned count) {
  WarpScheduler::Step& step = step_of(thread);
  step.read(virtual_address(address), words, count * sizeof *words, Access::Kind::kFreshRead);
  warps_.take(step, thread);
}

std::uint64_t KernelHooks::atomic(device::Thread& thread, device::Address address,
                                  const device::Atomic& atomic) {
  std::uint64_t old = 0;
  WarpScheduler::Step& step = step_of(thread);
  step.atomic(virtual_address(address),
              {operation_of(atomic.op), atomic.bytes, atomic.operand, atomic.expected}, old);
  warps_.take(step, thread);
  return old;
}

void KernelHooks::fold(device::Thread& thread, const device::Fold& fold) {
  std::vector<std::byte>& buffer = buffers_.take();
  for (std::size_t row = 0; row < fold.rows; ++row) {
    for (std::size_t done = 0; done < fold.bytes;)
      done += fold_piece(thread, fold, row, done, buffer);
  }
  buffers_.give_back(buffer);
}

std::size_t KernelHooks::fold_piece(device::Thread& thread, const device::Fold& fold,
                                    std::size_t row, std::size_t done,
                                    std::vector<std::byte>& buffer) {
  WarpScheduler::Step* step = &step_of(thread);
  const std::size_t bytes =
      piece_bytes(fold, row, done, step->has_lanes() ? kOtherLaneBytes : kFirstLaneBytes);
  buffer.resize(std::max(buffer.size(), bytes * fold.sources));
  const auto piece_of = [&](const device::Operand& side) {
    return side.after(row * side.row_stride + done);
  };

  bool reads = false;
  for (int i = 0; i < fold.sources; ++i) {
    const device::Operand from = piece_of(fold.source(i));
    if (from.outside != nullptr) {
      std::memcpy(&buffer[bytes * i], from.outside, bytes);
    } else {
      step->read(virtual_address(from.address), &buffer[bytes * i], bytes);
      reads = true;
    }
  }
  if (reads) warps_.take(*std::exchange(step, nullptr), thread);

  for (int i = 1; i < fold.sources; ++i) {
    fold.combine(buffer.data(), buffer.data(), &buffer[bytes * i], bytes);
  }
  fold.finish(buffer.data(), bytes);

  for (int i = 0; i < fold.destinations; ++i) {
    const device::Operand to = piece_of(fold.destination(i));
    if (to.outside != nullptr) {
      std::memcpy(to.outside, buffer.data(), bytes);
    } else {
      if (step == nullptr) step = &step_of(thread);
      step->write(virtual_address(to.address), buffer.data(), bytes);
    }
  }
  if (step != nullptr) warps_.take(*step, thread);
  return bytes;
}

void KernelHooks::drain_writes(device::Thread& thread) {
  deferred_.wait_for_earlier(thread);
  WarpScheduler::Step& step = step_of(thread);
  step.fence();
  warps_.take(step, thread);
}

void KernelHooks::signal(device::Thread& thread, const device::Notice& notice, bool ordered) {
  if (ordered) drain_writes(thread);
  WarpScheduler::Step& step = step_of(thread);
  step.signal(
      virtual_address(notice.address),
      {.operation = notice.op == SignalOp::kAdd ? wire::Operation::kAdd : wire::Operation::kSwap,
       .operand = notice.value});
  warps_.take(step, thread);
}

void KernelHooks::refresh(device::Thread& thread) {
  WarpScheduler::seat_of(thread).unit->invalidate_l1();
}

void KernelHooks::fence(device::Thread& thread) {
  drain_writes(thread);
  refresh(thread);
}

std::uint64_t KernelHooks::peek(device::Thread& thread, std::uint64_t offset, unsigned bytes) {
  std::uint64_t word = 0;
  WarpScheduler::Step& step = step_of(thread);
  step.read(virtual_address({thread.block->pe.rank, offset}), &word, bytes,
            Access::Kind::kFreshRead);
  warps_.take(step, thread);
  refresh(thread);
  return word;
}

std::uint64_t KernelHooks::wait(device::Thread& thread, const device::Wait& wait) {
  // Only the first poll and the one that succeeds are simulated; in between the thread sleeps.
  std::uint64_t word = peek(thread, wait.offset, wait.bytes);
  if (wait.satisfied_by(word)) return word;
  std::memcpy(&word, own_heap + wait.offset, wait.bytes);
  if (!wait.satisfied_by(word)) {
    Sleeper sleeper(warps_, thread, wait, word);
    memory_.watch(wait.offset - wait.offset % sizeof word, sleeper);
    look_for_raw_writes_soon();
    warps_.executor().suspend(thread);
  }
  peek(thread, wait.offset, wait.bytes);
  return word;
}

void KernelHooks::pause(device::Thread& thread) {
  WarpScheduler::Step& step = step_of(thread);
  step.delay(kPauseCycles + context_.random(kPauseCycles));
  warps_.take(step, thread);
}

// Not a step of the warp, in which all lanes would sleep as long as the longest.
void KernelHooks::doze(device::Thread& thread, unsigned ns, bool /*is_first*/) {
  const Cycle cycles = std::uint64_t{ns} * 1000 / context_.system.period_ps();
  context_.wheel.at<&WarpScheduler::wake>(context_.wheel.now() + std::max(cycles, kPauseCycles),
                                          warps_, thread);
  warps_.executor().suspend(thread);
}

std::uint64_t KernelHooks::now_ns(device::Thread& /*thread*/) {
  return context_.wheel.now() * context_.system.period_ps() / 1000;
}

void* KernelHooks::pointer(device::Address address) {
  return context_.space.heap(address.pe) == own_heap ? raw_heap() + address.offset : nullptr;
}

std::byte* KernelHooks::raw_heap() {
  gave_raw_pointer_ = true;
  look_for_raw_writes_soon();
  return own_heap;
}

void KernelHooks::block_ended(WarpScheduler::Seat& seat, std::function<void()> then) {
  look_for_raw_writes_soon();
  deferred_.after_all(seat, std::move(then));
}

void KernelHooks::look_for_raw_writes_soon() {
  if (!gave_raw_pointer_ || look_due_ || !memory_.watched()) return;
  look_due_ = true;
  context_.wheel.at<&KernelHooks::look_for_raw_writes>(context_.wheel.now() + kRawWriteCycles,
                                                       *this, memory_);
}

void KernelHooks::look_for_raw_writes(Memory& memory) {
  look_due_ = false;
  memory.notify(0, context_.space.heap_bytes());
}

}  // namespace weft::sim
