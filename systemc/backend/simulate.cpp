#include "weft/sim_backend/simulate.h"

#include <fmt/core.h>

#include <deque>
#include <string>

#include "simulated_platform.h"
#include "warp_scheduler.h"
#include "weft/gpu_model/gpu.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

std::string describe_hang(const Hosts& hosts, Clock::Outcome outcome, const std::deque<Gpu>& gpus) {
  std::string report = hosts.describe_hang(outcome);
  for (const Gpu& gpu : gpus) {
    if (const std::string line = gpu.describe_unanswered(); !line.empty()) report += "\n  " + line;
  }
  return report;
}

}  // namespace

void check_job(const Job& job) {
  const System& system = job.system;
  check_pes_fit(job);
  if (system.limits.heap_bytes > AddressSpace::kMaxHeapBytes) {
    throw InputError(
        fmt::format("limits.heap is {} bytes, but a simulated GPU holds at most {} GiB",
                    system.limits.heap_bytes, AddressSpace::kMaxHeapBytes >> 30U));
  }
}

JobResult simulate(const Job& job, const PeMain& main, const FabricFactory& make,
                   std::span<Probe* const> probes) {
  check_job(job);
  const System& system = job.system;
  Clock clock(system.period_ps());
  const std::unique_ptr<Fabric> fabric = make(clock);
  Context context(clock, *fabric, system, job.seed);
  context.log = AccessLog::open(job.recording.accesses_path, clock);
  std::deque<Gpu> gpus;
  for (unsigned gpu = 0; gpu < system.gpus(); ++gpu) gpus.emplace_back(context, gpu);

  WarpScheduler warps(context.wheel);
  Hosts hosts(job, main, clock, context.wheel, warps.executor());
  std::deque<SimulatedPlatform> pes;
  for (int rank = 0; rank < job.pes; ++rank) {
    pes.emplace_back(context, warps, gpus[rank], hosts, probes);
  }

  const Clock::Outcome outcome = clock.run(system.limit_cycles());
  for (const SimulatedPlatform& pe : pes) pe.check_network();
  if (!hosts.all_ended()) throw RunError(describe_hang(hosts, outcome, gpus));
  if (const Clock::Outcome end = context.finish(); end != Clock::Outcome::kStopped) {
    throw RunError(describe_hang(hosts, end, gpus));
  }
  if (context.log != nullptr) context.log->finish();

  JobResult result{.time_us = pes.front().pe().measured_us(),
                   .clock = ClockKind::kSimulated,
                   .metrics = fabric->metrics(),
                   .series = fabric->series()};
  result.metrics["cycles"] = clock.now();
  context.counters.report(result.metrics);
  return result;
}

}  // namespace weft::sim
