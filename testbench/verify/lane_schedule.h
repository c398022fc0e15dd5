#pragma once
#include <array>
#include <cstdint>

#include "bins.h"
#include "scoreboard.h"
#include "shadow.h"
#include "weft/sim/ring.h"

namespace weft::testbench::verify {

/// Checks, in every cycle, what a lane chose to send or to hold against the rules of the cluster
/// queue. A slot gives the cycle of its choice only on a lane that has a slot every cycle and never
/// replays, in loose flits, under a policy that stands still. On other lanes, and after stop(), it
/// checks nothing.
class LaneSchedule {
 public:
  LaneSchedule(const Machine& machine, Bins& bins, unsigned cluster, unsigned lane);

  void stop() { running_ = false; }
  [[nodiscard]] bool running() const { return running_; }

  /// The crossbar granted a packet to this lane.
  void enqueue(Time time, const Scoreboard::Grant& grant);

  /// The far side sent a limit, or an acknowledgement.
  void allow(Time time, unsigned channel, std::uint64_t limit);
  void acknowledge(Time time, std::uint64_t flits);

  /// A slot that could start a packet has `parent` and `rider`, either of which may be null. `sent`
  /// flits went before it.
  void check(Time time, const Packet* parent, const Packet* rider, std::uint64_t sent) {
    if (running_) check_choice(time, parent, rider, sent);
  }

  /// A slot has the first flit of a piece's body.
  void piece_resumes(Time time, PacketType type);

  /// A slot in the middle of a packet has no flit.
  void check_gap(Time time, std::uint64_t sent);

  [[nodiscard]] std::uint64_t pooled() const { return pooled_; }

 private:
  /// Bit n stands for the queue of type n.
  using Queues = std::uint32_t;

  struct Entry {
    Time usable;
    std::uint32_t header;
    unsigned channel;
  };

  struct Queue {
    sim::Ring<Entry> entries;
    unsigned size = 0;  ///< The entries that have arrived by the cycle being checked.
    unsigned capacity = 0;
    Time opened = kLongAgo;
    Time emptied = kLongAgo;
    bool held = false;  ///< Its present head has been.
  };

  struct Message {
    Time usable;
    unsigned channel;  ///< kNumChannels for an acknowledgement.
    std::uint64_t total;
  };

  struct Choice {
    unsigned winner = 0;  ///< Types; 0 for none.
    unsigned mate = 0;
  };

  void check_choice(Time time, const Packet* parent, const Packet* rider, std::uint64_t sent);
  void catch_up(Time cycle);
  [[nodiscard]] bool has_space(std::uint64_t sent) const;
  [[nodiscard]] std::uint64_t credits(unsigned type) const;
  [[nodiscard]] Queues partners(unsigned type, Queues ready) const;
  [[nodiscard]] bool has_twin(unsigned type) const;
  bool holds(Time cycle, unsigned type, Queues ready);
  Choice choose(Time cycle);
  void cover_pooling(Time cycle, const Choice& choice);
  void pop(Time cycle, unsigned type);

  const sim::Shape& shape_;
  const Shadow& registers_;
  Bins& bins_;
  unsigned cluster_;
  unsigned lane_;
  FlitRules rules_;
  bool running_;
  std::array<Queue, kTypeCodes> queues_;
  Queues occupied_ = 0;
  Queues arriving_ = 0;
  sim::Ring<Message> messages_;
  std::array<std::uint64_t, wire::kNumChannels + 1> totals_{};  ///< Limits, then acknowledged.
  std::array<std::uint64_t, wire::kNumChannels> spent_{};
  RuleOfEight priority_;
  std::array<unsigned, 2> turn_{};  ///< Of data, and of urgent heads.
  std::uint64_t pooled_ = 0;
};

}  // namespace weft::testbench::verify
