#pragma once
#include "bench.h"
#include "weft/testbench/verify.h"

namespace weft::testbench::verify {

/// As VerifyModule::run.
Verdict run_test(const TestJob& job);

/// Which GPUs a phase's requests go to.
enum class Reach : std::uint8_t { kAny, kLocal, kRemote };

std::vector<unsigned> destinations(const Bench& bench, unsigned source, Reach reach);

/// A few hundred cycles in which each cluster favours a few types, at some load.
Phase random_phase(Bench& bench, Reach reach = Reach::kAny);

/// Each runs on a booted bench, and leaves it for Bench::finish().
void random_test(Bench& bench);
void link_down_test(Bench& bench);
void flood_test(Bench& bench);
void soak_test(Bench& bench);
void timing_test(Bench& bench);
void register_test(Bench& bench);
void adapt_test(Bench& bench);
void drop_test(Bench& bench);
void restart_test(Bench& bench);

}  // namespace weft::testbench::verify
