// A running link: when flits, packets and credits arrive (docs/wire-format.md, "Timing").
#include "model/link.h"

#include <algorithm>

namespace weft::sim::model {
namespace {

constexpr unsigned kMessageRound = 5;
constexpr unsigned kMostUnreadFlits = 4;

}  // namespace

Link::Link(LaneContext& context, unsigned lane, Counters& counters, std::uint64_t seed)
    : context_(context), counters_(counters), lane_(lane), slots_(context.shape), noise_(seed) {}

unsigned Link::usable_credits(unsigned channel, Cycle now) {
  unsigned& credits = sender_.credits[channel];
  if (credits < 2) {
    Ring<Cycle>& coming = sender_.coming_credits[channel];
    for (; !coming.empty() && coming.front() <= now; coming.pop()) ++credits;
  }
  return credits;
}

bool Link::has_any_credit(Cycle now) {
  for (unsigned channel = 0; channel < wire::kNumChannels; ++channel) {
    if (usable_credits(channel, now) != 0) return true;
  }
  return false;
}

Cycle Link::next_credit() const {
  Cycle next = kNever;
  for (unsigned channel = 0; channel < wire::kNumChannels; ++channel) {
    const Ring<Cycle>& coming = sender_.coming_credits[channel];
    if (sender_.credits[channel] < 2 && !coming.empty()) next = std::min(next, coming.front());
  }
  return next;
}

void Link::send(Ticket packet, Cycle now) {
  spend_credit(packet);
  sender_.next_issue = now;
  hand_over(packet, issue_flits(context_.geometry.flits[packet.type()]), now);
  stop_if_stranded();
}

Cycle Link::send(Ticket parent, Ticket rider, Cycle now) {
  spend_credit(parent);
  spend_credit(rider);
  sender_.next_issue = now;
  const unsigned parent_body = context_.geometry.flits[parent.type()] - 1;
  const unsigned rider_body = context_.geometry.flits[rider.type()] - 1;
  const Cycle first = issue_flits(1);
  hand_over(parent, parent_body == 0 ? first : issue_flits(parent_body), now);
  const Cycle body_starts = sender_.next_issue;
  hand_over(rider, rider_body == 0 ? first : issue_flits(rider_body), now);
  stop_if_stranded();
  return body_starts;
}

void Link::send_marker(Cycle now) {
  sender_.packing = !sender_.packing;
  sender_.next_issue = now;
  issue_flits(1);
  stop_if_stranded();
}

Cycle Link::send_packed_flit(Cycle now) {
  sender_.next_issue = now;
  const Cycle received = issue_flits(1, kPackedEdges);
  stop_if_stranded();
  return received;
}

void Link::stop_if_stranded() {
  if (sender_.stranded_flits >= context_.shape.replay_flits) sender_.next_issue = kNever;
}

Cycle Link::issue_flits(unsigned count, Cycle edges_to_replay_buffer) {
  if (free_running_ && sender_.last_slot <= sender_.next_issue + edges_to_replay_buffer)
      [[likely]] {
    sender_.next_issue += count;
    sender_.last_slot = sender_.next_issue + edges_to_replay_buffer;
    return slots_.received(sender_.last_slot);
  }
  if (in_outage()) strand(count, sender_.next_issue);
  if (severed()) {
    sender_.next_issue += count;
    return kNever;
  }
  Cycle received = 0;
  for (unsigned n = 0; n < count; ++n) received = issue_one_flit(edges_to_replay_buffer);
  return received;
}

Cycle Link::issue_one_flit(Cycle edges_to_replay_buffer) {
  const Cycle issued = sender_.next_issue;
  const Slot slot = survive_noise(
      std::max(sender_.last_slot + 1, slots_.first_after(issued + edges_to_replay_buffer)));
  const Cycle received = slots_.received(slot);
  sender_.last_slot = slot;
  sender_.read[sender_.number % kSequenceNumbers] = slots_.edge(slot);
  sender_.acknowledged[sender_.number % kSequenceNumbers] =
      far_->message_usable(kAcknowledgement, received + kMessageEdges);
  const unsigned next = ++sender_.number;
  sender_.next_issue =
      std::max({issued + 1, sender_.read[(next - kMostUnreadFlits) % kSequenceNumbers] + 1,
                sender_.acknowledged[(next - context_.shape.replay_flits) % kSequenceNumbers]});
  return received;
}

Slot Link::survive_noise(Slot earliest) {
  Ring<GoBack>& go_backs = sender_.go_backs;
  Slot slot = earliest;
  bool in_step = true;  // The slots before `slot` have the number that the far end expects.
  for (;;) {
    const Slot bad = noise_.next();
    if (!go_backs.empty() && go_backs.front().slot <= std::min(slot, bad)) {
      slot = std::max(earliest, go_backs.front().slot + (sender_.number - go_backs.front().number));
      in_step = slot == earliest;
      go_backs.pop();
      ++counters_[regs::Counter::kReplays];
      continue;
    }
    if (bad > slot) return slot;
    count_crc_errors(bad + 1);
    if (bad == slot) {
      slot = Noise::kNone;
      in_step = false;
    }
    if (in_step) continue;
    // The next slot shows the gap, and the far end's next acknowledgement asks for a replay.
    const Cycle noticed = slots_.received(bad + 1) + kMessageEdges;
    const Slot asked = slots_.first_after(far_->message_usable(kAcknowledgement, noticed));
    if (go_backs.empty() || go_backs[go_backs.size() - 1].slot != asked) {
      go_backs.push() = {asked, sender_.number};
    }
  }
}

void Link::hand_over(Ticket packet, Cycle received, Cycle now) {
  if (!paired_) [[unlikely]] {
    context_.store.remove(packet);
    return;
  }
  const bool is_long = context_.geometry.is_long(packet.type());
  const Cycle edges = is_long ? kLongPacketEdges : kWholePacketEdges;
  const Cycle due = received == kNever ? kNever : received + edges;
  (is_long ? far_->long_packets_ : far_->whole_packets_).push() = {due, packet};
  far_->context_.receivers.set(far_->lane_, due, now);
}

bool Link::receive(Cycle now, Ticket& packet) {
  const auto is_due = [now](const Ring<Arrival>& arrivals) {
    return !arrivals.empty() && arrivals.front().due <= now;
  };
  Ring<Arrival>& first = is_due(long_packets_) ? long_packets_ : whole_packets_;
  const bool enters = is_due(first);
  if (enters) {
    packet = first.front().packet;
    first.pop();
    ++buffered_[packet.channel()];
  }
  await_arrival(now);
  return enters;
}

void Link::await_arrival(Cycle now) {
  const Cycle next = std::min(long_packets_.empty() ? kNever : long_packets_.front().due,
                              whole_packets_.empty() ? kNever : whole_packets_.front().due);
  context_.receivers.set(lane_, std::max(next, now + 1), now);
}

void Link::free_slot(unsigned channel, Cycle now) {
  --buffered_[channel];
  if (paired_ && state_ == State::kUp) return_credit(channel, now);
}

void Link::return_credit(unsigned channel, Cycle now) {
  const Cycle usable = severed() ? kNever : message_usable(channel, now);
  Ring<Cycle>& coming = far_->sender_.coming_credits[channel];
  // Behind another credit, the far end finds this one by itself.
  if (coming.empty()) far_->wake_sender(usable, now);
  coming.push() = usable;
}

Cycle Link::message_usable(unsigned message, Cycle known) const {
  const Slot first = slots_.first_after(known);
  const Slot place = (first + kMessageRound - (first_message_ % kMessageRound)) % kMessageRound;
  const Slot slot = first + ((message + kMessageRound - place) % kMessageRound);
  return slots_.message_received(slot) + kMessageEdges + 1;
}

void Link::choose_pace() {
  // From a flit's issue to the edge after its acknowledgement, with the longest wait for a message.
  const Cycle one_way = slots_.received(0) + kMessageEdges + 1;
  const Cycle round_trip = kLooseEdges + (2 * one_way) + kMessageRound;
  free_running_ = slots_.every_cycle() && round_trip <= context_.shape.replay_flits &&
                  noise_.rate() == 0 && !in_outage();
}

}  // namespace weft::sim::model
