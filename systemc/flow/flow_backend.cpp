// The module weft-backend-flow.
#include <fmt/core.h>

#include <deque>
#include <fstream>

#include "flow_platform.h"
#include "weft/runtime/backend.h"
#include "weft/system/error.h"

namespace weft::flow {
namespace {

void check_host_has_room(const Job& job) {
  // A PE has a stack, a guard page, a heap and the slack that aligns that.
  constexpr std::int64_t kMappingsPerPe = 4;
  constexpr std::int64_t kOtherMappings = 1024;
  const std::int64_t needed = kMappingsPerPe * job.pes + kOtherMappings;
  if (std::int64_t most = 0; std::ifstream("/proc/sys/vm/max_map_count") >> most && needed > most) {
    throw UnavailableError(
        fmt::format("{} simulated PEs need {} memory mappings, but this host's vm.max_map_count is "
                    "{}; raise it with sysctl, or use fewer PEs",
                    job.pes, needed, most));
  }
  Platform::reserved_bytes(job.system.limits.heap_bytes, job.pes);
}

class FlowBackend final : public Backend {
 public:
  [[nodiscard]] KernelBuild kernel_build() const override { return KernelBuild::kFiber; }
  [[nodiscard]] bool process_per_pe() const override { return false; }
  [[nodiscard]] Probe probe() const override {
    return {.available = true, .detail = "whole messages on shared links, for thousands of PEs"};
  }

  void check(const Job& job) const override {
    const System& system = job.system;
    if (!system.has_network() || job.pes < 1) sim::check_pes_fit(job);
    check_host_has_room(job);
    if (system.has_network() && system.transport != Transport::kAuto) {
      throw InputError(
          "with network.nics, the keys under [network] describe the way between clusters; leave "
          "transport at auto");
    }
    const auto refuse = [](bool is_set, const std::string& key) {
      if (is_set) throw InputError(key + " needs packets to damage; use --on rtl or systemc");
    };
    const System::Faults& faults = system.faults;
    refuse(faults.corrupt_one_in != 0, "faults.corrupt_one_in");
    refuse(faults.link_down_period_cycles != 0, "faults.link_down_period_cycles");
    refuse(faults.stall_period_cycles != 0, "faults.stall_period_cycles");
    refuse(faults.policy_period_cycles != 0, "faults.policy_period_cycles");
    refuse(faults.reset_period_cycles != 0, "faults.reset_period_cycles");
    refuse(faults.nic != NicFault::kNone, "faults.nic");
  }

  void prepare(const Job& job) override { check(job); }

  JobResult run(const Job& job, const PeMain& main) override {
    check(job);
    Machine machine(job);
    sim::Hosts hosts(job, main, machine.clock, machine.host_events, machine.timeline.executor());
    std::deque<FlowPlatform> pes;
    for (int rank = 0; rank < job.pes; ++rank) pes.emplace_back(machine, hosts);

    const sim::Clock::Outcome outcome = machine.clock.run(job.system.limit_cycles());
    if (!hosts.all_ended()) {
      for (GpuMemory& memory : machine.memories) memory.land_all();
      throw RunError(hosts.describe_hang(outcome));
    }

    JobResult result{.time_us = pes.front().pe().measured_us(),
                     .clock = ClockKind::kSimulated,
                     .metrics = {{"cycles", machine.clock.now()}}};
    machine.links.report(result.metrics);
    return result;
  }
};

}  // namespace
}  // namespace weft::flow

WEFT_EXPORT_BACKEND(weft::flow::FlowBackend)
