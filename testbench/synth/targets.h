#pragma once
#include "weft/testbench/synth.h"

namespace weft::testbench::synth {

Synthesis map_to_cells(const SynthJob& job);
Synthesis map_to_fpga(const SynthJob& job);

}  // namespace weft::testbench::synth
