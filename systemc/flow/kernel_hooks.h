#pragma once
#include <cstdint>

#include "machine.h"
#include "seat.h"
#include "weft/device/hooks.h"

namespace weft::flow {

/// Turns the memory operations of one PE's kernels into messages.
///
/// Words take effect when their messages land. Bulk data is moved at once, which the memory model
/// allows, and what waits for it is timed by the signal or fence that follows.
class KernelHooks final : public device::Hooks {
 public:
  KernelHooks(Machine& machine, int rank);

  void load(device::Thread& thread, device::Address address, void* value, unsigned bytes) override;
  void store(device::Thread& thread, device::Address address, const void* value,
             unsigned bytes) override;
  void store_words(device::Thread& thread, device::Address address, const std::uint64_t* words,
                   unsigned count) override {
    store(thread, address, words, count * sizeof *words);
  }
  void load_words(device::Thread& thread, device::Address address, std::uint64_t* words,
                  unsigned count) override {
    load(thread, address, words, count * sizeof *words);
  }
  void refresh(device::Thread& /*thread*/) override {}
  std::uint64_t atomic(device::Thread& thread, device::Address address,
                       const device::Atomic& atomic) override;
  void fold(device::Thread& thread, const device::Fold& fold) override;
  bool defer(device::Thread& thread, const device::Transfer& transfer,
             const device::Notice* notice) override;
  void signal(device::Thread& thread, const device::Notice& notice, bool ordered) override;
  void fence(device::Thread& thread) override;
  std::uint64_t peek(device::Thread& thread, std::uint64_t offset, unsigned bytes) override;
  std::uint64_t wait(device::Thread& thread, const device::Wait& wait) override;
  void pause(device::Thread& thread) override;
  void doze(device::Thread& thread, unsigned ns, bool is_first) override;
  std::uint64_t now_ns(device::Thread& thread) override { return time_of(seat_of(thread)) / 1000; }
  void* pointer(device::Address address) override;

 private:
  /// When a fold's thread can go on, and when its writes are acknowledged.
  struct Folded {
    Picoseconds sent;
    Picoseconds answered;
  };

  static Seat& seat_of(const device::Thread& thread) {
    return *static_cast<Seat*>(thread.block->user);
  }
  [[nodiscard]] bool is_behind_nic(int pe) const { return pe < clique_first_ || pe >= clique_end_; }
  [[nodiscard]] Picoseconds time_of(const Seat& seat) const {
    return std::max(timeline_.now(), seat.ahead);
  }

  // Time.

  /// Suspends `thread` unless `time` has come.
  void sleep_until(device::Thread& thread, Picoseconds time);
  /// Ends an operation, which has taken a few cycles at least.
  void go_on_at(device::Thread& thread, Picoseconds time);
  /// Before what others can see at once: sleeps if the block is ahead by more than a message's
  /// latency, and until `clear` and what it has foreseen.
  void keep_pace(device::Thread& thread, Picoseconds clear = 0);
  /// When the words that are in the way of `fold` have landed.
  [[nodiscard]] Picoseconds clear_for(const Seat& seat, const device::Fold& fold) const;
  [[nodiscard]] bool looks_ahead(const Seat& seat) const {
    return seat.is_alone && timeline_.has_quantum();
  }

  // Messages.

  /// Sends `message`, in order with the earlier ones of `queue`.
  Timing send(Queue& queue, Message message);
  Timing send_bulk(Seat& seat, const Message& message);
  Timing post_word(Seat& seat, Queue& queue, const Message& message, std::uint64_t offset);
  /// Sends a request for a word, calls `act` when it lands, and sleeps until the answer is back.
  template <class Act>
  void ask(device::Thread& thread, Message::Kind kind, int pe, unsigned bytes, Act act);
  /// Returns when it lands, which is no earlier than `after`.
  Picoseconds post_signal(Seat& seat, const device::Notice& notice, Picoseconds ready,
                          Picoseconds after = 0);
  Folded start_fold(device::Thread& thread, const device::Fold& fold);

  Timeline& timeline_;
  Machine& machine_;
  GpuMemory& memory_;
  int rank_;
  unsigned cluster_;
  int clique_first_ = 0;
  int clique_end_;
  Picoseconds step_;
  Picoseconds memory_latency_;
  Picoseconds most_ahead_;
  Picoseconds signal_time_;
  /// Folds into heap offsets below this move their data. The runtime's own always do.
  std::uint64_t payload_end_;
};

}  // namespace weft::flow
