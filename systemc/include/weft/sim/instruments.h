#pragma once
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/system/system.h"
#include "weft/wire/packet.h"

namespace weft::sim {

/// The machine's cycle. The switches boot before cycle 0, so it can be negative.
using Time = std::int64_t;

/// Watches the switches' pins, and changes nothing. Calls come in order of time, and within a cycle
/// what enters before what leaves. Ports are numbered across the machine, GPU by GPU; lanes are
/// numbered within their switch. A probe may throw to end the run.
class Probe {
 public:
  virtual ~Probe() = default;

  virtual void packet_in(Time /*time*/, unsigned /*port*/, const wire::Packet& /*packet*/) {}
  virtual void packet_out(Time /*time*/, unsigned /*port*/, const wire::Packet& /*packet*/) {}

  /// Bit n of `channels` returns a credit of channel n: to the switch, or from it.
  virtual void credit_in(Time /*time*/, unsigned /*port*/, unsigned /*channels*/) {}
  virtual void credit_out(Time /*time*/, unsigned /*port*/, unsigned /*channels*/) {}

  /// A slot as its switch sends it, before any fault. Only the RTL has slots.
  virtual void slot(Time /*time*/, unsigned /*cluster*/, unsigned /*lane*/,
                    std::span<const std::uint32_t> /*flit*/, std::uint32_t /*sideband*/) {}

  /// What reaches a lane of the RTL, in every cycle. `flit` is empty in a cycle without a slot.
  virtual void slot_in(Time /*time*/, unsigned /*cluster*/, unsigned /*lane*/,
                       std::span<const std::uint32_t> /*flit*/, std::uint32_t /*sideband*/) {}

  /// A write that succeeded. It took effect within the three cycles up to `time`.
  virtual void register_written(Time /*time*/, unsigned /*cluster*/, std::uint32_t /*address*/,
                                std::uint32_t /*value*/) {}

  /// The switch and its GPUs' links lose all they hold, and its counters and registers clear.
  virtual void switch_reset(Time /*time*/, unsigned /*cluster*/) {}

  /// A trunk works again, having lost every slot one way between two of the cycles in which the
  /// switches' clock ran.
  virtual void trunk_restored(Time /*time*/, unsigned /*from_cluster*/, unsigned /*to_cluster*/,
                              std::uint64_t /*first*/, std::uint64_t /*last*/) {}

  /// A stretch of time that has ended, on a track such as "firmware 0" or "faults".
  virtual void span(Time /*begin*/, Time /*end*/, std::string_view /*track*/,
                    std::string_view /*name*/) {}
};

/// What a fabric is watched with. All but `probes` apply to the RTL alone, and each other
/// combination of them is Verilated separately.
struct Instruments {
  std::vector<Probe*> probes;  ///< They must outlive the fabric.

  /// Runs the RTL's assertions, whose failure is a RunError that names them.
  bool assertions = false;

  /// If set, the switches have the logic of these mechanisms alone, and firmware refuses others.
  std::optional<Craft> built_with;

  /// Unless empty, each switch leaves Verilator's line and branch counts in this folder, in a new
  /// file ending in .dat, when the fabric is destroyed. Implies `assertions`.
  std::string coverage_folder;

  /// Unless empty, each switch's signals go to its file here, for the cycles from `first` to
  /// `last`. Implies `assertions`.
  std::vector<std::string> waves_files;
  Time waves_first = std::numeric_limits<Time>::min();
  Time waves_last = std::numeric_limits<Time>::max();
};

}  // namespace weft::sim
