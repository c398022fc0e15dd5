#pragma once
#include <array>
#include <cstdint>

#include "weft/firmware/supervisor.h"
#include "weft/firmware/tester.h"

namespace weft::firmware {

/// Manages the FPGA top's two switches and their trunk (docs/fpga.md). Its waits are timed by the
/// board's own cycle counter, so they suit any bus. `bus` and `log` must outlive it.
class Board {
 public:
  static constexpr unsigned kSwitches = 2;

  Board(RegisterBus& bus, ErrorLog& log);
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  /// Tests the way to the top's registers and to each switch's. It writes only scratch registers,
  /// so it is safe under load. Call it first.
  [[nodiscard]] Status identify();
  /// The same for those who will reset the switches anyway: first lets go any that is held in
  /// reset.
  [[nodiscard]] Status take_over();
  [[nodiscard]] const Identity& shape() { return supervisor(0).driver().identity(); }
  [[nodiscard]] unsigned ports() { return kSwitches * shape().first_lane(); }

  /// Trunk clock cycles in 1,024 of the switches'. kTrunkClockStopped if none.
  [[nodiscard]] Status measure_trunk_clock(std::uint32_t& cycles);

  /// Resets both switches and their testers, boots them, and waits for the trunk. With `loopback`
  /// each lane hears itself.
  [[nodiscard]] Status boot(const Policy& policy, bool loopback = false);

  /// Resets the switches whose bits are set, and stops the testers.
  [[nodiscard]] Status reset(unsigned switches);
  [[nodiscard]] Status run_testers(bool run);
  [[nodiscard]] Status cut_trunk(bool cut);

  /// Polls the supervisors until both lanes are up, or with `up` false until both are down.
  [[nodiscard]] Status wait_for_trunk(bool up = true);

  /// Lets several of the trunk's time-outs pass: longer than anything that still moves stands
  /// still.
  [[nodiscard]] Status pause();

  [[nodiscard]] Supervisor& supervisor(unsigned cluster) { return supervisors_[cluster]; }
  [[nodiscard]] Tester tester(unsigned port) { return {bus_, port}; }
  [[nodiscard]] RegisterBus& bus() { return bus_; }
  [[nodiscard]] ErrorLog& log() { return log_; }

 private:
  [[nodiscard]] Status identify_switches();
  Status wait(std::uint32_t cycles);
  Status noted(Status status) { return log_.note({.status = status}); }

  RegisterBus& bus_;
  ErrorLog& log_;
  std::array<Page, kSwitches> pages_;
  std::array<Supervisor, kSwitches> supervisors_;
  unsigned timeout_cycles_ = regs::trunk::kTimeoutCycles.reset;
};

}  // namespace weft::firmware
