#include "links.h"

#include <algorithm>

#include "weft/network/start.h"

namespace weft::flow {
namespace {

using wire::PacketType;

constexpr Picoseconds kSecond = 1'000'000'000'000;
constexpr Picoseconds kNanosecond = 1'000;
constexpr Picoseconds kGroupGrain = 1'000 * kNanosecond;

// From the timing in docs/wire-format.md.
constexpr unsigned kSwitchCycles = 3;
constexpr unsigned kTrunkEndsCycles = 12;
constexpr unsigned kPageTableLevels = 4;
constexpr unsigned kPageBytes = 4096;

/// By Message::Kind.
constexpr std::array kRequests = {PacketType::kWriteRequest, PacketType::kReadRequest,
                                  PacketType::kPartialWrite, PacketType::kSignal,
                                  PacketType::kReadRequest,  PacketType::kAtomicRequest};

std::uint64_t pair_of(unsigned from, unsigned to) { return std::uint64_t{from} << 32U | to; }

}  // namespace

bool has_nics(const System& system) { return system.has_network() || network::is_forced(system); }

Links::Link::Link(std::uint64_t bytes_per_second, Picoseconds request_ps)
    : ps_per_byte(static_cast<double>(kSecond) / static_cast<double>(bytes_per_second)),
      least_ps(request_ps) {}

Picoseconds Links::Link::time_for(double bytes) const {
  return std::max<Picoseconds>(static_cast<std::int64_t>(bytes * ps_per_byte), least_ps);
}

void Links::Link::book(Leg& leg, double bytes) {
  const Picoseconds time = time_for(bytes);
  const Picoseconds done = leg.is_bulk ? bulk.book(leg.start, time, leg.now)
                                       : free_for_words = std::max(free_for_words, leg.now) + time;
  if (!leg.is_overhead) leg.done = std::max({leg.done, leg.start + time, done});
}

Links::Links(const Job& job) : system_(job.system), craft_(job.craft) {
  const System::Network& network = system_.network;
  const Picoseconds period = system_.period_ps();
  memory_latency_ = system_.gpu.l2.latency_cycles * period;
  local_latency_ = (2 * system_.local.latency_cycles + kSwitchCycles) * period + memory_latency_;
  far_latency_ = system_.has_network()
                     ? network.latency_ns * kNanosecond
                     : local_latency_ + (system_.trunk.latency_cycles + kTrunkEndsCycles) * period;

  const unsigned per_cluster = system_.gpus_per_cluster;
  const unsigned per_nic = system_.has_network() ? per_cluster / network.nics : 1;
  const Link port(system_.local.bytes_per_second);
  for (unsigned pe = 0; pe < static_cast<unsigned>(job.pes); ++pe) {
    const unsigned cluster = pe / per_cluster;
    gpus_.push_back({{port, port},
                     Link(system_.gpu.dram.bytes_per_second),
                     cluster,
                     pe % per_cluster,
                     pe / per_nic,
                     network.group_clusters == 0 ? 0 : cluster / network.group_clusters});
  }
  if (!system_.has_network()) walkers_.resize(gpus_.size());
  if (system_.local.peer_bytes_per_second != 0) {
    mesh_.assign(gpus_.size() * per_cluster, Link(system_.local.peer_bytes_per_second));
  }
  if (system_.local.twin_bytes_per_second != 0) {
    twins_.assign(gpus_.size(), Link(system_.local.twin_bytes_per_second));
  }

  if (system_.has_network()) {
    const Link wire(network.bytes_per_second, kSecond / network.requests_per_second);
    const Link way_out(network.group_bytes_per_second);
    nics_.assign(gpus_.back().nic + 1, {wire, wire});
    groups_.assign(gpus_.back().group + 1, {way_out, way_out});
  } else if (has_nics(system_)) {
    const System::Nic& nic = system_.nic;
    const bool is_proxy = system_.transport == Transport::kProxy;
    const bool cpu_rings = !is_proxy && system_.ibgda.doorbell == Doorbell::kCpu;
    const System::Nic::Path& path = is_proxy ? nic.proxy : nic.ibgda;
    const Link requests(system_.local.bytes_per_second, kSecond / path.requests_per_second);
    nics_.assign(gpus_.size(), {requests, requests});
    nic_delay_ = kNanosecond * (path.latency_ns + nic.memory_latency_ns +
                                (cpu_rings ? nic.cpu_doorbell_latency_ns : 0));
  }
}

Picoseconds Links::translate(const Message& message, Picoseconds round_trip) {
  if (system_.has_network()) return message.ready;
  const auto first = translated_.try_emplace(pair_of(message.source, message.target),
                                             message.ready + kPageTableLevels * round_trip);
  return std::max(message.ready, first.first->second);
}

Picoseconds Links::walk(const Message& message, Picoseconds round_trip, Picoseconds now) {
  if (system_.has_network() || message.bytes < kPageBytes) return 0;
  const Picoseconds each = round_trip + system_.gpu.dram.latency_cycles * system_.period_ps();
  return walkers_[message.source].book(
      message.ready, message.bytes / kPageBytes * each / system_.gpu.walkers, now);
}

Timing Links::carry_inside(const Message& message, Picoseconds now) {
  Link& memory = gpus_[message.source].memory;
  Picoseconds sent = translate(message, memory_latency_);
  if (message.kind <= Message::Kind::kBulkRead) {
    sent = memory.bulk.book(sent, memory.time_for(static_cast<double>(message.bytes)), now);
  }
  sent = std::max({sent, message.not_before, walk(message, memory_latency_, now)});
  return {sent, sent + memory_latency_, sent + memory_latency_};
}

Timing Links::carry(const Message& message, Picoseconds now) {
  using enum Message::Kind;
  const bool is_bulk = message.kind <= kBulkRead;
  const bool reads = message.kind == kBulkRead || message.kind >= kLoad;
  const std::uint64_t packets = (message.bytes + wire::kLineBytes - 1) / wire::kLineBytes;
  const PacketType type = kRequests[static_cast<unsigned>(message.kind)];
  Gpu& source = gpus_[message.source];
  const bool is_far = source.cluster != gpus_[message.target].cluster;
  ++messages_[is_far];
  bytes_[is_far] += message.bytes;
  const Picoseconds latency = is_far ? far_latency_ : local_latency_;
  Leg there{is_bulk, false, type, packets, message.bytes, now, translate(message, 2 * latency)};
  const bool nic_uses_trunk = is_far && nic_delay_ != 0;
  if (nic_uses_trunk) nics_[source.nic].out.book(there, 0);
  there.is_overhead = message.kind == kBulkRead;
  book(there, message.source, message.target);
  const Picoseconds walked = nic_uses_trunk ? 0 : walk(message, 2 * latency, now);
  const Picoseconds sent = std::max({there.done, message.not_before, reads ? 0 : walked});
  const Picoseconds landed = sent + latency + (nic_uses_trunk ? nic_delay_ : 0);

  // A network's bandwidths are those that payloads get.
  if (!reads && system_.has_network()) return {sent, landed, landed + latency};

  const bool is_trimmed = message.kind == kLoad && is_far && craft_.trim;
  const PacketType answer = is_trimmed ? PacketType::kTrimmedResponse : wire::info(type).answer;
  Leg back{is_bulk, !reads, answer, packets, message.bytes, now, reads ? landed : there.start};
  book(back, message.target, message.source);
  return {sent, landed, std::max({back.done, landed, walked}) + latency};
}

void Links::book(Leg& leg, int from, int to) {
  Gpu& source = gpus_[from];
  Gpu& target = gpus_[to];
  if (system_.has_network()) {
    if (leg.is_overhead) return;
    if (source.cluster != target.cluster) return book_network(leg, source, target);
    return book_in_cluster(leg, from, to, static_cast<double>(leg.bytes));
  }
  const auto bytes = static_cast<double>(leg.packets * flits_of(leg.type, system_.flit_bytes) *
                                         system_.flit_bytes);
  if (source.cluster == target.cluster) return book_in_cluster(leg, from, to, bytes);
  source.port.out.book(leg, bytes);
  book_trunk(leg, source, target);
  target.port.in.book(leg, bytes);
}

void Links::book_in_cluster(Leg& leg, int from, int to, double bytes) {
  Gpu& source = gpus_[from];
  Gpu& target = gpus_[to];
  if (!twins_.empty() && source.place / 2 == target.place / 2) return twins_[from].book(leg, bytes);
  source.port.out.book(leg, bytes);
  if (!mesh_.empty()) mesh_[from * system_.gpus_per_cluster + target.place].book(leg, bytes);
  target.port.in.book(leg, bytes);
}

void Links::book_network(Leg& leg, const Gpu& from, const Gpu& to) {
  const auto bytes = static_cast<double>(leg.bytes);
  nics_[from.nic].out.book(leg, bytes);
  if (from.group != to.group) {
    // So many short messages share these that they are packed, or each would leave a gap to keep.
    Leg packed = leg;
    packed.start = std::max(leg.start - leg.start % kGroupGrain, leg.now);
    groups_[from.group].out.book(packed, bytes);
    groups_[to.group].in.book(packed, bytes);
    leg.done = packed.done;
  }
  nics_[to.nic].in.book(leg, bytes);
}

void Links::book_trunk(Leg& leg, const Gpu& from, const Gpu& to) {
  const unsigned flit_bytes = system_.flit_bytes;
  auto& [link, bulk, words] = trunks_
                                  .try_emplace(pair_of(from.cluster, to.cluster),
                                               Trunk{Link(system_.trunk.bytes_per_second),
                                                     Stitcher(flit_bytes), Stitcher(flit_bytes)})
                                  .first->second;
  const auto packets = static_cast<double>(leg.packets);
  const Picoseconds backlog_ps =
      leg.is_bulk ? link.bulk.backlog(leg.now) : std::max(link.free_for_words, leg.now) - leg.now;
  const double backlog = static_cast<double>(backlog_ps) / link.ps_per_byte / flit_bytes;
  double flits = packets * flits_of(leg.type, flit_bytes);
  if (craft_.pack) {
    flits = packets * 4 * wire::info(leg.type).words / flit_bytes;
  } else if (craft_.stitch) {
    flits = (leg.is_bulk ? bulk : words).add(leg.type, packets, backlog);
  }
  link.book(leg, flits * flit_bytes);
}

void Links::report(std::map<std::string, std::uint64_t>& metrics) const {
  metrics["inside_clusters.messages"] = messages_[0];
  metrics["inside_clusters.bytes"] = bytes_[0];
  metrics["between_clusters.messages"] = messages_[1];
  metrics["between_clusters.bytes"] = bytes_[1];
}

}  // namespace weft::flow
