#include "arguments.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <map>
#include <span>
#include <sstream>

#include "commands.h"
#include "flags.h"
#include "installation.h"
#include "version.h"
#include "weft/runtime/names.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"
#include "weft/system/quantity.h"
#include "weft/system/spelling.h"
#include "workload_flags.h"

namespace weft::testbench {
namespace {

constexpr std::array kSizeNames{"tiny", "small", "large"};

void add_common_flags(CLI::App& app, Arguments& arguments) {
  add_text(app, "--system", "PRESET|FILE", "The machine (default: netcrafter)", arguments.system);
  app.add_option("--set", arguments.settings, "Overrides one key of the machine; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_text(app, "--json", "FILE", "Also writes the results here", arguments.json);
}

void add_choice_flags(CLI::App& app, Arguments& arguments,
                      const std::vector<std::string>& backends) {
  add_flag(app, "--on", "BACKEND", join(backends) + " (default: rtl)",
           [&arguments, backends](const std::string& text) {
             arguments.on = backends[choose(text, backends)];
           });
  add_common_flags(app, arguments);
  add_flag(app, "--craft", "CRAFT",
           "none, or some of all,best,stitch,pool,trim,sequence,pack,adapt,urgent",
           [&](const std::string& text) { arguments.craft = parse_craft(text); });
  add_number(app, "--seed", "Picks the data and every random choice (default: 1)", arguments.seed,
             0, std::numeric_limits<std::uint64_t>::max());
}

void add_workload_choices(CLI::App& app, Arguments& arguments) {
  add_number(app, "-n", "PEs (default: one for each GPU of the machine)", arguments.pes, 1, 65'536);
  add_flag(
      app, "--size", "SIZE", "tiny, small or large (default: small)", [&](const std::string& text) {
        arguments.size = static_cast<Size>(choose(text, {kSizeNames.begin(), kSizeNames.end()}));
      });
  add_text(app, "--input", "FILE", "A Matrix Market file, an edge list or a trace",
           arguments.input);
}

void add_run_flags(CLI::App& app, Arguments& arguments, const std::vector<std::string>& backends) {
  add_choice_flags(app, arguments, backends);
  add_workload_choices(app, arguments);
  add_text(app, "--output", "FILE", "Writes the answer here, a value a line", arguments.output);
  add_text(app, "--report", "FILE", "Also writes the results here, as a page of HTML",
           arguments.report);
  app.footer("Workloads take more flags after '--'; see 'weft run WORKLOAD -- --help'.");
}

void add_liberty_flag(CLI::App& app, Arguments& arguments) {
  add_text(app, "--liberty", "FILE", "The cell library (default: OSU's 0.18 um)",
           arguments.liberty);
}

void add_grid_flags(CLI::App& app, Arguments& arguments) {
  GridOptions& grid = arguments.grid;
  app.preparse_callback([&grid](std::size_t /*words*/) { grid.is_used = true; });
  app.add_option("WORKLOAD", arguments.workloads, "Any that `weft info` lists, paper, or ./PROGRAM")
      ->type_name("")
      ->required();
  add_run_flags(app, arguments, {"rtl", "systemc"});
  app.remove_option(app.get_option("--craft"));
  add_repeated(app, "--craft", "CRAFT", "A row beside the baseline's: as for run, or ideal",
               [&grid](const std::string& text) { grid.add_craft(text); });
  add_number(app, "--jobs", "Runs at a time (default: one for each processor)", grid.jobs, 1, 1024);
  add_number(app, "--timeout", "Seconds after which a run fails (default: 0, for no limit)",
             grid.timeout_s, 0, 100'000'000);
  add_text(app, "--journal", "FILE", "Keeps finished runs here, for this command and later ones",
           grid.journal);
  app.add_flag("--area", arguments.area,
               "Also synthesizes each craft's switch, as weft synth does");
  add_liberty_flag(app, arguments);
}

void add_synth_flags(CLI::App& app, Arguments& arguments) {
  GridOptions& grid = arguments.grid;
  add_common_flags(app, arguments);
  add_repeated(app, "--craft", "CRAFT", "The mechanisms that are built in (default: all)",
               [&grid](const std::string& text) { grid.add_craft(text); });
  add_repeated(app, "--vary", "KEY=V1,V2,...", "The values of a key of the machine",
               [&grid](const std::string& text) { grid.add_axis(text); });
  add_flag(app, "--target", "TARGET", "cells, ecp5 or xilinx (default: cells)",
           [&arguments](const std::string& text) {
             arguments.target =
                 static_cast<Target>(choose(text, {kTargetNames.begin(), kTargetNames.end()}));
           });
  add_liberty_flag(app, arguments);
  add_number(app, "--jobs", "Switches at a time (default: one for each processor, up to 4)",
             grid.jobs, 1, 1024);
  add_text(app, "--output", "FILE", "Also writes a row for each switch here, as CSV",
           arguments.output);
}

void add_board_flags(CLI::App& app, Arguments& arguments) {
  BoardOptions& board = arguments.board;
  app.preparse_callback([&arguments](std::size_t /*words*/) { arguments.size = Size::kTiny; });
  add_flag(app, "ACTION", "",
           "info, peek REGISTER..., poke REGISTER VALUE, dump, counters, boot, selftest, replay "
           "WORKLOAD or serve",
           [&board](const std::string& text) { board.action = lower(text); });
  app.get_option("ACTION")->required();
  app.add_option("OPERAND", board.operands, "What the action takes")->type_name("");
  app.add_flag("--sim", board.is_simulated, "The Verilated FPGA top, behind a pseudo-terminal");
  add_text(app, "--port", "DEVICE", "A serial port, a PCIe BAR's resource file or a UIO device",
           board.port);
  add_number(app, "--baud", "Of a serial port (default: 1000000)", board.baud, 1, 100'000'000);
  add_number(app, "--timeout", "Seconds of silence after which a frame is sent again (default: 2)",
             board.timeout_s, 1, 100'000);
  add_flag(app, "--fault", "FAULT",
           "For --sim: " + join({kBoardFaultNames.begin() + 1, kBoardFaultNames.end()}),
           [&board](const std::string& text) {
             board.fault = static_cast<BoardFault>(
                 choose(text, {kBoardFaultNames.begin(), kBoardFaultNames.end()}));
           });
  add_choice_flags(app, arguments, {"rtl"});
  app.remove_option(app.get_option("--on"));
  add_workload_choices(app, arguments);
  app.get_option("--size")->description("tiny, small or large (default: tiny)");
}

void add_sweep_flags(CLI::App& app, Arguments& arguments) {
  add_grid_flags(app, arguments);
  add_repeated(app, "--vary", "KEY=V1,V2,...", "The values of a key of the machine, or of seed",
               [&arguments](const std::string& text) { arguments.grid.add_axis(text); });
  app.get_option("--output")->description("Writes the CSV here (default: standard output)");
}

void add_info_flags(CLI::App& app, Arguments& arguments) {
  add_flag(app, "--on", "BACKEND", "Shows only the paths of a job on this back end",
           [&](const std::string& text) {
             arguments.paths_on = backend_names()[choose(text, backend_names())];
           });
  add_number(app, "-n", "That job's PEs (default: one for each GPU)", arguments.pes, 1, 65'536);
  add_common_flags(app, arguments);
}

/// FIRST:LAST, where a bound that is left out stays as it is.
void parse_cycles(const std::string& text, Recording& recording) {
  const auto take = [](const std::string& bound, std::int64_t& cycle) {
    const char* const end = bound.data() + bound.size();
    const auto [stop, error] = std::from_chars(bound.data(), end, cycle);
    return bound.empty() || (error == std::errc{} && stop == end);
  };
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || !take(text.substr(0, colon), recording.first_cycle) ||
      !take(text.substr(colon + 1), recording.last_cycle)) {
    throw InputError(fmt::format("{} is not FIRST:LAST, such as 1000:3000", in_quotes(text)));
  }
  if (recording.first_cycle > recording.last_cycle) {
    throw InputError(fmt::format("{} ends before it starts; write FIRST:LAST", in_quotes(text)));
  }
}

void add_recording_flags(CLI::App& app, Recording& recording) {
  add_text(app, "--waves", "PREFIX", "Writes each switch's signals to PREFIX.N.fst",
           recording.waves_prefix);
  add_text(app, "--trace", "FILE", "Writes packets, kernels and firmware as a Perfetto trace",
           recording.trace_path);
  add_flag(app, "--cycles", "FIRST:LAST", "The cycles that these two record (default: all)",
           [&](const std::string& text) { parse_cycles(text, recording); });
}

void add_regress_flags(CLI::App& app, Arguments& arguments) {
  RegressOptions& options = arguments.regress;
  add_choice_flags(app, arguments, {"rtl", "systemc"});
  app.get_option("--system")->description("Your own machine, instead of the named shapes");
  app.get_option("--craft")->description(app.get_option("--craft")->get_description() +
                                         " (default: by seed)");
  add_number(app, "--seeds", "Seeds to run, counting up from --seed (default: 1)", options.seeds, 0,
             1'000'000);
  add_names(app, "--test", "Tests and workloads (default: all but soak and stripped)",
            options.tests);
  add_names(app, "--shape", "Named shapes, or all (default: each seed picks one)", options.shapes);
  add_number(app, "--packets", "Packets in each case of a random test (default: by test)",
             options.packets, 1, 1'000'000'000'000);
  add_number(app, "--jobs", "Cases at a time (default: one for each processor)", options.jobs, 1,
             1024);
  add_number(app, "--timeout", "Seconds after which a case fails; 0 for no limit",
             options.timeout_s, 0, 100'000'000);
  app.add_flag("--fail-fast", options.fail_fast, "Stops at the first failure");
  app.add_flag("--list", options.list, "Shows the shapes and cases, and runs nothing");
  add_text(app, "--junit", "FILE", "Also writes the results here, as JUnit XML", options.junit);
  add_text(app, "--coverage", "FILE", "Writes the RTL's merged coverage here, for lcov",
           options.coverage);
  app.add_flag("--require-coverage", options.require_coverage,
               "Fails unless every line, branch and bin is hit");
  add_recording_flags(app, arguments.recording);
}

/// Names that differ only in case, dashes and underscores are the same.
std::string bare(std::string_view name) {
  std::string word = lower(trim(name));
  std::erase_if(word, [](char each) { return each == '-' || each == '_'; });
  return word;
}

/// Reads `all`, or names separated by commas. `names` are in the order of the enumeration.
template <typename Enum>
std::vector<Enum> choose_some(const std::string& text, std::span<const std::string_view> names) {
  static const std::map<std::string, std::string> other_spellings = {
      {"fp16", "half"},     {"float16", "half"}, {"bf16", "bfloat16"},  {"fp32", "float"},
      {"float32", "float"}, {"fp64", "double"},  {"float64", "double"}, {"int", "int32"},
      {"product", "prod"},  {"average", "avg"},  {"bcast", "broadcast"}};
  std::vector<Enum> chosen;
  std::istringstream list(text + ',');
  for (std::string typed; std::getline(list, typed, ',');) {
    std::string word = bare(typed);
    if (word.ends_with("perf")) word.resize(word.size() - 4);  // As nccl-tests' programs are named.
    if (other_spellings.contains(word)) word = other_spellings.at(word);
    if (word != "all" && std::ranges::count(names, word, bare) == 0) {
      throw InputError(
          fmt::format("{} is not one of {}", in_quotes(typed), join({names.begin(), names.end()})));
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto value = static_cast<Enum>(index);
      const bool is_named = word == "all" || word == bare(names[index]);
      if (is_named && std::ranges::count(chosen, value) == 0) chosen.push_back(value);
    }
  }
  return chosen;
}

template <typename Enum>
void add_some(CLI::App& app, const std::string& name, const std::string& usual,
              std::span<const std::string_view> names, std::vector<Enum>& target) {
  add_flag(
      app, name, "NAME,...",
      fmt::format("all, or some of {} (default: {})", join({names.begin(), names.end()}), usual),
      [&target, names](const std::string& text) { target = choose_some<Enum>(text, names); });
}

template <typename Target>
void add_size(CLI::App& app, const std::string& name, const std::string& help, Target& target,
              std::uint64_t least) {
  add_flag(app, name, "SIZE", help, [&target, least](const std::string& text) {
    const std::uint64_t bytes = parse_quantity(text, Dimension::kSize);
    if (bytes < least || bytes > std::uint64_t{1} << 38U) {
      throw InputError(fmt::format("{} is outside {} B to 256 GiB", in_quotes(text), least));
    }
    target = bytes;
  });
}

void add_measuring_flags(CLI::App& app, Arguments& arguments) {
  BenchOptions& options = arguments.bench;
  add_choice_flags(app, arguments, backend_names());
  add_number(app, "--pes", "PEs (default: one for each GPU of the machine)", arguments.pes, 1,
             65'536);
  add_size(app, "-b,--minbytes", "The first size, such as 8, 1K or 64M", options.min_bytes, 0);
  add_size(app, "-e,--maxbytes", "The last size", options.max_bytes, 0);
  add_number(app, "-n,--iters", "Timed calls (default: 20; in simulation, 1)", options.iterations,
             1, 1'000'000);
  add_number(app, "-w,--warmup_iters", "Calls before those (default: by back end)", options.warmups,
             0, 1'000'000);
  add_size(app, "--workspace", "The communicator's symmetric memory", options.workspace_bytes, 1);
}

void add_bench_flags(CLI::App& app, Arguments& arguments) {
  BenchOptions& options = arguments.bench;
  add_flag(app, "COLLECTIVE", "", join({kCollectiveNames.begin(), kCollectiveNames.end()}),
           [&](const std::string& text) {
             options.collectives = choose_some<Collective>(text, kCollectiveNames);
             if (options.collectives.size() > 1) throw InputError("name one at a time");
           });
  app.get_option("COLLECTIVE")->required();
  add_measuring_flags(app, arguments);
  add_number(app, "-f,--stepfactor", "Multiplies each size by this", options.step_factor, 1, 1024);
  add_size(app, "-i,--stepbytes", "Without -f, adds this to each size (default: 1M)",
           options.step_bytes, 1);
  add_some(app, "--algo", "auto", kAlgorithmNames, options.algorithms);
  add_some(app, "--buffers", "symmetric", bench::kMemoryNames, options.memories);
  add_some(app, "-d,--datatype", "float", kDataTypeNames, options.types);
  add_some(app, "-o,--op", "sum", kReductionNames, options.reductions);
  add_number(app, "-r,--root", "A broadcast's root (default: 0)", options.root, 0, 65'535);
  add_number(app, "-c,--check", "Checked calls (default: 1). With 0, flow moves no payloads",
             options.checks, 0, 1'000'000);
  add_number(app, "-G,--cudagraph", "Makes the timed calls a CUDA graph, launched this often",
             options.graph_launches, 0, 1'000'000);
  add_number(app, "-N,--run_cycles", "Runs the whole sweep this often (default: 1)", options.cycles,
             1, 1'000'000);
  add_flag(app, "-g,--ngpus", "1", "GPUs a process", [](const std::string& text) {
    if (text != "1") throw InputError("each PE has one GPU; use --pes");
  });
  add_flag(app, "--place", "PLACE", "out, in or both (default: both; without payloads, out)",
           [&](const std::string& text) {
             const std::size_t place = choose(text, {"out", "in", "both"});
             options.in_place = {place == 1};
             if (place == 2) options.in_place.push_back(true);
           });
  add_number(app, "--background", "Streams of puts that compete for each PE's links (default: 0)",
             options.background_streams, 0, 16);
}

void add_tune_flags(CLI::App& app, Arguments& arguments) {
  app.preparse_callback([&arguments](std::size_t /*words*/) {
    arguments.output = "dispatch.model";
    arguments.bench.checks = 0;
  });
  add_measuring_flags(app, arguments);
  add_number(app, "--points", "Sizes for each collective and team (default: by back end)",
             arguments.bench.points, 2, 1000);
  app.add_flag("--vendor", arguments.bench.tunes_vendor, "Lets the model choose NCCL or MPI too");
  add_text(app, "--output", "FILE", "Writes the model here (default: dispatch.model)",
           arguments.output);
}

}  // namespace

Arguments parse_arguments(const std::vector<std::string>& words) {
  Arguments arguments;
  arguments.as_typed = words;

  CLI::App app("Runs programs through a NetCrafter switch's RTL, on CPUs or on GPUs.", "weft");
  app.set_version_flag("--version", fmt::format("weft {} ({})", kVersion, kCommit));
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, const char* help, auto* command) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&arguments, command] {
      arguments.command = command;
    });
  };

  CLI::App& run = add_command("run", "Runs one workload and checks its answer", run_command);
  add_flag(run, "WORKLOAD", "", "One that `weft info` lists, or ./PROGRAM from weftcc",
           [&](const std::string& name) { arguments.workloads = {name}; });
  run.get_option("WORKLOAD")->required();
  add_run_flags(run, arguments, backend_names());
  add_recording_flags(run, arguments.recording);
  add_text(run, "--record", "FILE", "Writes the memory accesses as a CSV, for `weft run trace`",
           arguments.recording.accesses_path);

  add_grid_flags(
      add_command("compare", "Sets the baseline against each mechanism", compare_command),
      arguments);

  add_sweep_flags(add_command("sweep", "Runs a grid of settings, to CSV", sweep_command),
                  arguments);

  add_bench_flags(add_command("bench", "Times a collective, as nccl-tests does", bench_command),
                  arguments);

  add_tune_flags(add_command("tune", "Trains the choice of algorithms for a machine", tune_command),
                 arguments);

  add_regress_flags(add_command("regress", "Runs seeded tests of the switch", regress_command),
                    arguments);

  add_synth_flags(add_command("synth", "Estimates the switch's area and timing", synth_command),
                  arguments);

  add_board_flags(
      add_command("board", "Brings up an FPGA board, or a simulated one", board_command),
      arguments);

  add_info_flags(add_command("info", "Says what this machine can run, and why not", info_command),
                 arguments);

  const auto dashes = std::ranges::find(words, "--");
  if (!parse(app, {words.begin(), dashes})) return {};
  if (arguments.command == nullptr)
    throw InputError(
        "name a command: run, compare, sweep, bench, tune, regress, synth, board or info; see "
        "--help");
  if (arguments.board.action == "replay") arguments.workloads = arguments.board.operands;
  if (arguments.grid.is_used) arguments.workloads = expand_workloads(arguments.workloads);
  const auto is_path = [](const std::string& name) { return name.find('/') != std::string::npos; };
  if (std::ranges::any_of(arguments.workloads, is_path)) {
    if (arguments.workloads.size() > 1) throw InputError("a program can be named only on its own");
    if (app.get_subcommands().front()->count("--size") != 0) {
      throw InputError("--size is for Weft's own workloads; a program's arguments follow '--'");
    }
    arguments.program = arguments.workloads;
    if (dashes != words.end()) std::copy(dashes + 1, words.end(), back_inserter(arguments.program));
    return arguments;
  }
  if (words.end() - dashes <= 1) return arguments;
  if (arguments.workloads.empty()) throw InputError("only a workload takes arguments after '--'");
  return parse_workload_flags({dashes + 1, words.end()}, arguments) ? arguments : Arguments{};
}

const char* to_string(Size size) { return kSizeNames.at(static_cast<std::size_t>(size)); }

}  // namespace weft::testbench
