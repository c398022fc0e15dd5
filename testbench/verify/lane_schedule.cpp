#include "lane_schedule.h"

#include <bit>

namespace weft::testbench::verify {
namespace {

// From the timing table of docs/wire-format.md.
constexpr Time kGrantToIssue = 2;
constexpr Time kIssueToSlot = 5;
constexpr Time kArrivalToUse = 3;

constexpr unsigned kAcknowledged = wire::kNumChannels;

unsigned lowest(std::uint32_t set) { return std::countr_zero(set); }

/// The same packet, whatever trimming did to it.
bool same_header(std::uint32_t one, std::uint32_t other) {
  return (((one ^ other) & ~(1U << wire::field::kTrim.lsb)) >> wire::field::kType.bits) == 0;
}

std::string name_of(unsigned parent, unsigned rider) {
  if (parent == 0) return "nothing";
  return fmt::format("a {}{}{}", wire::kTypes[parent].name, rider != 0 ? " with a " : "",
                     wire::kTypes[rider].name);
}

}  // namespace

LaneSchedule::LaneSchedule(const Machine& machine, Bins& bins, unsigned cluster, unsigned lane)
    : shape_(machine.shape),
      registers_(machine.switches[cluster]),
      bins_(bins),
      cluster_(cluster),
      lane_(lane),
      rules_(shape_.flit_bytes),
      running_(slot_cycles(shape_) == 1 && machine.faults.corrupt_one_in == 0 &&
               machine.faults.link_down_period_cycles == 0 &&
               machine.faults.policy_period_cycles == 0) {
  for (unsigned type = 1; type < kTypeCodes; ++type) {
    queues_[type].capacity = queue_packets(shape_, static_cast<PacketType>(type));
  }
}

void LaneSchedule::enqueue(Time time, const Scoreboard::Grant& grant) {
  if (!running_) return;
  const unsigned type = code_of(grant.type);
  const unsigned channel = (wire::kTypes[type].response ? wire::kResponseChannel : 0) |
                           (grant.urgent ? wire::kUrgentChannel : 0);
  queues_[type].entries.push() = {time + kGrantToIssue, grant.header, channel};
  arriving_ |= 1U << type;
}

void LaneSchedule::allow(Time time, unsigned channel, std::uint64_t limit) {
  if (!running_) return;
  messages_.push() = {time + shape_.trunk_latency_cycles + kArrivalToUse, channel, limit};
}

void LaneSchedule::acknowledge(Time time, std::uint64_t flits) {
  allow(time, kAcknowledged, flits);
}

void LaneSchedule::catch_up(Time cycle) {
  for (; !messages_.empty() && messages_.front().usable <= cycle; messages_.pop()) {
    totals_[messages_.front().channel] = messages_.front().total;
  }
  for (Queues left = arriving_; left != 0; left &= left - 1) {
    const unsigned type = lowest(left);
    Queue& queue = queues_[type];
    while (queue.size < queue.entries.size() && queue.entries[queue.size].usable <= cycle) {
      // One that enters on the edge on which the last one leaves keeps the queue from emptying.
      const Time usable = queue.entries[queue.size].usable;
      if (queue.size++ == 0 && usable > queue.emptied + 1) queue.opened = usable;
      occupied_ |= 1U << type;
      if (queue.size > queue.capacity) {
        fail(cycle, "cluster queue overrun", "lane {} of switch {} holds {} of {}", lane_, cluster_,
             queue.size, wire::kTypes[type].name);
      }
      if (queue.size == queue.capacity) ++bins_.queue_full[type];
    }
    if (queue.size == queue.entries.size()) arriving_ &= ~(1U << type);
  }
}

bool LaneSchedule::has_space(std::uint64_t sent) const {
  return sent - totals_[kAcknowledged] < shape_.replay_flits;
}

std::uint64_t LaneSchedule::credits(unsigned type) const {
  const unsigned channel = queues_[type].entries.front().channel;
  return totals_[channel] - spent_[channel];
}

LaneSchedule::Queues LaneSchedule::partners(unsigned type, Queues ready) const {
  Queues found = 0;
  for (Queues left = ready & ~(1U << type); left != 0; left &= left - 1) {
    const unsigned other = lowest(left);
    const bool one_channel =
        queues_[other].entries.front().channel == queues_[type].entries.front().channel;
    if (rules_.fit(type, other) && (!one_channel || credits(type) >= 2)) found |= 1U << other;
  }
  return found;
}

bool LaneSchedule::has_twin(unsigned type) const {
  return queues_[type].size >= 2 && rules_.fit(type, type) && credits(type) >= 2;
}

bool LaneSchedule::holds(Time cycle, unsigned type, Queues ready) {
  const Shadow::Policy& policy = registers_.policy();
  const Queue& queue = queues_[type];
  if (!policy.pool() || cycle >= queue.opened + policy.window_cycles) return false;
  if (partners(type, ready) != 0 || has_twin(type) || queue.size == queue.capacity) return false;
  const auto spared = [this](Bin reason) {
    bins_.hit(reason);
    return false;
  };
  if ((queue.entries.front().channel & wire::kUrgentChannel) != 0) return spared(Bin::kPoolUrgent);
  if (has_bit(policy.urgent_types, type) || policy.is_sync(type)) return spared(Bin::kPoolExempt);
  return rules_.can_pair(type);
}

LaneSchedule::Choice LaneSchedule::choose(Time cycle) {
  Queues ready = 0;
  Queues urgent = 0;
  for (Queues left = occupied_; left != 0; left &= left - 1) {
    const unsigned type = lowest(left);
    if (credits(type) != 0) ready |= 1U << type;
    if ((queues_[type].entries.front().channel & wire::kUrgentChannel) != 0) urgent |= 1U << type;
  }
  Queues able = 0;
  for (Queues left = ready; left != 0; left &= left - 1) {
    if (!holds(cycle, lowest(left), ready)) able |= 1U << lowest(left);
  }
  if (able == 0 && ready != 0 && registers_.policy().adapt()) {
    able = ready;
    bins_.hit(Bin::kPoolWouldIdle);
  }
  for (Queues left = ready & ~able; left != 0; left &= left - 1) {
    pooled_ += std::exchange(queues_[lowest(left)].held, true) ? 0 : 1;
  }
  if (able == 0) return {};

  const bool urgent_can_go = (able & urgent) != 0;
  const bool data_can_go = (able & ~urgent) != 0;
  const bool take_urgent = priority_.picks_urgent(urgent_can_go, data_can_go);
  priority_.granted(take_urgent, data_can_go);
  if (urgent_can_go && data_can_go)
    bins_.hit(take_urgent ? Bin::kUrgentFirst : Bin::kDataAfterEight);

  const Queues group = take_urgent ? urgent : occupied_ & ~urgent;
  unsigned& turn = turn_[take_urgent ? 1 : 0];
  bool passed_over = false;
  Choice choice{.winner = turn};
  for (; !has_bit(able & group, choice.winner); choice.winner = (choice.winner + 1) % kTypeCodes) {
    passed_over |= has_bit(group & ~ready, choice.winner);
  }
  if (passed_over) {
    bins_.hit(Bin::kTurnKept);
  } else {
    turn = (choice.winner + 1) % kTypeCodes;
  }

  if (!registers_.policy().stitch()) return choice;
  if (const Queues found = partners(choice.winner, ready); found != 0) {
    choice.mate = lowest(found);
    if (!std::has_single_bit(found)) bins_.hit(Bin::kSeveralPartners);
  } else if (has_twin(choice.winner)) {
    choice.mate = choice.winner;
    bins_.hit(Bin::kTwin);
  }
  return choice;
}

void LaneSchedule::cover_pooling(Time cycle, const Choice& choice) {
  const Queue& queue = queues_[choice.winner];
  if (choice.mate != 0) {
    if (!queue.held && !queues_[choice.mate].held) return;
    bins_.hit(choice.mate == choice.winner ? Bin::kPoolTwinCame : Bin::kPoolPartnerCame);
  } else if (queue.held) {
    const bool open = cycle < queue.opened + registers_.policy().window_cycles;
    bins_.hit(open ? Bin::kPoolQueueFilled : Bin::kPoolWindowEnded);
  }
}

void LaneSchedule::pop(Time cycle, unsigned type) {
  Queue& queue = queues_[type];
  queue.entries.pop();
  queue.held = false;
  if (--queue.size == 0) {
    occupied_ &= ~(1U << type);
    queue.emptied = cycle;
  }
}

void LaneSchedule::check_choice(Time time, const Packet* parent, const Packet* rider,
                                std::uint64_t sent) {
  const Time cycle = time - kIssueToSlot;
  catch_up(cycle);
  const Choice choice = occupied_ != 0 && has_space(sent) ? choose(cycle) : Choice{};
  const bool winner_rides =
      choice.mate != 0 && rules_.is_long(choice.mate) && !rules_.is_long(choice.winner);
  const unsigned parent_type = winner_rides ? choice.mate : choice.winner;
  const unsigned rider_type = winner_rides ? choice.winner : choice.mate;
  const unsigned seen_parent = parent != nullptr ? code_of(parent->type()) : 0;
  const unsigned seen_rider = rider != nullptr ? code_of(rider->type()) : 0;
  if (seen_parent != parent_type || seen_rider != rider_type) {
    const char* const cause = seen_parent == 0   ? "lane idles with a packet ready"
                              : parent_type == 0 ? "lane sends too early"
                                                 : "lane makes the wrong choice";
    fail(time, cause, "lane {} of switch {} sends {}, not {}", lane_, cluster_,
         name_of(seen_parent, seen_rider), name_of(parent_type, rider_type));
  }
  if (parent == nullptr) return;
  if (winner_rides) bins_.hit(Bin::kWinnerRides);
  cover_pooling(cycle, choice);
  for (const Packet* packet : {parent, rider}) {
    if (packet == nullptr) continue;
    const unsigned type = code_of(packet->type());
    if (!same_header(queues_[type].entries.front().header, packet->words[0])) {
      fail(time, "cluster queue out of order", "lane {} of switch {} sends the {} before its turn",
           lane_, cluster_, describe(*packet));
    }
    ++spent_[queues_[type].entries.front().channel];
    if (packet == parent || !rules_.is_long(type)) pop(cycle, type);
  }
}

void LaneSchedule::piece_resumes(Time time, PacketType type) {
  if (!running_) return;
  catch_up(time - kIssueToSlot);
  pop(time - kIssueToSlot, code_of(type));
}

void LaneSchedule::check_gap(Time time, std::uint64_t sent) {
  if (!running_) return;
  catch_up(time - kIssueToSlot);
  if (has_space(sent)) {
    fail(time, "lane idles with a packet ready", "lane {} of switch {} pauses within a packet",
         lane_, cluster_);
  }
}

}  // namespace weft::testbench::verify
