#include "model/switch.h"

#include <algorithm>
#include <span>

#include "fabric/bits.h"

namespace weft::sim::model {
namespace {

using regs::Counter;

/// The types that a switch carries as data, and as urgent packets.
constexpr std::array<TypeSet, 2> kCarried{types_with([](const wire::TypeInfo&) { return true; }),
                                          kMayBeUrgent};

/// The header bits that decide on trimming, and their value in a packet to be trimmed.
constexpr std::uint32_t kTrimBit = 1U << wire::field::kTrim.lsb;
constexpr std::uint32_t kTrimFields =
    kTrimBit | (((1U << wire::field::kType.bits) - 1) << wire::field::kType.lsb);
constexpr std::uint32_t kTrimmable =
    kTrimBit |
    (static_cast<std::uint32_t>(wire::PacketType::kReadResponse) << wire::field::kType.lsb);

}  // namespace

template <typename Set>
Switch<Set>::Switch(const Shape& shape, unsigned cluster, LocalWires& wires, PacketStore& store,
                    std::uint64_t seed)
    : shape_(shape),
      wires_(wires),
      store_(store),
      cluster_(cluster),
      first_port_(cluster * shape.ports_per_switch()),
      first_lane_(shape.ports_per_switch()),
      drop_sink_(first_lane_ + shape.lanes_per_switch()),
      geometry_(shape),
      registers_(shape),
      crossbar_(drop_sink_),
      counters_(drop_sink_ + 1),
      credits_(first_lane_),
      context_{shape, geometry_, registers_, store, {}, {}} {
  for (unsigned lane = 0; lane < shape.lanes_per_switch(); ++lane) {
    lanes_.push_back(std::make_unique<Lane>(context_, lane, counters_[first_lane_ + lane],
                                            (seed * shape.lanes_per_switch()) + lane));
  }
  for (Stage* stage : {&from_pins_, &to_ports_, &to_lanes_}) stage->entries.resize(drop_sink_);
  power_on();
}

template <typename Set>
void Switch<Set>::power_on() {
  registers_ = Registers(shape_);
  std::ranges::fill(counters_, Counters{});
  for (Credits& credits : credits_) {
    for (unsigned n = 0; n < wire::kNumChannels; ++n) credits[n] = shape_.depth(n);
  }
  decode_routes();
  wires_.urgent_types[cluster_] = 0;
}

template <typename Set>
void Switch<Set>::reset(Cycle now) {
  for (Stage* stage : {&from_pins_, &to_ports_, &to_lanes_}) {
    stage->drain([&](Ticket packet, unsigned /*place*/) { store_.remove(packet); });
  }
  crossbar_.discard(store_);
  for (const auto& lane : lanes_) {
    lane->queue.discard();
    lane->link.reset(now);
  }
  power_on();
}

// Each step sees only what took effect at earlier edges, so the steps run against the packets'
// flow.
template <typename Set>
void Switch<Set>::cycle(Cycle now) {
  crossbar_.offer();
  for_each_bit(context_.senders.take(now), [&](unsigned lane) {
    ClusterQueue& queue = lanes_[lane]->queue;
    context_.senders.set(lane, queue.step(now), now);
    crossbar_.open_rooms(first_lane_ + lane, ~queue.closed_rooms());
  });
  to_ports_.drain([&](Ticket packet, unsigned port) { leave_on_port(packet, port, now); });
  to_lanes_.drain([&](Ticket packet, unsigned lane) {
    lanes_[lane]->queue.enter(packet, now);
    context_.senders.set(lane, std::max(now + 1, lanes_[lane]->queue.first_chance()), now);
  });
  crossbar_.grant([&](unsigned input, unsigned channel, const Routed& packet) {
    grant(input, channel, packet, now);
  });
  from_pins_.drain([&](Ticket packet, unsigned port) { enter(packet, port); });
  for_each_bit(context_.receivers.take(now), [&](unsigned lane) {
    if (Ticket packet{}; link(lane).receive(now, packet)) enter(packet, first_lane_ + lane);
  });
  if (context_.next_supervision <= now) [[unlikely]] {
    supervise(now);
  }
}

template <typename Set>
void Switch<Set>::take_packet(unsigned port, const wire::Packet& packet) {
  from_pins_.push(store_.add(packet), port);
}

template <typename Set>
void Switch<Set>::take_credits(unsigned port, unsigned channels) {
#pragma GCC unroll 4
  for (unsigned n = 0; n < wire::kNumChannels; ++n) credits_[port][n] += channels >> n & 1U;
  crossbar_.open_rooms(port, channels);
}

template <typename Set>
void Switch<Set>::decode_routes() {
  for (unsigned gpu = 0; gpu < wire::kMaxGpus; ++gpu) {
    const std::uint32_t entry = registers_.at(regs::route::kAddress, gpu);
    const unsigned to = regs::route::kLink.get(entry);
    routes_[0][gpu] = routes_[1][gpu] = {drop_sink_, 0};
    if (regs::route::kEnable.get(entry) == 0) continue;
    if (to < shape_.gpus) {
      routes_[0][gpu] = routes_[1][gpu] = {to * shape_.ports, shape_.ports - 1};
    } else if (to < shape_.gpus + shape_.trunks()) {
      routes_[0][gpu] = {first_lane_ + ((to - shape_.gpus) * shape_.lanes), shape_.lanes - 1};
    }
  }
}

template <typename Set>
unsigned Switch<Set>::route(Ticket packet, bool from_lane) const {
  if ((kCarried[packet.urgent() ? 1 : 0] >> packet.type() & 1U) == 0) [[unlikely]] {
    return drop_sink_;
  }
  const Route to = routes_[from_lane ? 1 : 0][packet.get(wire::field::kDestination)];
  return to.first + (packet.get(wire::field::kTag) & to.spread);
}

template <typename Set>
void Switch<Set>::trim(Ticket& packet) {
  wire::Packet& stored = store_[packet];
  const std::span<std::byte> line = stored.payload();
  if (stored.sector() != 0) {
    std::ranges::copy(
        line.subspan(std::size_t{stored.sector()} * wire::kSectorBytes, wire::kSectorBytes),
        line.begin());
  }
  stored.set_type(wire::PacketType::kTrimmedResponse);
  packet.header = stored.words[0];
}

template <typename Set>
void Switch<Set>::enter(Ticket packet, unsigned input) {
  const unsigned output = route(packet, input >= first_lane_);
  const bool to_lane = output - first_lane_ < drop_sink_ - first_lane_;
  const std::uint16_t flits = geometry_.flits[packet.type()];
  const std::uint32_t trimmable = to_lane && registers_.trim() ? kTrimmable : ~std::uint32_t{0};
  const bool trimmed = (packet.header & kTrimFields) == trimmable;
  if (trimmed) trim(packet);
  const unsigned channel = packet.channel();
  const unsigned room = channel ^ ((channel ^ ClusterQueue::room(packet)) & -unsigned{to_lane});
  crossbar_.push(input, channel,
                 {packet, static_cast<std::uint16_t>(output), static_cast<std::uint16_t>(room),
                  flits, trimmed});
}

template <typename Set>
void Switch<Set>::grant(unsigned input, unsigned channel, const Routed& packet, Cycle now) {
  if (input < first_lane_) {
    wires_.credits_down.push() = {now + shape_.local_latency_cycles, first_port_ + input,
                                  1U << channel};
  } else {
    link(input - first_lane_).free_slot(channel, now);
  }

  Counters& counters = counters_[packet.output];
  ++counters[Counter::kPackets];
  counters[Counter::kFlitHops] += packet.flits;
  if (packet.output < first_lane_) {
    crossbar_.close_rooms(packet.output, Rooms{--credits_[packet.output][channel] == 0} << channel);
    to_ports_.push(packet.ticket, packet.output);
  } else if (packet.output < drop_sink_) {
    const unsigned lane = packet.output - first_lane_;
    ClusterQueue& queue = lanes_[lane]->queue;
    counters[Counter::kTrimmed] += packet.trimmed ? 1 : 0;
    queue.reserve(packet.ticket);
    crossbar_.close_rooms(packet.output, queue.closed_rooms());
    to_lanes_.push(packet.ticket, lane);
  } else {
    drop(packet);
  }
}

template <typename Set>
void Switch<Set>::leave_on_port(Ticket packet, unsigned port, Cycle now) {
  LocalWires::Packet& departure = wires_.packets_down.push();
  departure.due = now + shape_.local_latency_cycles;
  departure.port = first_port_ + port;
  departure.packet = store_[packet];
  store_.remove(packet);
}

template <typename Set>
void Switch<Set>::drop(const Routed& packet) {
  if (counters_[drop_sink_][Counter::kPackets] == 1) {
    registers_.at(regs::first_drop::kAddress) = packet.ticket.header;
  }
  store_.remove(packet.ticket);
}

template <typename Set>
void Switch<Set>::supervise(Cycle now) {
  context_.next_supervision = kNever;
  for (unsigned trunk = 0; trunk < shape_.trunks(); ++trunk) {
    std::uint32_t up = 0;
    for (unsigned n = 0; n < shape_.lanes; ++n) {
      Link& lane = link((trunk * shape_.lanes) + n);
      lane.supervise(now);
      up |= std::uint32_t{lane.is_up()} << n;
    }
    registers_.at(regs::trunk_status::kAddress, trunk) = regs::trunk_status::kLanesUp.make(up);
  }
}

template <typename Set>
bool Switch<Set>::read(std::uint32_t address, std::uint32_t& value) {
  const bool mapped = Registers::is_mapped(address);
  value = mapped ? registers_.at(address) : 0;
  return mapped;
}

template <typename Set>
bool Switch<Set>::write(std::uint32_t address, std::uint32_t value, Cycle now) {
  if (!registers_.write(address, value)) return false;
  if (address == regs::counter_select::kAddress) {
    const std::uint64_t count = selected_counter(now);
    registers_.at(regs::counter_low::kAddress) = static_cast<std::uint32_t>(count);
    registers_.at(regs::counter_high::kAddress) =
        regs::counter_high::kValue.make(static_cast<std::uint32_t>(count >> 32U));
  } else if (address == regs::trunk::kAddress) {
    supervise(now);
  } else {
    wires_.urgent_types[cluster_] = registers_.marked_types();
    decode_routes();
    for (unsigned lane = 0; lane < lanes_.size(); ++lane) context_.senders.set(lane, now + 1, now);
  }
  return true;
}

template <typename Set>
std::uint64_t Switch<Set>::selected_counter(Cycle now) {
  const std::uint32_t select = registers_.at(regs::counter_select::kAddress);
  const unsigned output = regs::counter_select::kPort.get(select);
  const unsigned index = regs::counter_select::kIndex.get(select);
  if (output > drop_sink_ || index >= regs::kNumCounters) return 0;
  if (output >= first_lane_ && output < drop_sink_) link(output - first_lane_).settle_counters(now);
  return counters_[output][static_cast<Counter>(index)];
}

template class Switch<NarrowSet>;
template class Switch<WideSet>;

}  // namespace weft::sim::model
