#pragma once
#include <cstdint>

#include "weft/firmware/error_log.h"
#include "weft/firmware/register_bus.h"

namespace weft::firmware {

/// Tests the way to a switch's or a board's registers, which start alike in every version:
/// identity, version, scratch. It writes only the last, which it restores, and only where the
/// identity is all but right.
Fault test_bus(RegisterBus& bus, Fault::Unit unit, unsigned number);

}  // namespace weft::firmware
