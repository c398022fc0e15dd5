#pragma once
#include "weft/sim/clock.h"
#include "weft/sim/fabric.h"
#include "weft/testbench/replay.h"

namespace weft::testbench {

/// Replays `job.trace` on simulated GPUs around `fabric`, until each access has its answer or a
/// payload is wrong. Throws as a ReplayEntry does.
ReplayResult replay(const ReplayJob& job, sim::Clock& clock, sim::Fabric& fabric);

}  // namespace weft::testbench
