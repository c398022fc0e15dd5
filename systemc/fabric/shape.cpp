#include "weft/sim/shape.h"

#include <fmt/core.h>

#include <bit>
#include <string>
#include <string_view>

#include "weft/sim/fabric.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

constexpr unsigned kMaxPorts = 4;
constexpr unsigned kMaxLanes = 16;
constexpr unsigned kMaxCount = 127;  // Sequence numbers and credit limits have seven bits.
constexpr unsigned kMaxQueueEntries = 65'536;  // The most that a system file takes.
static_assert(kMaxQueueEntries <= regs::cluster_queue::kEntries.max());
constexpr unsigned kMaxLatencyCycles = 10'000;
constexpr unsigned kSlowestCyclesPerFlit = 64;

unsigned within(std::string_view key, unsigned value, unsigned low, unsigned high,
                std::string_view reason) {
  if (value < low || value > high) {
    throw InputError(
        fmt::format("{} is {}, but must be {} to {}: {}", key, value, low, high, reason));
  }
  return value;
}

/// The power of two of paths, each of `path_rate`, that together carry `rate`.
unsigned paths_for(std::string_view key, std::uint64_t rate, std::uint64_t path_rate,
                   std::uint64_t flit_rate, unsigned most, std::string_view paths) {
  const auto gb = [](std::uint64_t bytes_per_second) { return 1e-9 * bytes_per_second; };
  if (rate > path_rate * most) {
    throw InputError(fmt::format("{} is {:g} GB/s, but {} {} carry {:g} GB/s at this clock", key,
                                 gb(rate), most, paths, gb(path_rate * most)));
  }
  if (rate * kSlowestCyclesPerFlit < flit_rate) {
    throw InputError(
        fmt::format("{} is {:g} GB/s, but must be at least {:g} GB/s (a flit in {} cycles)", key,
                    gb(rate), gb(flit_rate) / kSlowestCyclesPerFlit, kSlowestCyclesPerFlit));
  }
  return std::bit_ceil(static_cast<unsigned>((rate + path_rate - 1) / path_rate));
}

std::uint64_t ratio(std::uint64_t above, std::uint64_t below) {
  return static_cast<std::uint64_t>(static_cast<long double>(above) * Shape::kOne / below);
}

std::string possible_urgent_types() {
  std::string names;
  for (const wire::TypeInfo& type : wire::kTypes) {
    if (type.may_be_urgent) names += fmt::format("{}{}", names.empty() ? "" : ", ", type.name);
  }
  return names;
}

void refuse_what_only_flow_has(const System& system) {
  const auto refuse = [](std::uint64_t value, std::string_view key, std::string_view feature) {
    if (value == 0) return;
    throw InputError(
        fmt::format("{} gives the machine {}, which only flow models; to run on it, use --on flow",
                    key, feature));
  };
  refuse(system.network.nics, "network.nics", "a network between its clusters");
  refuse(system.local.peer_bytes_per_second, "local.peer_bandwidth", "a mesh of GPUs");
  refuse(system.local.twin_bytes_per_second, "local.twin_bandwidth", "twin GPUs");
  refuse(system.gpu.launch_latency_ns, "gpu.launch_latency", "launches that take time");
}

}  // namespace

