#include "lane_monitor.h"

#include <algorithm>

namespace weft::testbench::verify {
namespace {

/// Flits that a lane may have issued, and so counted, that no slot has carried yet.
constexpr std::uint64_t kIssuedAhead = 6;

constexpr unsigned kLastLimit = Sideband::kFirstLimit + wire::kNumChannels - 1;

/// The least total that is at least `total` and comes to `value` on the wire.
std::uint64_t advance(std::uint64_t total, unsigned value) {
  return total + ((value - total) % Sideband::kModulus);
}

bool is_acknowledgement(unsigned message) { return message < Sideband::kHello; }

bool is_marker(std::uint32_t word) {
  return word == code_of(PacketType::kLooseMarker) || word == code_of(PacketType::kPackedMarker);
}

bool follows(unsigned before, unsigned message) {
  if (before == Sideband::kHello) return true;  // The round may start anywhere.
  if (is_acknowledgement(before)) return message == Sideband::kFirstLimit;
  return before == kLastLimit ? is_acknowledgement(message) : message == before + 1;
}

}  // namespace

LaneMonitor::LaneMonitor(const Machine& machine, Scoreboard& scoreboard, Bins& bins,
                         unsigned cluster, unsigned lane)
    : machine_(machine),
      shape_(machine.shape),
      registers_(machine.switches[cluster]),
      scoreboard_(scoreboard),
      bins_(bins),
      cluster_(cluster),
      lane_(lane),
      message_cycles_(shape_.trunk_latency_cycles + (4 * slot_cycles(shape_)) + 4),
      decoder_(shape_.flit_bytes),
      schedule_(machine, bins, cluster, lane) {}

void LaneMonitor::fail_here(Time time, const char* cause, const std::string& details) const {
  fail(time, cause, "lane {} of switch {} {}", lane_, cluster_, details);
}

void LaneMonitor::slot(Time time, Flit flit, Sideband sideband) {
  if (const unsigned crc = crc_of(flit, sideband); crc != sideband.crc()) {
    fail_here(time, "wrong CRC", fmt::format("sends {:#x}, not {:#x}", sideband.crc(), crc));
  }
  if (!sideband.valid() &&
      std::ranges::any_of(flit, [](std::uint32_t word) { return word != 0; })) {
    fail_here(time, "idle slot not zero", "sends bits without a flit");
  }
  const unsigned message = sideband.message();
  const Phase phase = message == Sideband::kHello   ? Phase::kHello
                      : message == Sideband::kReady ? Phase::kReady
                                                    : Phase::kUp;
  if (phase != Phase::kUp || phase_ != Phase::kUp || registers_.disabled_at() > up_at_) {
    check_phase(time, phase);
  }
  if (phase != Phase::kUp) {
    if (sideband.valid()) fail_here(time, "flit before start-up", "sends one while it is not up");
    return;
  }
  take_message(time, sideband);
  take_number(time, sideband);
  if (sideband.valid()) {
    take_flit(time, flit);
  } else if (decoder_.idle()) {
    schedule_.check(time, nullptr, nullptr, session_.sent);
  } else {
    schedule_.check_gap(time, session_.sent);
  }
}

void LaneMonitor::check_phase(Time time, Phase phase) {
  const auto refuse = [&](const char* details) { fail_here(time, "wrong start-up", details); };
  const Time own_cycles = message_cycles_ - shape_.trunk_latency_cycles;
  if (phase == Phase::kHello) {
    if (phase_ != Phase::kHello && registers_.disabled_at() < said_hello_at_ &&
        registers_.enabled_at() < said_hello_at_) {
      refuse("says hello, but was neither reset nor stopped");
    }
    said_hello_at_ = time;
  } else if (registers_.disabled_at() > said_hello_at_ && phase_ != Phase::kHello) {
    if (time > registers_.disabled_at() + own_cycles) refuse("goes on after it was stopped");
  } else if (phase_ == Phase::kHello) {
    if (!registers_.enabled()) refuse("starts while the trunks are stopped");
    if (time < registers_.enabled_at() - Shadow::kWriteCycles + registers_.timeout_cycles()) {
      refuse("starts before it has been enabled for a time-out");
    }
  }
  if (phase == phase_) return;
  const bool heard_hello = peer_->said_hello_at_ + message_cycles_ >= time;
  if (phase == Phase::kUp) {
    if (peer_->phase_ == Phase::kHello && peer_->up_at_ == kLongAgo && !heard_hello) {
      refuse("is up without an answer");
    }
    up_at_ = time;
  } else if (phase == Phase::kReady && phase_ == Phase::kUp) {
    if (!heard_hello) refuse("starts afresh without hearing hello");
    ++counts_.peer_resets;
    bins_.hit(Bin::kPeerReset);
    if (!between_packets()) bins_.hit(Bin::kRestartMidPacket);
  }
  enter(phase);
}

void LaneMonitor::enter(Phase phase) {
  if (phase_ == Phase::kUp) {
    ++counts_.restarts;
    schedule_.stop();
    peer_->schedule_.stop();
    decoder_.restart();
    packed_decoder_.restart();
    session_ = {};
  }
  if (phase == Phase::kHello) peer_->session_.stale = peer_->phase_ == Phase::kUp;
  if (phase == Phase::kUp) {
    session_.stale = peer_->phase_ == Phase::kHello;
    receiver_.start();
    chosen_ = {};
  }
  phase_ = phase;
}

void LaneMonitor::switch_reset() {
  enter(Phase::kHello);
  counts_ = {};
  receiver_.switch_reset();
}

void LaneMonitor::take_message(Time time, Sideband sideband) {
  const unsigned message = sideband.message();
  if (!follows(session_.message, message)) {
    fail_here(time, "messages out of turn",
              fmt::format("sends message {} after {}", message, session_.message));
  }
  session_.message = message;
  if (message == kLastLimit) chosen_ = receiver_.choose();
  if (session_.stale) return;

  if (is_acknowledgement(message)) {
    session_.acknowledged = advance(session_.acknowledged, sideband.value());
    if (session_.acknowledged > peer_->session_.sent) {
      fail_here(
          time, "acknowledged what was not sent",
          fmt::format("acknowledges {} flits of {}", session_.acknowledged, peer_->session_.sent));
    }
    if (message != chosen_.message || sideband.value() != chosen_.value) {
      fail_here(time, "wrong acknowledgement",
                fmt::format("sends message {} with {}, not {} with {}", message, sideband.value(),
                            chosen_.message, chosen_.value));
    }
    if (std::exchange(session_.acknowledgement, message) != message) asked_replay_at_ = time;
    peer_->schedule_.acknowledge(time, session_.acknowledged);
    return;
  }
  const unsigned channel = message - Sideband::kFirstLimit;
  const std::uint64_t limit = advance(session_.limit[channel], sideband.value());
  if (limit > shape_.depth(channel) + peer_->session_.packets[channel]) {
    fail_here(time, "lane credit for no slot",
              fmt::format("allows {} packets in channel {}, with {} sent and {} slots", limit,
                          channel, peer_->session_.packets[channel], shape_.depth(channel)));
  }
  if (std::exchange(session_.limit[channel], limit) != limit) {
    peer_->schedule_.allow(time, channel, limit);
  }
}

void LaneMonitor::take_number(Time time, Sideband sideband) {
  ++session_.slots;
  if (sideband.number() == session_.next % Sideband::kModulus) return;
  const std::uint64_t number =
      session_.sent - ((session_.sent - sideband.number()) % Sideband::kModulus);
  if (number > session_.sent || (!session_.stale && number > peer_->session_.acknowledged)) {
    fail_here(time, "wrong flit number",
              fmt::format("sends number {} instead of {}", sideband.number(),
                          session_.next % Sideband::kModulus));
  }
  const bool back = number < std::exchange(session_.next, number);
  if (!back) return;  // An acknowledgement overtook a replay.
  const System::Faults& faults = machine_.faults;
  if (faults.corrupt_one_in == 0 && faults.link_down_period_cycles == 0 && !session_.stale) {
    fail_here(time, "replay without an error", "goes back");
  }
  if (faults.corrupt_one_in == 0 && slot_cycles(shape_) == 1) check_time_out(time, number);
  const bool prompt = time <= peer_->asked_replay_at_ + message_cycles_;
  ++(prompt ? counts_.prompt_replays : counts_.late_replays);
  if (prompt) bins_.hit(Bin::kReplayAsked);
  if (time > peer_->asked_replay_at_ + registers_.timeout_cycles()) bins_.hit(Bin::kReplayTimedOut);
}

// Nobody asks for a replay on a clean wire, so each comes of a time-out.
void LaneMonitor::check_time_out(Time time, std::uint64_t number) {
  const std::uint64_t before = std::exchange(session_.replayed_in_slot, session_.slots);
  const bool progress = std::exchange(session_.replayed_from, number) != number;
  const std::uint64_t waited = session_.slots - before - 1;
  if (before == 0 || waited == registers_.timeout_cycles()) return;
  if (!progress || waited < registers_.timeout_cycles()) {
    fail_here(time, "wrong replay time-out",
              fmt::format("goes back again after {} cycles", waited));
  }
}

void LaneMonitor::take_flit(Time time, Flit flit) {
  auto& first_sending = first_sendings_[session_.next % Sideband::kModulus];
  if (session_.next++ < session_.sent) {
    if (!std::equal(flit.begin(), flit.end(), first_sending.begin())) {
      fail_here(time, "replay differs", fmt::format("changes flit {}", session_.next - 1));
    }
    return;
  }
  std::ranges::copy(flit, first_sending.begin());
  if (between_packets() && is_marker(flit[0])) {
    take_marker(time, flit);
  } else if (session_.packed) {
    take_packed_flit(time, flit);
  } else {
    take_loose_flit(time, flit);
  }
  ++counts_.flits;
  const std::uint64_t unacknowledged = ++session_.sent - peer_->session_.acknowledged;
  if (unacknowledged >= shape_.replay_flits && !session_.stale) {
    if (unacknowledged > shape_.replay_flits) {
      fail_here(time, "replay buffer overrun", fmt::format("has {} flits out", unacknowledged));
    }
    bins_.hit(Bin::kReplayBufferFull);
  }
}

void LaneMonitor::take_marker(Time time, Flit flit) {
  const bool packed = flit[0] == code_of(PacketType::kPackedMarker);
  if (std::exchange(session_.packed, packed) == packed ||
      std::ranges::any_of(flit.subspan(1), [](std::uint32_t word) { return word != 0; })) {
    fail_here(time, "wrong marker", "repeats the last one, or has more in its flit");
  }
  if (++counts_.markers > registers_.pack_changes() + counts_.restarts) {
    fail_here(time, "wrong marker", "changes its format more often than the policy");
  }
  bins_.hit(packed ? Bin::kPackStarts : Bin::kPackEnds);
  schedule_.stop();
}

void LaneMonitor::take_packed_flit(Time time, Flit flit) {
  const PackedDecoder::Step& step = packed_decoder_.take(time, flit);
  for (const auto& [header, word] : step.started) {
    spend_credit(time, header);
    ++bins_.packed[code_of(header.type())][word];
  }
  bins_.hit(Bin::kPackPadded, step.padded ? 1 : 0);
  bins_.hit(Bin::kPackThreeStart, step.started.size() >= 3 ? 1 : 0);
  for (const Packet& packet : step.ended) cross(time, packet);
}

Time LaneMonitor::cross(Time time, const Packet& packet) {
  const Time entered = scoreboard_.crossed(time, cluster_, lane_, packet, !session_.stale);
  const auto packs = [](const Shadow::Policy& policy) { return policy.pack(); };
  if (!registers_.ask(entered, time, packs).allow(session_.packed)) {
    fail_here(
        time, "packing against the policy",
        fmt::format("sends the {} {}", describe(packet), session_.packed ? "packed" : "loose"));
  }
  return entered;
}

void LaneMonitor::take_loose_flit(Time time, Flit flit) {
  const FlitDecoder::Step step = decoder_.take(time, flit);
  if (step.starts) take_first_flit(time);
  if (step.resumes_piece) schedule_.piece_resumes(time, decoder_.rider()->type());
  if (step.ends_parent) cross(time, decoder_.parent());
  if (step.ends_rider) take_rider(time, *decoder_.rider());
}

void LaneMonitor::spend_credit(Time time, const Packet& packet) {
  const unsigned channel = packet.channel();
  const std::uint64_t packets = ++session_.packets[channel];
  if (packets < peer_->session_.limit[channel] || session_.stale) return;
  if (packets > peer_->session_.limit[channel]) {
    fail_here(time, "lane sent without a credit", "sends the " + describe(packet));
  }
  ++bins_.lane_blocked[channel];
}

void LaneMonitor::take_first_flit(Time time) {
  const Packet& parent = decoder_.parent();
  const Packet* const rider = decoder_.rider();
  spend_credit(time, parent);
  if (rider != nullptr) {
    spend_credit(time, *rider);
    ++counts_.stitched;
    counts_.pieces += shape_.flits(rider->type()) > 1 ? 1 : 0;
    ++bins_.stitch[code_of(parent.type())][code_of(rider->type())];
  }
  schedule_.check(time, &parent, rider, session_.sent);
}

void LaneMonitor::take_rider(Time time, const Packet& rider) {
  const Time entered = cross(time, rider);
  const auto stitches = [](const Shadow::Policy& policy) { return policy.stitch(); };
  if (!registers_.ask(entered, time, stitches).yes) {
    fail_here(time, "stitched while off", "gives a ride to the " + describe(rider));
  }
}

void LaneMonitor::require_settled(Time time) const {
  if (phase_ != Phase::kUp || session_.stale) fail_here(time, "lane not up", "has not started");
  if (!between_packets() || session_.acknowledged != peer_->session_.sent) {
    fail_here(
        time, "flits not acknowledged",
        fmt::format("has acknowledged {} flits of {}{}", session_.acknowledged,
                    peer_->session_.sent, between_packets() ? "" : ", and stops in a packet"));
  }
  for (unsigned channel = 0; channel < wire::kNumChannels; ++channel) {
    const std::uint64_t credits = session_.limit[channel] - peer_->session_.packets[channel];
    if (credits != shape_.depth(channel)) {
      fail_here(time, "lane credit not returned",
                fmt::format("leaves its peer {} credits of {} in channel {}", credits,
                            shape_.depth(channel), channel));
    }
  }
  // A replay is late only if the request for it was itself corrupted, or a lane fell silent.
  const System::Faults& faults = machine_.faults;
  constexpr unsigned kRareErrors = 100;
  if (faults.link_down_period_cycles == 0 && faults.reset_period_cycles == 0 &&
      faults.corrupt_one_in >= kRareErrors && counts_.late_replays > 4 + counts_.prompt_replays) {
    fail_here(time, "replays start late",
              fmt::format("starts {} when asked and {} later", counts_.prompt_replays,
                          counts_.late_replays));
  }
}

void LaneMonitor::expect(ExpectedCounters& counters) const {
  const auto at = [&](Counter counter) -> ExpectedCounters::Range& {
    return counters.at(cluster_, shape_.ports_per_switch() + lane_, counter);
  };
  const std::uint64_t unseen = counts_.restarts * kIssuedAhead;
  constexpr unsigned kMostFlits = 2 * wire::kMaxWords;
  at(Counter::kFlits) = {counts_.flits, counts_.flits + unseen + (counts_.restarts * kMostFlits)};
  at(Counter::kStitched) = {counts_.stitched, counts_.stitched + unseen};
  at(Counter::kPieces) = {counts_.pieces, counts_.pieces + unseen};
  at(Counter::kPeerResets) = {counts_.peer_resets, counts_.peer_resets};
  // Going back shows only if the number changes.
  at(Counter::kReplays).low = counts_.prompt_replays + counts_.late_replays;
  at(Counter::kCrcErrors) = {receiver_.crc_errors(), receiver_.crc_errors()};
  if (schedule_.running()) at(Counter::kPooled) = {schedule_.pooled(), schedule_.pooled()};
}

}  // namespace weft::testbench::verify
