#include "weft/firmware/switch_driver.h"

#include "weft/wire/layout.h"

namespace weft::firmware {
namespace {

constexpr std::uint32_t kRegisterBytes = 4;

constexpr std::uint32_t possible_urgent_types() {
  std::uint32_t types = 0;
  for (unsigned code = 1; code <= wire::kNumTypes; ++code) {
    if (wire::kTypes[code].may_be_urgent) types |= 1U << code;
  }
  return types;
}

constexpr std::uint32_t flag(regs::Field field, bool on) { return field.make(on ? 1 : 0); }

/// A run of accesses that stops at the first failure and remembers it.
class Accesses {
 public:
  explicit Accesses(RegisterBus& bus) : bus_(bus) {}

  std::uint32_t read(std::uint32_t address) {
    std::uint32_t value = 0;
    if (ok()) status_ = bus_.read(address, value);
    return value;
  }
  void write(std::uint32_t address, std::uint32_t value) {
    if (ok()) status_ = bus_.write(address, value);
  }

  [[nodiscard]] bool ok() const { return status_ == Status::kOk; }
  [[nodiscard]] Status status() const { return status_; }

 private:
  RegisterBus& bus_;
  Status status_ = Status::kOk;
};

}  // namespace

Status SwitchDriver::identify() {
  identity_ = {};
  Accesses bus(bus_);
  const std::uint32_t magic = bus.read(regs::identity::kAddress);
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
  Accesses bus(bus_);
  for (unsigned gpu = 0; gpu < regs::route::kCount; ++gpu) {
    const unsigned home = gpu / identity_.gpus;
    const unsigned trunk = home < cluster ? home : home - 1;
    const unsigned link = home == cluster ? gpu % identity_.gpus : identity_.gpus + trunk;
    const std::uint32_t route = regs::route::kLink.make(link) | regs::route::kEnable.make(1);
    bus.write(regs::route::kAddress + (kRegisterBytes * gpu),
              home < identity_.clusters ? route : 0);
  }
  return bus.status();
}

Status SwitchDriver::set_policy(const Policy& policy) {
  if (!identified()) return Status::kNotIdentified;
  const std::uint32_t craft =
      flag(regs::craft::kStitch, policy.stitch) | flag(regs::craft::kPool, policy.pool) |
      flag(regs::craft::kTrim, policy.trim) | flag(regs::craft::kSequencing, policy.sequence) |
      flag(regs::craft::kPack, policy.pack) | flag(regs::craft::kAdapt, policy.adapt) |
      flag(regs::craft::kUrgent, policy.urgent);
  if ((craft & ~identity_.mechanisms) != 0) return Status::kNoSuchMechanism;
  if (policy.window_cycles > regs::pool::kWindowCycles.max()) return Status::kWindowTooLong;
  if (((policy.urgent_types | policy.sync_types) & ~possible_urgent_types()) != 0) {
    return Status::kTypeCannotBeUrgent;
  }
  Accesses bus(bus_);
  bus.write(regs::pool::kAddress, regs::pool::kWindowCycles.make(policy.window_cycles));
  bus.write(regs::urgent::kAddress, regs::urgent::kTypes.make(policy.urgent_types) |
                                        regs::urgent::kSyncTypes.make(policy.sync_types));
  bus.write(regs::craft::kAddress, craft);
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

Status SwitchDriver::read_totals(Totals& totals) {
  if (!identified()) return Status::kNotIdentified;
  Totals sums;
  for (unsigned port = 0; port < identity_.drop_sink(); ++port) {
    const unsigned counters = port < identity_.first_lane()
                                  ? static_cast<unsigned>(regs::Counter::kFlits)
                                  : regs::kNumCounters;
    for (unsigned index = 0; index < counters; ++index) {
      std::uint64_t value = 0;
      const Status status = read_counter(port, static_cast<regs::Counter>(index), value);
      if (status != Status::kOk) return status;
      sums.counts[index] += value;
    }
  }
  const Status status = read_counter(identity_.drop_sink(), regs::Counter::kPackets, sums.dropped);
  if (status == Status::kOk) totals = sums;
  return status;
}

}  // namespace weft::firmware
