#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "flow.h"
#include "library.h"
#include "targets.h"
#include "weft/sim/fabric.h"
#include "weft/system/error.h"

namespace weft::testbench::synth {
namespace {

void check(const SynthJob& job) {
  sim::check_shape(job.system);
  if (job.target == Target::kCells) {
    static_cast<void>(read_liberty(job.liberty));
    Tool::sta().require();
  }
  Tool::yosys().require();
}

Synthesis run(const SynthJob& job) {
  check(job);
  try {
    Synthesis found = job.target == Target::kCells ? map_to_cells(job) : map_to_fpga(job);
    if (job.target == Target::kCells && found.paths.empty()) {
      throw UnavailableError(
          "OpenSTA reported no path; its version may be one that Weft cannot read");
    }
    found.tool = found.tool.substr(0, found.tool.find(" ("));
    return found;
  } catch (const nlohmann::json::exception& error) {
    throw UnavailableError(
        fmt::format("cannot read Yosys's report ({}); 0.69 is known to work", error.what()));
  }
}

}  // namespace
}  // namespace weft::testbench::synth

extern "C" [[gnu::visibility("default")]] const weft::testbench::SynthModule weft_synth{
    weft::testbench::synth::check, weft::testbench::synth::run};
