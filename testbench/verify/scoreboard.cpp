#include "scoreboard.h"

#include <algorithm>
#include <bit>

namespace weft::testbench::verify {
namespace {

constexpr unsigned kSectorWords = wire::kSectorBytes / 4;
constexpr unsigned kWordsTrimmedOff = (wire::kLineBytes - wire::kSectorBytes) / 4;

bool asks_for_trim(const Packet& packet) {
  return packet.type() == PacketType::kReadResponse && packet.trim();
}

bool lost_its_flag(const Packet& sent, const Packet& seen) {
  return sent.type() == PacketType::kReadRequest && sent.trim() && !seen.trim();
}

Packet trimmed(const Packet& whole) {
  Packet cut;
  cut.words[0] = whole.words[0];
  cut.set_type(PacketType::kTrimmedResponse);
  std::copy_n(&whole.words[1 + (kSectorWords * whole.sector())], kSectorWords, &cut.words[1]);
  return cut;
}

void require_same(Time time, const Packet& expected, const Packet& seen) {
  for (unsigned n = 0, words = expected.size_words(); n < words; ++n) {
    if (expected.words[n] != seen.words[n]) {
      fail(time, "packet altered", "word {} of the {} is {:#010x}, not {:#010x}", n,
           describe(expected), seen.words[n], expected.words[n]);
    }
  }
}

}  // namespace

Scoreboard::Scoreboard(const Machine& machine, Bins& bins)
    : machine_(machine),
      shape_(machine.shape),
      bins_(bins),
      gpus_(shape_.clusters * shape_.gpus),
      drop_sink_(shape_.ports_per_switch() + shape_.lanes_per_switch()),
      order_classes_(std::max(shape_.ports, shape_.lanes)),
      records_(1),
      by_key_(key(wire::kMaxGpus, 0, false), kNobody),
      sent_at_(by_key_.size()),
      last_in_order_(gpus_ * gpus_ * kTypeCodes * 2 * order_classes_),
      last_of_pair_(gpus_ * gpus_),
      ports_(gpus_ * shape_.ports),
      outputs_(shape_.clusters * (drop_sink_ + 1)) {
  for (unsigned code = 0; code < flits_.size(); ++code) {
    flits_[code] = shape_.flits(static_cast<PacketType>(code));
  }
}

unsigned Scoreboard::route(unsigned cluster, const Packet& packet, bool from_trunk) {
  const auto drop = [this](Bin reason) {
    bins_.hit(reason);
    return drop_sink_;
  };
  if (!is_carried(code_of(packet.type()))) return drop(Bin::kDropType);
  if (packet.urgent() && !wire::info(packet.type()).may_be_urgent) return drop(Bin::kDropUrgent);
  const std::uint32_t entry = machine_.switches[cluster].route(packet.destination());
  if (regs::route::kEnable.get(entry) == 0) return drop(Bin::kDropRouteOff);
  const unsigned link = regs::route::kLink.get(entry);
  if (link < shape_.gpus) return (link * shape_.ports) + (packet.tag() % shape_.ports);
  const unsigned trunk = link - shape_.gpus;
  if (trunk >= shape_.trunks()) return drop(Bin::kDropNoLink);
  if (from_trunk) return drop(Bin::kDropTrunkToTrunk);
  return shape_.ports_per_switch() + (trunk * shape_.lanes) + (packet.tag() % shape_.lanes);
}

unsigned Scoreboard::packet_in(Time time, unsigned port, const Packet& packet) {
  sim::Ring<Id>& input = ports_[port].input[packet.channel()];
  if (input.size() == shape_.depth(packet.channel())) {
    fail(time, "GPU sent without a credit", "the {}, on port {}", describe(packet), port);
  }
  if (const Id older = by_key_[key(packet)]; older != kNobody) {
    if (!records_[older].may_be_lost) {
      fail(time, "tag used twice", "the {} enters while the {} is under way", describe(packet),
           describe(records_[older].packet));
    }
    retire(older);
  }
  if (free_.empty()) {
    free_.push_back(records_.size());
    records_.emplace_back();
  }
  const Id id = free_.back();
  free_.pop_back();
  by_key_[key(packet)] = input.push() = id;
  if (input.size() == shape_.depth(packet.channel())) ++bins_.input_full[packet.channel()];

  Record& record = records_[id];
  record = {.packet = packet, .entered = time, .serial = ++entered_};
  record.last_cluster = record.cluster = port / shape_.ports_per_switch();
  record.last_output = record.output = route(record.cluster, packet, /*from_trunk=*/false);
  if (is_lane(record.output)) {
    record.last_cluster =
        shape_.far_end(record.cluster, record.output - shape_.ports_per_switch()).cluster;
    record.may_be_lost = output(record.cluster, record.output).restarting;
    if (!record.may_be_lost) {
      record.last_output = route(record.last_cluster, packet, /*from_trunk=*/true);
    } else {  // The far switch will have its routes again before its lanes start.
      record.last_output =
          (packet.destination() % shape_.gpus * shape_.ports) + (packet.tag() % shape_.ports);
    }
  }
  return record.output;
}

void Scoreboard::check_marking(Time time, unsigned cluster, const Packet& packet) const {
  const unsigned code = code_of(packet.type());
  const auto marks = [code](const Shadow::Policy& policy) { return policy.marks_urgent(code); };
  if (!machine_.switches[cluster].ask(sent_at_[key(packet)], time, marks).allow(packet.urgent())) {
    fail(time, "wrong urgent mark", "the {} goes against its switch's policy", describe(packet));
  }
}

Scoreboard::Grant Scoreboard::credit_out(Time time, unsigned port, unsigned channels) {
  if (!std::has_single_bit(channels)) {
    fail(time, "two grants to one input", "port {} frees the channels {:#06b}", port, channels);
  }
  const unsigned channel = std::countr_zero(channels);
  sim::Ring<Id>& input = ports_[port].input[channel];
  if (input.empty()) {
    fail(time, "credit for no packet", "port {} frees a slot of channel {}", port, channel);
  }
  const Id id = input.front();
  input.pop();
  Record& record = records_[id];
  const Packet& packet = record.packet;
  if (time <= record.entered) {
    fail(time, "credit too early", "the {} entered in cycle {}", describe(packet), record.entered);
  }
  record.granted = time;
  // Only now is it certain that every write which came before the packet has been reported.
  if (record.last_output != drop_sink_) check_marking(record.entered, record.cluster, packet);
  Grant grant{record.cluster, kNoLane, packet.type(), packet.urgent(), packet.words[0]};
  if (is_lane(record.output)) {
    grant.lane = record.output - shape_.ports_per_switch();
    count(record.cluster, record.output, packet);
    if (asks_for_trim(packet) && machine_.switches[record.cluster].policy().trim()) {
      grant.type = PacketType::kTrimmedResponse;
    }
  }
  if (record.last_output == drop_sink_) {
    count(record.last_cluster, drop_sink_, packet);
    record.may_be_lost = true;  // It is kept for the lane's checker, if it crosses one.
    if (record.output == drop_sink_) retire(id);
  }
  return grant;
}

void Scoreboard::count(unsigned cluster, unsigned index, const Packet& packet) {
  Output& counts = output(cluster, index);
  ++counts.packets;
  counts.flit_hops += flits_[code_of(packet.type())];
  counts.words += packet.size_words();
  counts.urgent += packet.urgent() ? 1 : 0;
  counts.flagged_reads += packet.type() == PacketType::kReadRequest && packet.trim() ? 1 : 0;
  counts.trimmable += asks_for_trim(packet) ? 1 : 0;
}

Scoreboard::Id Scoreboard::find(Time time, const Packet& packet, const char* where,
                                unsigned number) const {
  const Id id = by_key_[key(packet)];
  if (id == kNobody) {
    fail(time, "packet repeated or invented", "the {} on {} {} is not under way", describe(packet),
         where, number);
  }
  if (time <= records_[id].granted) {
    fail(time, "packet ahead of its credit", "the {} on {} {} has not freed its input's slot",
         describe(packet), where, number);
  }
  return id;
}

void Scoreboard::check_contents(Time time, const Record& record, const Packet& seen) const {
  if (lost_its_flag(record.packet, seen) && is_lane(record.output)) {
    const auto adapts = [](const Shadow::Policy& policy) {
      return policy.adapt() && policy.trim();
    };
    if (!machine_.switches[record.cluster].ask(record.granted, record.granted + 1, adapts).yes) {
      fail(time, "trimming against the policy", "the {} has lost its flag", describe(seen));
    }
    Packet cleared = record.packet;
    cleared.set_trim(false);
    require_same(time, cleared, seen);
    return;
  }
  if (!asks_for_trim(record.packet) || !is_lane(record.output)) {
    require_same(time, record.packet, seen);
    return;
  }
  const bool cut = seen.type() == PacketType::kTrimmedResponse;
  const auto trims = [](const Shadow::Policy& policy) { return policy.trim(); };
  const auto answers = machine_.switches[record.cluster].ask(record.entered, record.entered, trims);
  if (!answers.allow(cut)) {
    fail(time, "trimming against the policy", "the {} is {}", describe(record.packet),
         cut ? "trimmed" : "whole");
  }
  if (answers.allow(!cut)) bins_.hit(Bin::kTrimAtChange);
  require_same(time, cut ? trimmed(record.packet) : record.packet, seen);
}

Time Scoreboard::crossed(Time time, unsigned cluster, unsigned lane, const Packet& packet,
                         bool for_good) {
  Record& record = records_[find(time, packet, "lane", lane)];
  if (record.cluster != cluster || record.output != shape_.ports_per_switch() + lane) {
    fail(time, "wrong lane", "the {} is on lane {} of switch {}", describe(packet), lane, cluster);
  }
  if (std::exchange(record.crossed, true)) {
    fail(time, "packet repeated or invented", "the {} crosses twice", describe(packet));
  }
  check_contents(time, record, packet);
  if (for_good && record.may_be_lost && record.last_output != drop_sink_) {
    record.may_be_lost = false;
    bins_.hit(Bin::kResetSurvived);
  }
  return record.entered;
}

void Scoreboard::packet_out(Time time, unsigned port, const Packet& packet) {
  const Id id = find(time, packet, "port", port);
  const Record& record = records_[id];
  check_contents(time, record, packet);
  if (record.last_output >= shape_.ports_per_switch() ||
      port != (record.last_cluster * shape_.ports_per_switch()) + record.last_output) {
    fail(time, "wrong port", "the {} leaves on port {}", describe(packet), port);
  }
  if (!is_lane(record.output) && time != record.granted + 1) {
    fail(time, "wrong local latency", "the {} was granted in cycle {}", describe(packet),
         record.granted);
  }
  const unsigned channel = packet.channel();
  const unsigned owed = ++ports_[port].owed[channel];
  if (owed > shape_.depth(channel)) {
    fail(time, "switch sent without a credit", "the {}, on port {}", describe(packet), port);
  }
  if (owed == shape_.depth(channel)) ++bins_.output_blocked[channel];
  check_order(time, record, packet);
  count(record.last_cluster, record.last_output, packet);
  if (is_lane(record.output)) {
    Output& lane = output(record.cluster, record.output);
    lane.trimmed += packet.type() != record.packet.type() ? 1 : 0;
    lane.untrimmed += lost_its_flag(record.packet, packet) ? 1 : 0;
    if (record.entered > machine_.switches[record.last_cluster].reset_at()) lane.restarting = false;
  }
  cover(record, packet);
  ++delivered_;
  retire(id);
}

void Scoreboard::check_order(Time time, const Record& record, const Packet& seen) {
  const unsigned pair = (seen.source() * gpus_) + seen.destination();
  if (pair >= last_of_pair_.size()) {
    fail(time, "wrong port", "the {} names a GPU that the machine lacks", describe(seen));
  }
  const unsigned kind =
      (((pair * kTypeCodes) + code_of(seen.type())) * 2) + (seen.urgent() ? 1 : 0);
  std::uint64_t& last =
      last_in_order_[(kind * order_classes_) + (seen.tag() & (order_classes_ - 1))];
  if (record.serial < last) {
    fail(time, "packets out of order", "the {} was overtaken by one like it", describe(seen));
  }
  last = record.serial;
  bins_.hit(Bin::kOvertaken, record.serial < last_of_pair_[pair] ? 1 : 0);
  last_of_pair_[pair] = std::max(last_of_pair_[pair], record.serial);
}

void Scoreboard::cover(const Record& record, const Packet& seen) {
  ++(seen.urgent() ? bins_.urgent : bins_.data)[code_of(seen.type())];
  bins_.hit(Bin::kRouteLaterPort, (seen.tag() & (shape_.ports - 1)) != 0 ? 1 : 0);
  if (!is_lane(record.output)) {
    bins_.hit(seen.source() == seen.destination() ? Bin::kRouteSelf : Bin::kRouteLocal);
    if (asks_for_trim(seen) && machine_.switches[record.cluster].policy().trim()) {
      bins_.hit(Bin::kTrimLocal);
    }
    return;
  }
  const Shadow::Policy& policy = machine_.switches[record.cluster].policy();
  const unsigned lane = record.output - shape_.ports_per_switch();
  ++bins_.craft[policy.craft % bins_.craft.size()];
  bins_.hit(Bin::kAdaptCleared, lost_its_flag(record.packet, seen) ? 1 : 0);
  bins_.hit(Bin::kUrgentSync, seen.urgent() && policy.is_sync(code_of(seen.type())) ? 1 : 0);
  bins_.hit(lane < shape_.lanes ? Bin::kRouteTrunk : Bin::kRouteLaterTrunk);
  bins_.hit(Bin::kRouteLaterLane, (lane & (shape_.lanes - 1)) != 0 ? 1 : 0);
  if (seen.type() == PacketType::kTrimmedResponse) {
    ++bins_.trim_sector[seen.sector()];
  } else if (seen.type() == PacketType::kReadResponse && (seen.trim() || policy.trim())) {
    bins_.hit(seen.trim() ? Bin::kTrimOff : Bin::kTrimNotAsked);
  }
}

void Scoreboard::credit_in(Time time, unsigned port, unsigned channels) {
  for (; channels != 0; channels &= channels - 1) {
    const unsigned channel = std::countr_zero(channels);
    if (ports_[port].owed[channel]-- == 0) {
      fail(time, "credit for no packet", "the GPU on port {} frees a slot of channel {}", port,
           channel);
    }
  }
}

void Scoreboard::retire(Id id) {
  by_key_[key(records_[id].packet)] = kNobody;
  records_[id].serial = 0;
  free_.push_back(id);
}

void Scoreboard::switch_reset(unsigned cluster) {
  was_reset_ = true;
  for (Id id = 1; id < records_.size(); ++id) {
    Record& record = records_[id];
    if (record.serial == 0) continue;
    if (record.cluster == cluster || record.last_cluster == cluster) record.may_be_lost = true;
  }
  std::fill_n(&ports_[cluster * shape_.ports_per_switch()], shape_.ports_per_switch(), Port{});
  for (unsigned index = 0; index <= drop_sink_; ++index) {
    Output& counts = output(cluster, index);
    counts = {.restarting = counts.restarting};
  }
  for (unsigned lane = 0; lane < shape_.lanes_per_switch(); ++lane) {
    const sim::Shape::LaneEnd far = shape_.far_end(cluster, lane);
    output(far.cluster, shape_.ports_per_switch() + far.lane).restarting = true;
  }
}

void Scoreboard::failed(Time time, unsigned requester, unsigned responder, unsigned tag,
                        Time sent) {
  bool at_switch = false;
  for (const bool response : {false, true}) {
    const Id id = by_key_[key(requester, tag, response)];
    if (id == kNobody) continue;
    if (!records_[id].may_be_lost) {
      fail(time, "error without a loss", "the {} is still under way",
           describe(records_[id].packet));
    }
    bins_.hit(response ? Bin::kResetLostResponse : Bin::kResetLostRequest);
    at_switch = true;
    retire(id);
  }
  if (at_switch) return;
  if (machine_.switches[requester / shape_.gpus].reset_at() < sent &&
      machine_.switches[responder / shape_.gpus].reset_at() < sent) {
    fail(time, "error without a loss", "GPU {} sent tag {} to GPU {}, and neither was reset since",
         requester, tag, responder);
  }
  bins_.hit(Bin::kResetLostAtGpu);
}

void Scoreboard::require_empty(Time time) const {
  for (const Record& record : records_) {
    if (record.serial != 0 && !record.may_be_lost) {
      fail(time, "packet lost", "the {} entered in cycle {} and {}", describe(record.packet),
           record.entered, record.granted == kFarAhead ? "is still at its input" : "never left");
    }
  }
}

void Scoreboard::require_credits_back(Time time) const {
  for (unsigned port = 0; port < ports_.size(); ++port) {
    for (unsigned channel = 0; channel < wire::kNumChannels; ++channel) {
      if (ports_[port].owed[channel] != 0 || !ports_[port].input[channel].empty()) {
        fail(time, "port credit not returned",
             "in channel {} of port {}, the GPU owes {} and the switch {}", channel, port,
             ports_[port].owed[channel], ports_[port].input[channel].size());
      }
    }
  }
}

void Scoreboard::expect(ExpectedCounters& counters) const {
  for (unsigned n = 0; n < outputs_.size(); ++n) {
    const Output& counts = outputs_[n];
    const unsigned index = n % (drop_sink_ + 1);
    const auto set = [&](Counter counter, std::uint64_t low, std::uint64_t high) {
      counters.at(n / (drop_sink_ + 1), index, counter) = {low, high};
    };
    set(Counter::kPackets, counts.packets, counts.packets);
    set(Counter::kFlitHops, counts.flit_hops, counts.flit_hops);
    if (!is_lane(index)) continue;
    set(Counter::kLanePackets, counts.packets, counts.packets);
    set(Counter::kUrgent, counts.urgent, counts.urgent);
    // Nobody at the ports sees whether a lost packet had been trimmed.
    const std::uint64_t fewest = was_reset_ ? 0 : counts.trimmed;
    const std::uint64_t most = was_reset_ ? counts.trimmable : counts.trimmed;
    set(Counter::kTrimmed, fewest, most);
    set(Counter::kUntrimmed, was_reset_ ? 0 : counts.untrimmed,
        was_reset_ ? counts.flagged_reads : counts.untrimmed);
    const std::uint64_t fewest_words = counts.words - (kWordsTrimmedOff * most);
    set(Counter::kUsefulWords, fewest_words, counts.words - (kWordsTrimmedOff * fewest));
    // These are for the lanes' checkers to narrow, where there are any.
    // A marker follows a change of `pack`, or a restart after which a packet waits.
    const Shadow& registers = machine_.switches[n / (drop_sink_ + 1)];
    const std::uint64_t markers =
        registers.pack_changes() == 0 ? 0 : registers.pack_changes() + counts.packets;
    set(Counter::kFlits, 4 * fewest_words / shape_.flit_bytes, counts.flit_hops + markers);
    set(Counter::kStitched, 0, counts.packets / 2);
    set(Counter::kPieces, 0, counts.packets / 2);
    set(Counter::kPooled, 0, counts.packets);
  }
}

}  // namespace weft::testbench::verify
