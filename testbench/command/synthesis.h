#pragma once
// Area and timing, for the commands that show them (docs/synthesis.md).
#include <vector>

#include "record.h"
#include "weft/testbench/synth.h"

namespace weft::testbench {

/// Runs `at_a_time` jobs side by side, or with 0 one on each processor. Throws the first job's
/// error.
std::vector<Synthesis> synthesize(const std::vector<SynthJob>& jobs, unsigned at_a_time);

// These four are for standard cells.
std::uint64_t memory_bits(const Synthesis& found);
double memory_area_um2(const Synthesis& found);
double period_ns(const Synthesis& found);
double fo4_ps_for_a_gigahertz(const Synthesis& found);

/// The keys of docs/results.md.
void add_synthesis(Record& record, const Synthesis& found);

}  // namespace weft::testbench
