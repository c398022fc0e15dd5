#include "weft/firmware/board.h"

#include "accesses.h"
#include "bus_test.h"
#include "weft/regs/board.h"

namespace weft::firmware {
namespace {

namespace map = regs::board;

constexpr std::uint32_t kMeterCycles = 1024;
constexpr unsigned kBothSwitches = 0b11;
constexpr unsigned kPausesForTrunk = 4;

}  // namespace

Board::Board(RegisterBus& bus, ErrorLog& log)
    : bus_(bus),
      log_(log),
      pages_{{{bus, Page::of_switch(0)}, {bus, Page::of_switch(1)}}},
      supervisors_{{{pages_[0], log}, {pages_[1], log}}} {}

Status Board::identify() {
  WEFT_TRY(log_.note(test_bus(bus_, Fault::Unit::kBoard, 0)));
  return identify_switches();
}

Status Board::identify_switches() {
  for (std::uint8_t cluster = 0; cluster < kSwitches; ++cluster) {
    WEFT_TRY(log_.note(test_bus(pages_[cluster], Fault::Unit::kSwitch, cluster)));
    WEFT_TRY(log_.note({supervisor(cluster).driver().identify(), Fault::Unit::kSwitch, cluster}));
  }
  return Status::kOk;
}

Status Board::take_over() {
  WEFT_TRY(log_.note(test_bus(bus_, Fault::Unit::kBoard, 0)));
  WEFT_TRY(run_testers(false));  // The same write clears the holds.
  return identify_switches();
}

// An access takes several cycles, so two in a row never see the same count.
Status Board::wait(std::uint32_t cycles) {
  Accesses bus(bus_);
  const std::uint32_t start = bus.read(map::cycles::kAddress);
  for (std::uint32_t last = start; bus.ok() && last - start < cycles;) {
    const std::uint32_t now = bus.read(map::cycles::kAddress);
    if (bus.ok() && now == last) return noted(Status::kClockStopped);
    last = now;
  }
  return noted(bus.status());
}

Status Board::pause() { return wait(4 * timeout_cycles_); }

Status Board::measure_trunk_clock(std::uint32_t& cycles) {
  WEFT_TRY(wait(2 * kMeterCycles));
  WEFT_TRY(noted(bus_.read(map::trunk_clock::kAddress, cycles)));
  return cycles == 0 ? noted(Status::kTrunkClockStopped) : Status::kOk;
}

Status Board::reset(unsigned switches) {
  WEFT_TRY(noted(bus_.write(map::control::kAddress, map::control::kHold.make(switches))));
  return run_testers(false);
}

Status Board::run_testers(bool run) {
  return noted(bus_.write(map::control::kAddress, map::control::kRun.make(run ? 1 : 0)));
}

Status Board::cut_trunk(bool cut) {
  return noted(bus_.write(map::trunk::kAddress, map::trunk::kCut.make(cut ? kBothSwitches : 0)));
}

Status Board::boot(const Policy& policy, bool loopback) {
  if (shape().clusters == 0) return noted(Status::kNotIdentified);
  WEFT_TRY(noted(supervisor(0).driver().check(policy)));
  std::uint32_t trunk_cycles = 0;
  WEFT_TRY(measure_trunk_clock(trunk_cycles));
  const std::uint32_t slowness = ((kMeterCycles - 1) / trunk_cycles) + 1;
  timeout_cycles_ = slowness * regs::trunk::kTimeoutCycles.reset;
  if (timeout_cycles_ > regs::trunk::kTimeoutCycles.max())
    timeout_cycles_ = regs::trunk::kTimeoutCycles.max();

  // A lane that is up must not change what it hears, so that changes in reset.
  Accesses bus(bus_);
  bus.write(map::control::kAddress, map::control::kHold.make(kBothSwitches));
  bus.write(map::trunk::kAddress, map::trunk::kLoopback.make(loopback ? kBothSwitches : 0));
  bus.write(map::control::kAddress, 0);
  WEFT_TRY(noted(bus.status()));
  for (unsigned cluster = 0; cluster < kSwitches; ++cluster) {
    WEFT_TRY(supervisor(cluster).boot(
        {.cluster = cluster, .policy = policy, .timeout_cycles = timeout_cycles_}));
  }
  const Status status = wait_for_trunk();
  if (status != Status::kTrunkDown) return status;
  const bool first_is_up = supervisor(0).poll() == Status::kOk;
  return log_.note({loopback ? Status::kLaneDeadInLoopback : status, Fault::Unit::kSwitch,
                    static_cast<std::uint8_t>(first_is_up ? 1 : 0)});
}

Status Board::wait_for_trunk(bool up) {
  for (unsigned pauses = 0; pauses <= kPausesForTrunk; ++pauses) {
    unsigned done = 0;
    for (Supervisor& each : supervisors_) {
      const Status status = each.poll();
      if (status != Status::kOk && status != Status::kTrunkDown) return status;
      if ((status == Status::kOk) == up) ++done;
    }
    if (done == kSwitches) return Status::kOk;
    WEFT_TRY(pause());
  }
  return up ? Status::kTrunkDown : Status::kFaultUnnoticed;
}

}  // namespace weft::firmware
