#pragma once
#include <array>
#include <cstdint>

#include "model/alarms.h"
#include "model/geometry.h"
#include "model/noise.h"
#include "model/packet_store.h"
#include "model/registers.h"
#include "model/slots.h"
#include "weft/sim/ring.h"

namespace weft::sim::model {

/// What the lanes of one switch share.
struct LaneContext {
  const Shape& shape;
  const Geometry& geometry;
  const Registers& registers;
  PacketStore& store;
  Alarms senders;    ///< For the cluster queues.
  Alarms receivers;  ///< For the links' arrivals.
  Cycle next_supervision = kNever;
};

/// One end of a lane's link layer (docs/wire-format.md, "Lanes"). No slot is simulated: the edge at
/// which a packet or a credit arrives is worked out when it leaves, and it is handed to the far end
/// with that time. link.cpp has that; link_recovery.cpp has start-up, cuts and restarts.
class Link {
 public:
  /// `context` and `counters` must outlive this.
  Link(LaneContext& context, unsigned lane, Counters& counters, std::uint64_t seed);

  void connect(Link& far) { far_ = &far; }

  /// The first edge at which the link has space for a packet's first flit.
  [[nodiscard]] Cycle next_issue() const { return sender_.next_issue; }

  /// Exact up to 2, which is all that a choice can spend.
  [[nodiscard]] unsigned usable_credits(unsigned channel, Cycle now);

  [[nodiscard]] bool has_any_credit(Cycle now);

  /// When the next credit comes that usable_credits() has not counted and could.
  [[nodiscard]] Cycle next_credit() const;

  /// Issues a packet from `now` on, and spends its credit.
  void send(Ticket packet, Cycle now);

  /// The same for two. Returns the edge at which a piece's body starts.
  Cycle send(Ticket parent, Ticket rider, Cycle now);

  /// Issues one flit at `now`: the marker that changes the format, or a packed one. The second
  /// returns the edge at which it is received, for hand_over() of each packet that ends in it.
  void send_marker(Cycle now);
  [[nodiscard]] Cycle send_packed_flit(Cycle now);
  void hand_over(Ticket packet, Cycle received, Cycle now);
  void spend_credit(Ticket packet) { --sender_.credits[packet.channel()]; }

  /// Whether the last marker since the lane started said so.
  [[nodiscard]] bool is_packing() const { return sender_.packing; }

  /// True if a packet enters the input's buffer at this edge, which its alarm announces.
  [[nodiscard]] bool receive(Cycle now, Ticket& packet);

  /// The crossbar has taken a packet of this channel from the input's buffer.
  void free_slot(unsigned channel, Cycle now);

  /// Follows the `trunk` register and what the far end says. Call it after a write to that register
  /// and at `next_supervision`.
  void supervise(Cycle now);

  /// Has started, and hears the far side.
  [[nodiscard]] bool is_up() const { return state_ == State::kUp && !down_; }

  /// Brings the counters of errors and replays up to date.
  void settle_counters(Cycle now);

  /// These two act on the wire that leaves this end.
  void set_error_rate(double rate, Cycle now);
  void set_cut(bool cut, Cycle now);

  /// Its switch is reset, receive buffers included.
  void reset(Cycle now);

 private:
  /// What an end is, and so says in its slots. Silence is only ever heard.
  enum class State : std::uint8_t { kHello, kReady, kUp, kSilent };

  struct Signal {
    Cycle due;
    State state;
  };

  struct Arrival {
    Cycle due;  ///< kNever while a cut holds it.
    Ticket packet;
  };

  /// A replay that the far end has asked for.
  struct GoBack {
    Slot slot;
    unsigned number;
  };

  /// Edges from a flit's issue to the replay buffer.
  static constexpr Cycle kLooseEdges = 2;
  static constexpr Cycle kPackedEdges = 1;

  /// Edges from the far receive register to the input's buffer, and to a message's effect.
  static constexpr Cycle kLongPacketEdges = 3;
  static constexpr Cycle kWholePacketEdges = 4;
  static constexpr Cycle kMessageEdges = 2;

  /// Messages go round: the channels' limits, then this.
  static constexpr unsigned kAcknowledgement = wire::kNumChannels;
  static constexpr unsigned kSequenceNumbers = 128;

  /// All that a restart returns to zero.
  struct Sender {
    Cycle next_issue = kNever;
    Slot last_slot = 0;
    std::array<unsigned, wire::kNumChannels> credits{};
    std::array<Ring<Cycle>, wire::kNumChannels> coming_credits;  ///< When each can be used.
    unsigned number = 0;                                         ///< Of the next flit.
    std::array<Cycle, kSequenceNumbers> read{};                  ///< By number.
    std::array<Cycle, kSequenceNumbers> acknowledged{};
    Ring<GoBack> go_backs;
    unsigned stranded_flits = 0;  ///< Whose acknowledgement a cut holds up.
    Cycle stranded_since = 0;
    bool packing = false;
  };

  /// Issues flits from next_issue() on; returns the edge at which the last is received.
  Cycle issue_flits(unsigned count, Cycle edges_to_replay_buffer = kLooseEdges);
  Cycle issue_one_flit(Cycle edges_to_replay_buffer);
  void stop_if_stranded();
  /// The slot in which the next flit gets through, after any replays.
  [[nodiscard]] Slot survive_noise(Slot earliest);
  void await_arrival(Cycle now);

  /// The first edge at which the far end can use what this end's `message` says of edge `known`.
  [[nodiscard]] Cycle message_usable(unsigned message, Cycle known) const;
  void return_credit(unsigned channel, Cycle now);
  void choose_pace();

  [[nodiscard]] bool severed() const { return cut_ || noise_.rate() >= 1; }
  [[nodiscard]] bool in_outage() const { return severed() || far_->severed(); }
  void count_crc_errors(Slot until);
  void change_wire(bool cut, double rate, Cycle now);
  void sever(Cycle now);
  void mend(Cycle now);
  [[nodiscard]] Cycle replay_after_outage(Cycle now) const;
  void strand(unsigned flits, Cycle now);
  void resume(Cycle now);
  void become(State state, Cycle now);
  void announce(Cycle now);
  void react(Cycle now);
  void start(Cycle now);
  void restart(State state, Cycle now);
  void drop_arrivals_after(Cycle last);
  void wake_sender(Cycle cycle, Cycle now) { context_.senders.set(lane_, cycle, now); }

  LaneContext& context_;
  Counters& counters_;
  unsigned lane_;
  Link* far_ = nullptr;
  Slots slots_;
  bool free_running_ = false;  ///< A flit leaves at every edge: nothing can hold it up.
  bool paired_ = false;        ///< Neither end has restarted since the two started together.
  bool cut_ = false;
  bool outage_both_ways_ = false;
  Cycle outage_since_ = 0;
  Slot first_message_ = 0;  ///< Where the round of messages starts, modulo its length.

  Ring<Arrival> long_packets_;
  Ring<Arrival> whole_packets_;
  std::array<unsigned, wire::kNumChannels> buffered_{};  ///< In the input's buffer.
  Sender sender_;

  State state_ = State::kHello;
  State heard_ = State::kHello;
  Ring<Signal> signals_;
  Cycle heard_since_ = 0;
  Cycle enabled_since_ = kNever;
  bool down_ = false;
  Noise noise_;
};

}  // namespace weft::sim::model
