#pragma once
#include "weft/runtime/backend.h"
#include "weft/sim/fabric.h"
#include "weft/sim/recorder.h"
#include "weft/sim_backend/simulate.h"

namespace weft::sim {

/// Simulated GPUs around switches of one kind. `detail` is what `weft info` says of it.
class SimulatedBackend final : public Backend {
 public:
  SimulatedBackend(SwitchKind kind, const char* detail) : kind_(kind), detail_(detail) {}

  [[nodiscard]] KernelBuild kernel_build() const override { return KernelBuild::kFiber; }
  [[nodiscard]] bool process_per_pe() const override { return false; }
  [[nodiscard]] weft::Probe probe() const override {
    return {.available = true, .detail = detail_};
  }

  void check(const Job& job) const override {
    check_shape(job.system);
    check_job(job);
  }

  void prepare(const Job& job) override {
    check(job);
    sim::prepare(kind_, job.system, wave_instruments(job.recording, job.system));
  }

  JobResult run(const Job& job, const PeMain& main) override {
    Recorder recorder(job.recording, job.system);
    const auto make = [&](Clock& clock) {
      return make_fabric(clock, kind_, job.system, job.craft, job.seed, recorder.instruments());
    };
    JobResult result = simulate(job, main, make, recorder.instruments().probes);
    recorder.finish();
    return result;
  }

 private:
  SwitchKind kind_;
  const char* detail_;
};

}  // namespace weft::sim
