#include "weft/firmware/switch_driver.h"

#include "accesses.h"
#include "weft/wire/layout.h"

namespace weft::firmware {
namespace {

constexpr std::uint32_t possible_urgent_types() {
  std::uint32_t types = 0;
  for (unsigned code = 1; code <= wire::kNumTypes; ++code) {
    if (wire::kTypes[code].may_be_urgent) types |= 1U << code;
  }
  return types;
}

constexpr std::uint32_t flag(regs::Field field, bool on) { return field.make(on ? 1 : 0); }

constexpr std::uint32_t craft_of(const Policy& policy) {
  return flag(regs::craft::kStitch, policy.stitch) | flag(regs::craft::kPool, policy.pool) |
         flag(regs::craft::kTrim, policy.trim) | flag(regs::craft::kSequencing, policy.sequence) |
         flag(regs::craft::kPack, policy.pack) | flag(regs::craft::kAdapt, policy.adapt) |
         flag(regs::craft::kUrgent, policy.urgent);
}

constexpr std::uint32_t route_by(unsigned link) {
  return regs::route::kLink.make(link) | regs::route::kEnable.make(1);
}

}  // namespace

Policy Policy::with(unsigned craft) {
  const auto has = [craft](regs::Field field) { return field.get(craft) != 0; };
  return {.stitch = has(regs::craft::kStitch),
          .pool = has(regs::craft::kPool),
          .trim = has(regs::craft::kTrim),
          .sequence = has(regs::craft::kSequencing),
          .pack = has(regs::craft::kPack),
          .adapt = has(regs::craft::kAdapt),
          .urgent = has(regs::craft::kUrgent)};
}

Status SwitchDriver::identify() {
  identity_ = {};
  Accesses bus(bus_);
  const std::uint32_t magic = bus.read(regs::identity::kAddress);
  if (bus.ok() && magic == ~0U) return Status::kAllOnes;
  if (bus.ok() && magic != regs::identity::kMagic.reset) return Status::kNotASwitch;
  const std::uint32_t major = regs::version::kMajor.get(bus.read(regs::version::kAddress));
  if (bus.ok() && major != regs::version::kMajor.reset) return Status::kWrongVersion;
  const std::uint32_t shape = bus.read(regs::shape::kAddress);
  if (!bus.ok()) return bus.status();
  identity_ = {.clusters = regs::shape::kClusters.get(shape),
               .gpus = regs::shape::kGpus.get(shape),
               .ports = regs::shape::kPorts.get(shape),
               .lanes = regs::shape::kLanes.get(shape),
               .flit_bytes = regs::shape::kFlitBytes.get(shape),
               .mechanisms = regs::shape::kMechanisms.get(shape)};
  return Status::kOk;
}

Status SwitchDriver::set_routes(unsigned cluster) {
  if (!identified()) return Status::kNotIdentified;
  if (cluster >= identity_.clusters) return Status::kNoSuchCluster;
  std::array<std::uint32_t, regs::route::kCount> routes{};
  for (unsigned gpu = 0; gpu < identity_.clusters * identity_.gpus && gpu < routes.size(); ++gpu) {
    routes[gpu] = route_by(identity_.usual_link(cluster, gpu));
  }
  return bus_.write_block(regs::route::kAddress, routes);
}

Status SwitchDriver::set_route(unsigned gpu, unsigned link) {
  if (!identified()) return Status::kNotIdentified;
  const unsigned links = identity_.gpus + identity_.clusters - 1;
  if (gpu >= regs::route::kCount || (link >= links && link != kNoLink)) return Status::kNoSuchRoute;
  return bus_.write(regs::route::kAddress + (kRegisterBytes * gpu),
                    link == kNoLink ? 0 : route_by(link));
}

Status SwitchDriver::check(const Policy& policy) const {
  if (!identified()) return Status::kNotIdentified;
  if ((craft_of(policy) & ~identity_.mechanisms) != 0) return Status::kNoSuchMechanism;
  if (policy.window_cycles > regs::pool::kWindowCycles.max()) return Status::kWindowTooLong;
  if (((policy.urgent_types | policy.sync_types) & ~possible_urgent_types()) != 0) {
    return Status::kTypeCannotBeUrgent;
  }
  return Status::kOk;
}

Status SwitchDriver::set_policy(const Policy& policy) {
  WEFT_TRY(check(policy));
  Accesses bus(bus_);
  bus.write(regs::pool::kAddress, regs::pool::kWindowCycles.make(policy.window_cycles));
  bus.write(regs::urgent::kAddress, regs::urgent::kTypes.make(policy.urgent_types) |
                                        regs::urgent::kSyncTypes.make(policy.sync_types));
  bus.write(regs::craft::kAddress, craft_of(policy));
  return bus.status();
}

Status SwitchDriver::start_trunks(unsigned timeout_cycles) {
  if (!identified()) return Status::kNotIdentified;
  if (timeout_cycles == 0 || timeout_cycles > regs::trunk::kTimeoutCycles.max()) {
    return Status::kBadTimeout;
  }
  return bus_.write(regs::trunk::kAddress, regs::trunk::kTimeoutCycles.make(timeout_cycles) |
                                               regs::trunk::kEnable.make(1));
}

Status SwitchDriver::stop_trunks() {
  if (!identified()) return Status::kNotIdentified;
  Accesses bus(bus_);
  bus.write(regs::trunk::kAddress, bus.read(regs::trunk::kAddress) & ~regs::trunk::kEnable.make(1));
  return bus.status();
}

Status SwitchDriver::wait_for_trunks(unsigned polls) {
  if (!identified()) return Status::kNotIdentified;
  const std::uint32_t all_lanes = (1U << identity_.lanes) - 1;
  Accesses bus(bus_);
  for (unsigned poll = 0; poll < polls && bus.ok(); ++poll) {
    std::uint32_t up = all_lanes;
    for (unsigned trunk = 0; trunk + 1 < identity_.clusters; ++trunk) {
      up &= bus.read(regs::trunk_status::kAddress + (kRegisterBytes * trunk));
    }
    if (bus.ok() && up == all_lanes) return Status::kOk;
  }
  return bus.ok() ? Status::kTrunkDown : bus.status();
}

Status SwitchDriver::read_counter(unsigned port, regs::Counter counter, std::uint64_t& value) {
  if (!identified()) return Status::kNotIdentified;
  if (port > identity_.drop_sink()) return Status::kNoSuchPort;
  Accesses bus(bus_);
  bus.write(regs::counter_select::kAddress,
            regs::counter_select::kPort.make(port) |
                regs::counter_select::kIndex.make(static_cast<std::uint32_t>(counter)));
  const std::uint64_t low = bus.read(regs::counter_low::kAddress);
  const std::uint64_t high = bus.read(regs::counter_high::kAddress);
  if (bus.ok()) value = (high << 32U) | low;
  return bus.status();
}

Status SwitchDriver::read_lanes(regs::Counter counter, std::uint64_t& sum) {
  if (!identified()) return Status::kNotIdentified;
  std::uint64_t total = 0;
  for (unsigned lane = identity_.first_lane(); lane < identity_.drop_sink(); ++lane) {
    std::uint64_t value = 0;
    WEFT_TRY(read_counter(lane, counter, value));
    total += value;
  }
  sum = total;
  return Status::kOk;
}

Status SwitchDriver::read_totals(Totals& totals) {
  if (!identified()) return Status::kNotIdentified;
  Totals sums;
  for (unsigned port = 0; port < identity_.drop_sink(); ++port) {
    const unsigned counters = port < identity_.first_lane()
                                  ? static_cast<unsigned>(regs::Counter::kFlits)
                                  : regs::kNumCounters;
    for (unsigned index = 0; index < counters; ++index) {
      std::uint64_t value = 0;
      WEFT_TRY(read_counter(port, static_cast<regs::Counter>(index), value));
      sums.counts[index] += value;
    }
  }
  const Status status = read_counter(identity_.drop_sink(), regs::Counter::kPackets, sums.dropped);
  if (status == Status::kOk) totals = sums;
  return status;
}

}  // namespace weft::firmware
