#pragma once
#include <array>
#include <cstdint>

#include "bins.h"
#include "counters.h"
#include "lane_receiver.h"
#include "lane_schedule.h"
#include "packed_decoder.h"
#include "scoreboard.h"
#include "shadow.h"
#include "slot.h"

namespace weft::testbench::verify {

/// Checks the slots that one end of a lane sends against the link layer's rules, and hands their
/// packets to the scoreboard.
class LaneMonitor {
 public:
  /// All references must outlive this.
  LaneMonitor(const Machine& machine, Scoreboard& scoreboard, Bins& bins, unsigned cluster,
              unsigned lane);

  /// Names the other end's monitor. Call it before the first slot.
  void face(LaneMonitor& peer) { peer_ = &peer; }

  void slot(Time time, Flit flit, Sideband sideband);
  void switch_reset();

  /// Requires that the lane is up, and has acknowledged every flit and returned every credit.
  void require_settled(Time time) const;

  void expect(ExpectedCounters& counters) const;

  [[nodiscard]] LaneReceiver& receiver() { return receiver_; }
  [[nodiscard]] LaneSchedule& schedule() { return schedule_; }

 private:
  enum class Phase : std::uint8_t { kHello, kReady, kUp };

  /// Running totals since the lane last started, without the modulus.
  struct Session {
    std::uint64_t sent = 0;          ///< Flits, replays not counted.
    std::uint64_t next = 0;          ///< The number that the next slot should have.
    std::uint64_t acknowledged = 0;  ///< Of the peer's flits.
    std::array<std::uint64_t, wire::kNumChannels> packets{};
    std::array<std::uint64_t, wire::kNumChannels> limit{};  ///< On the peer's packets.
    unsigned message = Sideband::kHello;                    ///< The last one.
    unsigned acknowledgement = 0;                           ///< Message 0 or 1.
    std::uint64_t slots = 0;
    std::uint64_t replayed_in_slot = 0;  ///< Last; 0 if never.
    std::uint64_t replayed_from = 0;
    bool packed = false;
    bool stale = false;  ///< The peer has started afresh, and this end has yet to hear of it.
  };

  /// Since the switch's reset.
  struct Counts {
    std::uint64_t flits = 0;
    std::uint64_t markers = 0;
    std::uint64_t stitched = 0;
    std::uint64_t pieces = 0;
    std::uint64_t prompt_replays = 0;
    std::uint64_t late_replays = 0;
    std::uint64_t peer_resets = 0;
    std::uint64_t restarts = 0;
  };

  [[noreturn]] void fail_here(Time time, const char* cause, const std::string& details) const;
  void check_phase(Time time, Phase phase);
  void enter(Phase phase);
  void take_message(Time time, Sideband sideband);
  void take_number(Time time, Sideband sideband);
  void check_time_out(Time time, std::uint64_t number);
  void take_flit(Time time, Flit flit);
  void take_marker(Time time, Flit flit);
  void take_packed_flit(Time time, Flit flit);
  void take_loose_flit(Time time, Flit flit);
  /// Returns when the packet entered.
  Time cross(Time time, const Packet& packet);
  void spend_credit(Time time, const Packet& packet);
  [[nodiscard]] bool between_packets() const { return decoder_.idle() && packed_decoder_.idle(); }
  void take_first_flit(Time time);
  void take_rider(Time time, const Packet& rider);

  const Machine& machine_;
  const sim::Shape& shape_;
  const Shadow& registers_;
  Scoreboard& scoreboard_;
  Bins& bins_;
  unsigned cluster_;
  unsigned lane_;
  Time message_cycles_;  ///< By when a message has left, crossed and been acted on.
  LaneMonitor* peer_ = nullptr;
  FlitDecoder decoder_;
  PackedDecoder packed_decoder_;
  LaneSchedule schedule_;
  LaneReceiver receiver_;
  LaneReceiver::Acknowledgement chosen_;
  Phase phase_ = Phase::kHello;
  Session session_;
  Counts counts_;
  Time up_at_ = kLongAgo;
  Time said_hello_at_ = kLongAgo;
  Time asked_replay_at_ = kLongAgo;
  std::array<std::array<std::uint32_t, kMaxFlitWords>, Sideband::kModulus> first_sendings_{};
};

}  // namespace weft::testbench::verify
