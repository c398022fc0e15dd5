#include <fmt/core.h>

#include <chrono>

#include "commands.h"
#include "installation.h"
#include "launcher.h"
#include "machine.h"
#include "paths.h"
#include "results.h"
#include "table.h"
#include "version.h"
#include "weft/mps/daemon.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

/// Tries all that a run would need, and notes the back end's workloads in `workloads`.
Probe probe(const std::string& name, const SystemBuilder& machine,
            std::span<const Workload>& workloads) {
  try {
    const std::unique_ptr<Backend> backend = load_backend(name);
    workloads = load_workloads(backend->kernel_build());
    if (backend->process_per_pe() && !launched_rank()) find_mpirun();
    backend->check({.system = machine.build(), .craft = Craft::all()});
    return backend->probe();
  } catch (const InputError& error) {
    return {.available = false, .detail = machine.locate(error.what())};
  } catch (const UnavailableError& error) {
    return {.available = false, .detail = error.what()};
  }
}

std::span<const Workload> list_backends(const SystemBuilder& machine, Record& record) {
  std::span<const Workload> workloads;
  Table table(3);
  for (const std::string& name : backend_names()) {
    const Probe found = probe(name, machine, workloads);
    table.add({name, found.available ? "yes" : "no", found.detail});
    record.add("backends." + name + ".available", found.available);
    record.add("backends." + name + ".detail", found.detail);
  }
  fmt::print("\nBack ends (--on):\n");
  table.print("  ");
  return workloads;
}

void list_workloads(std::span<const Workload> workloads, Record& record) {
  std::vector<std::string> names;
  Table table(2);
  for (const Workload& workload : workloads)
    table.add({names.emplace_back(workload.name), workload.summary});
  for (const PatternInfo& pattern : kPatterns) {
    table.add({names.emplace_back(pattern.name),
               fmt::format("{} (rtl and systemc only)", pattern.summary)});
  }
  table.add({names.emplace_back(kTraceWorkload),
             "Replays the Accel-Sim trace or CSV of --input (rtl and systemc only)"});
  fmt::print("\nWorkloads:\n");
  table.print("  ");
  record.add("workloads", names);
}

void describe_installation(const SystemBuilder& machine, const System& system, Record& record) {
  fmt::print("weft {} ({})\n", kVersion, kCommit);
  list_workloads(list_backends(machine, record), record);
  record.add("presets", preset_names());
  fmt::print("\nPresets (--system): {}\n", join(preset_names()));

  std::map<std::string, std::string> text;
  for (const Setting& setting : settings_of(system)) {
    if (const auto* value = std::get_if<std::string>(&setting.value)) text[setting.key] = *value;
  }
  const std::string between =
      system.has_network()
          ? fmt::format("{} NICs of {}", system.network.nics, text.at("network.bandwidth"))
          : text.at("trunk.bandwidth");
  fmt::print("Machine: {} clusters of {} GPUs, {} inside a cluster and {} between\n\n",
             system.clusters, system.gpus_per_cluster, text.at("local.bandwidth"), between);
}

void show_simulated_paths(const System& system, std::optional<unsigned> pes, Record& record) {
  show_paths("Paths in the simulated machine", "simulated", simulated_paths(system, pes), record);
}

/// Null if this host cannot run on a GPU, for a reason that the list of back ends gives.
std::unique_ptr<Backend> usable_gpu_backend() {
  try {
    std::unique_ptr<Backend> backend = load_backend("gpu");
    return backend->probe().available ? std::move(backend) : nullptr;
  } catch (const UnavailableError&) {
    return nullptr;
  }
}

void show_host_paths(Record& record) {
  const std::unique_ptr<Backend> backend = usable_gpu_backend();
  if (!backend) return;
  fmt::print("\n");
  show_paths("Paths on this host, with a PE on each GPU (`--on gpu` tries them)", "host",
             backend->host_paths(read_settings()).value(), record);
}

/// False if it has left the work to processes of its own.
bool show_job_paths(const Arguments& arguments, const System& system, Record& record) {
  const std::optional<Rank> rank = launched_rank();
  std::string on = arguments.paths_on;
  if (on.empty()) on = usable_gpu_backend() ? "gpu" : "cpu";
  const std::unique_ptr<Backend> backend = load_backend(on);
  if (!backend->process_per_pe()) {
    if (!rank || rank->index == 0) show_simulated_paths(system, arguments.pes, record);
    return true;
  }
  if (!rank) {
    const Probe found = backend->probe();
    if (!found.available) throw UnavailableError(found.detail);
    const auto gpus = static_cast<unsigned>(found.gpus);
    const unsigned pes =
        arguments.pes.value_or(gpus > 0 ? gpus : system.clusters * system.gpus_per_cluster);
    std::optional<MpsDaemon> mps;
    if (gpus > 0 && pes > gpus) fmt::print(stderr, "{}\n", mps.emplace(pes).notice());
    launch(pes, arguments.as_typed);
    return false;
  }
  const Job job{.system = system,
                .craft = Craft::all(),
                .pes = static_cast<int>(arguments.pes.value_or(rank->count)),
                .settings = settings_beside_machine()};
  const Paths paths = try_paths(*backend, job);
  record.add("on", on);
  if (rank->index == 0) show_paths("Paths of this job on " + on, "job", paths, record);
  return true;
}

}  // namespace

void info_command(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const std::optional<Rank> rank = launched_rank();
  std::optional<ResultFiles> files;
  if (!rank || rank->index == 0) files.emplace(arguments);
  const SystemBuilder machine = describe_machine(arguments);
  const System system = machine.build();

  Record record;
  record.add("version", std::string(kVersion));
  if (rank || arguments.pes || !arguments.paths_on.empty()) {
    if (!show_job_paths(arguments, system, record)) return;
  } else {
    describe_installation(machine, system, record);
    show_simulated_paths(system, std::nullopt, record);
    show_host_paths(record);
  }
  if (!files) return;
  files->write_json(
      record, system,
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

}  // namespace weft::testbench