Shape::Shape(const System& system) : flit_bytes(system.flit_bytes) {
  refuse_what_only_flow_has(system);
  clusters = within("clusters", system.clusters, 2, 4, "a switch has one to three trunks");
  gpus = within("gpus_per_cluster", system.gpus_per_cluster, 1, 8, "a packet names 32 GPUs");
  if (flit_bytes != 8 && flit_bytes != 16 && flit_bytes != 32) {
    throw InputError(fmt::format("flit_bytes is {}, but must be 8, 16 or 32", flit_bytes));
  }

  const std::uint64_t flit_rate = system.clock_hz * flit_bytes;
  const std::uint64_t local_rate = system.local.bytes_per_second;
  const std::uint64_t trunk_rate = system.trunk.bytes_per_second;
  if (trunk_rate > local_rate) {
    throw InputError("trunk.bandwidth is above local.bandwidth; lower the one or raise the other");
  }
  ports = paths_for("local.bandwidth", local_rate, system.clock_hz * wire::kLineBytes, flit_rate,
                    kMaxPorts, "ports of a line a cycle");
  lanes = paths_for("trunk.bandwidth", trunk_rate, flit_rate, flit_rate, kMaxLanes,
                    "lanes of a flit a cycle");
  local_cycles_per_flit = ratio(flit_rate, local_rate);
  lane_slots_per_cycle = ratio(trunk_rate, flit_rate * lanes);

  const unsigned fewest_entries =
      trunks() * wire::kNumTypes * flits(wire::PacketType::kWriteRequest);
  queue_entries =
      within("trunk.queue_entries", system.trunk.queue_entries, fewest_entries, kMaxQueueEntries,
             "every type gets an equal share for each trunk, which must hold a whole write");
  constexpr std::string_view kCredits = "credits are counted in seven bits";
  buffer_packets = within("buffers.packets", system.buffers.packets, 1, kMaxCount, kCredits);
  urgent_packets =
      within("buffers.urgent_packets", system.buffers.urgent_packets, 1, kMaxCount, kCredits);
  replay_flits = within("trunk.replay_flits", system.trunk.replay_flits, 2, kMaxCount,
                        "sequence numbers have seven bits");

  constexpr std::string_view kWire = "a wire takes a cycle at least, and time-outs have 16 bits";
  local_latency_cycles =
      within("local.latency_cycles", system.local.latency_cycles, 1, kMaxLatencyCycles, kWire);
  trunk_latency_cycles =
      within("trunk.latency_cycles", system.trunk.latency_cycles, 1, kMaxLatencyCycles, kWire);
  // Twice a round trip, in which up to 16 slots pass before an acknowledgement has left.
  const auto slot_cycles = static_cast<unsigned>((kOne - 1) / lane_slots_per_cycle) + 1;
  trunk_timeout_cycles = 2 * ((2 * trunk_latency_cycles) + (16 * slot_cycles) + 16);
}

std::vector<std::pair<const char*, unsigned>> Shape::parameters() const {
  return {{"Clusters", clusters},
          {"Gpus", gpus},
          {"Ports", ports},
          {"Lanes", lanes},
          {"FlitBytes", flit_bytes},
          {"QueueEntries", queue_entries},
          {"BufferPackets", buffer_packets},
          {"UrgentPackets", urgent_packets},
          {"ReplayFlits", replay_flits}};
}

Shape::LaneEnd Shape::far_end(unsigned cluster, unsigned lane) const {
  const unsigned trunk = lane / lanes;
  const unsigned far_cluster = trunk < cluster ? trunk : trunk + 1;
  const unsigned far_trunk = cluster < far_cluster ? cluster : cluster - 1;
  return {far_cluster, (far_trunk * lanes) + (lane % lanes)};
}

std::vector<std::pair<const char*, bool>> mechanism_parameters(Craft craft) {
  return {{"HasStitch", craft.stitch}, {"HasPool", craft.pool && craft.stitch},
          {"HasTrim", craft.trim},     {"HasSequence", craft.sequence},
          {"HasPack", craft.pack},     {"HasAdapt", craft.adapt},
          {"HasUrgent", craft.urgent}};
}

firmware::Policy make_policy(const System& system, Craft craft) {
  firmware::Policy policy{.stitch = craft.stitch,
                          .pool = craft.pool,
                          .trim = craft.trim,
                          .sequence = craft.sequence,
                          .pack = craft.pack,
                          .adapt = craft.adapt,
                          .urgent = craft.urgent,
                          .urgent_types = 0};
  policy.window_cycles = within("pool.window_cycles", system.pool.window_cycles, 0,
                                regs::pool::kWindowCycles.max(), "its register has ten bits");
  for (const std::string& name : system.sequence.urgent) {
    const wire::PacketType type = wire::type_named(name);
    if (!wire::info(type).may_be_urgent) {
      throw InputError(fmt::format("sequence.urgent has \"{}\", but only these can be urgent: {}",
                                   name, possible_urgent_types()));
    }
    policy.urgent_types |= 1U << static_cast<unsigned>(type);
  }
  return policy;
}

void check_shape(const System& system) {
  static_cast<void>(Shape(system));
  make_policy(system, Craft::all());
  if (system.faults.corrupt_one_in != 0) {
    within("faults.corrupt_one_in", system.faults.corrupt_one_in, 20, 1'000'000'000,
           "replay makes little headway on a noisier trunk; 0 is for a clean one");
  }
}

}  // namespace weft::sim
