#include <fmt/core.h>

#include <algorithm>

#include "commands.h"
#include "installation.h"
#include "launcher.h"
#include "machine.h"
#include "regress_report.h"
#include "results.h"
#include "table.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

RegressJob job_for(const Arguments& arguments, const SystemBuilder& machine) {
  RegressJob job;
  job.options = arguments.regress;
  job.on_rtl = arguments.on == "rtl";
  if (!job.on_rtl && job.options.counts_code()) {
    throw InputError("line and branch coverage are the RTL's; use --on rtl");
  }
  job.first_seed = arguments.seed;
  if (!arguments.system.empty() || !arguments.settings.empty()) job.system = machine.build();
  job.craft = arguments.craft;
  job.recording = arguments.recording;
  job.rtl_folder = rtl_folder();
  job.workloads = load_workloads(KernelBuild::kFiber);
  job.verify = &load_verify();
  return job;
}

/// Those of `shapes` that a case runs on.
std::vector<NamedShape> in_use(std::vector<NamedShape> shapes, const std::vector<Case>& cases) {
  std::erase_if(shapes, [&](const NamedShape& shape) {
    return std::ranges::find(cases, shape.name, &Case::shape) == cases.end();
  });
  return shapes;
}

std::vector<Record> to_records(const std::vector<NamedShape>& shapes) {
  std::vector<Record> records;
  for (const NamedShape& shape : shapes) {
    records.emplace_back().add("name", shape.name);
    add_system(records.back(), shape.system);
  }
  return records;
}

/// Prints the plan and returns it.
Record list(const std::vector<Case>& cases, const std::vector<NamedShape>& shapes) {
  Table machines(1);
  machines.add({"shape", "clusters", "GPUs", "flit", "local GB/s", "trunk GB/s", "queue", "packets",
                "urgent", "replay"});
  for (const auto& [name, system] : shapes) {
    const auto text = [](double value) { return fmt::format("{:g}", value); };
    machines.add({name, text(system.clusters), text(system.gpus_per_cluster),
                  text(system.flit_bytes), text(1e-9 * system.local.bytes_per_second),
                  text(1e-9 * system.trunk.bytes_per_second), text(system.trunk.queue_entries),
                  text(system.buffers.packets), text(system.buffers.urgent_packets),
                  text(system.trunk.replay_flits)});
  }
  machines.print();

  Table table(3);
  table.add({"test", "shape", "craft", "seed"});
  std::vector<Record> rows;
  for (const Case& what : cases) {
    table.add({what.test, what.shape, to_string(what.craft), std::to_string(what.seed)});
    Record& row = rows.emplace_back();
    row.add("test", what.test);
    row.add("shape", what.shape);
    row.add("craft", to_string(what.craft));
    row.add("seed", what.seed);
  }
  fmt::print("\n");
  table.print();
  Record record;
  record.add("cases", rows);
  return record;
}

void throw_if_failed(const Arguments& arguments, const RegressReport& report) {
  std::vector<std::string> reasons = shortfalls(arguments, report);
  const auto failed = std::ranges::count_if(
      report.results, [](const CaseResult& result) { return !result.cause.empty(); });
  if (failed != 0) {
    reasons.insert(reasons.begin(),
                   fmt::format("{} of {} cases failed", failed, report.results.size()));
  }
  if (!reasons.empty()) throw RunError(join(reasons, "\nweft: "));
}

}  // namespace

void regress_command(const Arguments& arguments) {
  const Rank rank = launched_rank().value_or(Rank{});
  const SystemBuilder machine = describe_machine(arguments);
  const RegressJob job = job_for(arguments, machine);
  const RegressModule& module = load_regress();
  std::vector<NamedShape> shapes = locating(machine, [&] { return module.shapes(job); });
  const std::vector<Case> cases = module.plan(job);
  shapes = in_use(std::move(shapes), cases);
  if (!job.recording.empty() && cases.size() > 1) {
    throw InputError(fmt::format(
        "--waves and --trace record one case, not {}; choose it with --test, --craft and --seed",
        cases.size()));
  }
  check_recording(arguments, shapes.front().system);
  std::optional<ResultFiles> files;
  if (rank.index == 0) files.emplace(arguments);

  const auto write_json = [&](Record record, double wall_s) {
    record.add("shapes", to_records(shapes));
    files->write_json(record, shapes.front().system, wall_s);
  };
  if (job.options.list) {
    if (files) write_json(list(cases, shapes), 0);
    return;
  }
  RegressReport report;
  try {
    report = module.run(job, rank.count > 1 ? &join_team() : nullptr);
  } catch (const Error& error) {
    if (files) files->write_junit(to_junit(error));
    throw;
  }
  if (!files) return;
  print_report(arguments, report);
  write_json(to_record(arguments, report), report.wall_s);
  files->write_junit(to_junit(arguments, report));
  if (report.code) files->write_coverage(report.code->lcov);
  throw_if_failed(arguments, report);
  warn_of_late_recording(job.recording, report.results.front().cycles);
}

}  // namespace weft::testbench
