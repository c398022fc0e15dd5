#include "replay.h"

#include <fmt/core.h>

#include <deque>

#include "kernel_player.h"
#include "row_player.h"
#include "weft/system/error.h"

namespace weft::testbench {
namespace {

struct Policies {
  PagePolicy pages;
  BlockPolicy blocks;
  Pace pace;
};

Policies choose_policies(const ReplayJob& job) {
  const auto choice = [&]<typename Enum>(const char* flag, Enum usual) {
    return job.flags.contains(flag) ? static_cast<Enum>(job.flags.at(flag)) : usual;
  };
  const input::Trace& trace = job.trace;
  const Policies chosen{
      choice("--placement", trace.has_owners ? PagePolicy::kOwner : PagePolicy::kInterleave),
      choice("--blocks", BlockPolicy::kContiguous),
      choice("--pace", trace.has_cycles ? Pace::kCycles : Pace::kFree)};
  if (chosen.pages == PagePolicy::kOwner && !trace.has_owners) {
    throw InputError("--placement owner needs a CSV with the column owner");
  }
  if (chosen.pace == Pace::kCycles && !trace.has_cycles) {
    throw InputError("--pace cycles needs a CSV with the column cycle");
  }
  if (trace.is_csv() && job.flags.contains("--blocks")) {
    throw InputError("--blocks is for Accel-Sim traces; a CSV's rows name their GPUs");
  }
  return chosen;
}

/// Plays a CSV, or one kernel after another, on all GPUs. After each it waits for their writes.
class Conductor {
 public:
  Conductor(Stage& stage, sim::Clock& clock, const input::Trace& trace, Pace pace)
      : stage_(stage), clock_(clock), kernels_(trace.kernels.read(trace.kernels.since(0))) {
    const auto on_end = [this] { player_ended(); };
    for (unsigned gpu = 0; gpu < stage.gpus.size(); ++gpu) {
      for (unsigned unit = 0; unit < stage.context.system.gpu.compute_units; ++unit) {
        drains_.emplace_back(*this, stage.gpus[gpu].unit(unit));
      }
      if (trace.is_csv()) {
        row_players_.emplace_back(stage, trace, gpu, pace, on_end);
      } else {
        kernel_players_.emplace_back(stage, trace, gpu, on_end);
      }
    }
    playing_ = row_players_.size();
    if (!trace.is_csv()) start_kernel_or_stop();
  }

 private:
  struct Drain final : sim::Coalescer {
    Drain(Conductor& owner, sim::MemoryUnit& of) : conductor(owner), unit(of) {}

    void finished() override {
      if (--conductor.draining_ == 0) conductor.start_kernel_or_stop();
    }

    Conductor& conductor;
    sim::MemoryUnit& unit;
  };

  void start_kernel_or_stop() {
    const input::Trace::Kernel* const kernel = kernels_.take();
    if (kernel == nullptr) return clock_.stop();
    playing_ = stage_.gpus.size();
    for (KernelPlayer& player : kernel_players_) player.start(*kernel);
  }

  void player_ended() {
    if (--playing_ != 0) return;
    draining_ = drains_.size();
    for (Drain& drain : drains_) {
      drain.begin(drain.unit);
      drain.fence(sim::Access::Kind::kDrain);
      drain.issue();
    }
  }

  Stage& stage_;
  sim::Clock& clock_;
  input::Spool<input::Trace::Kernel>::Cursor kernels_;
  std::deque<RowPlayer> row_players_;
  std::deque<KernelPlayer> kernel_players_;
  std::deque<Drain> drains_;
  std::size_t playing_ = 0;
  std::size_t draining_ = 0;
};

void require_end(sim::Clock::Outcome end, const Stage& stage) {
  if (end == sim::Clock::Outcome::kStopped) return;
  std::string report = fmt::format("deadlock in cycle {}", stage.context.wheel.now());
  if (end == sim::Clock::Outcome::kLimit) {
    report = fmt::format(
        "the trace did not end within limits.simulated_time ({} cycles); if it is only long, raise "
        "that key with --set",
        stage.context.system.limit_cycles());
  }
  for (const sim::Gpu& gpu : stage.gpus) {
    if (const std::string line = gpu.describe_unanswered(); !line.empty()) report += "\n  " + line;
  }
  throw RunError(report);
}

void describe(const input::Trace& trace, const Policies& policies, const Placement& placement,
              ReplayResult& result) {
  const auto name = [](const auto& names, auto choice) {
    return std::string(names.at(static_cast<std::size_t>(choice)));
  };
  auto& labels = result.outcome.labels;
  labels["trace.placement"] = name(kPagePolicies, policies.pages);
  if (trace.is_csv()) {
    labels["trace.pace"] = name(kPaces, policies.pace);
  } else {
    labels["trace.blocks"] = name(kBlockPolicies, policies.blocks);
    result.metrics["trace.kernels"] = trace.kernels.size();
  }
  const Placement::Totals& totals = placement.totals();
  result.metrics["trace.accesses"] = totals.accesses;
  result.metrics["trace.bytes"] = totals.bytes;
  result.metrics["trace.remote_bytes"] = totals.remote_bytes;
  result.metrics["trace.trunk_bytes"] = totals.trunk_bytes;

  if (totals.bytes == 0) {
    result.warnings.emplace_back(
        "the trace has no remote access, since it has none to global memory");
  } else if (totals.trunk_bytes == 0) {
    result.warnings.push_back(fmt::format(
        "with --placement {} the trace has no remote access{}, so crafting has no data to act on",
        labels["trace.placement"], totals.remote_bytes == 0 ? "" : " that leaves its cluster"));
  }
  if (placement.folded()) {
    result.warnings.emplace_back(
        "the trace's pages do not fit in limits.heap, so some share a place and caches may hit too "
        "often; raise that key with --set");
  }
}

}  // namespace

ReplayResult replay(const ReplayJob& job, sim::Clock& clock, sim::Fabric& fabric) {
  job.trace.check_fits(job.system.gpus());
  const Policies policies = choose_policies(job);
  System system = job.system;
  system.limits.heap_bytes += -system.limits.heap_bytes % Placement::kRegionBytes;
  Placement placement(job.trace, system, policies.pages, policies.blocks);

  sim::Context context(clock, fabric, system, job.seed);
  context.log = sim::AccessLog::open(job.recording.accesses_path, clock);
  Stage stage(clock, context, placement, job.seed);
  Conductor conductor(stage, clock, job.trace, policies.pace);
  require_end(clock.run(system.limit_cycles()), stage);
  if (stage.outcome.mismatch.empty()) require_end(context.finish(), stage);
  if (context.log != nullptr) context.log->finish();

  ReplayResult result{.outcome = stage.outcome,
                      .metrics = fabric.metrics(),
                      .series = fabric.series(),
                      .warnings = {}};
  result.outcome.verified = result.outcome.mismatch.empty();
  result.metrics["cycles"] = clock.now();
  context.counters.report(result.metrics);
  describe(job.trace, policies, placement, result);
  return result;
}

}  // namespace weft::testbench
