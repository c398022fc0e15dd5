#include "driver.h"
#include "plan.h"
#include "replay.h"
#include "weft/sim/recorder.h"

namespace weft::testbench {
namespace {

sim::SwitchKind kind_of(const auto& job) {
  return job.modelled ? sim::SwitchKind::kSystemc : sim::SwitchKind::kRtl;
}

void prepare(const TrafficJob& job) {
  check_load(job);
  sim::prepare(kind_of(job), job.system, sim::wave_instruments(job.recording, job.system));
}

/// Calls `Play(job, clock, fabric)` with the job's switches.
template <auto Play, typename Job>
auto on_switches(const Job& job) {
  sim::Recorder recorder(job.recording, job.system);
  sim::Clock clock(job.system.period_ps());
  auto fabric = sim::make_fabric(clock, kind_of(job), job.system, job.craft, job.seed,
                                 recorder.instruments());
  auto result = Play(job, clock, *fabric);
  fabric.reset();
  recorder.finish();
  return result;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const TrafficModule weft_traffic{
    prepare, on_switches<drive, TrafficJob>};
extern "C" [[gnu::visibility("default")]] const ReplayEntry weft_replay =
    on_switches<replay, ReplayJob>;

}  // namespace weft::testbench
