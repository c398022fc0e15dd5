#pragma once
#include <filesystem>

#include "weft/sim/instruments.h"
#include "weft/sim/shape.h"

namespace weft::sim {

/// The loadable module of the switch in this shape, Verilated now unless the cache has it.
/// A module is found again by its parameters and the text of every source, so an edited RTL is
/// never run stale. Processes that ask for the same one at once build it once.
///
/// WEFT_RTL_DIR names another copy of rtl/ to use, and WEFT_CACHE_DIR another cache.
std::filesystem::path verilate(const Shape& shape, const Instruments& instruments);

/// Likewise for the FPGA top around two such switches, with its assertions.
std::filesystem::path verilate_board(const Shape& shape);

/// Throws UnavailableError.
void* load_entry(const std::filesystem::path& module, const char* name);

}  // namespace weft::sim
