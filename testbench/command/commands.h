#pragma once
// The subcommands of `weft` (docs/commands.md). Each prints its results and throws on failure.
#include "arguments.h"

namespace weft::testbench {

void run_command(const Arguments& arguments);
void compare_command(const Arguments& arguments);
void sweep_command(const Arguments& arguments);
void bench_command(const Arguments& arguments);
void tune_command(const Arguments& arguments);
void regress_command(const Arguments& arguments);
void synth_command(const Arguments& arguments);
void board_command(const Arguments& arguments);
void info_command(const Arguments& arguments);

}  // namespace weft::testbench
