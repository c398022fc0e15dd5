// The actions of `weft board` that reset its switches.
#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "board_session.h"
#include "installation.h"
#include "runner.h"
#include "table.h"
#include "weft/board/explain.h"
#include "weft/board/replay.h"
#include "weft/firmware/self_test.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"

namespace weft::testbench {
namespace {

using firmware::Status;
using regs::Counter;

constexpr std::chrono::seconds kProgressInterval{5};

Craft craft_of(const BoardSession& session) {
  return session.arguments().craft.value_or(Craft::all());
}

/// Throws InputError if the board lacks one of the craft's mechanisms.
firmware::Policy policy_for(BoardSession& session) {
  const firmware::Policy policy = load_board().policy(session.system(), craft_of(session));
  if (const Status status = session.board().supervisor(0).driver().check(policy);
      status != Status::kOk) {
    throw InputError(
        fmt::format("--craft {}: {}", to_string(craft_of(session)), board::explain({status})));
  }
  return policy;
}

/// Returns the first counter that differs, or nothing.
std::string compare_counters(BoardSession& session, const firmware::Policy& policy,
                             const Result& rtl, Record& record) {
  std::array<std::uint64_t, regs::kNumCounters> counts{};
  std::uint64_t dropped = 0;
  for (unsigned n = 0; n < firmware::Board::kSwitches; ++n) {
    firmware::Totals totals;
    session.check(session.board().supervisor(n).driver().read_totals(totals));
    for (unsigned index = 0; index < counts.size(); ++index) counts[index] += totals.counts[index];
    dropped += totals.dropped;
  }
  const auto count = [&](Counter counter) { return counts[static_cast<unsigned>(counter)]; };

  Table table(1);
  table.add({"counter", "board", "rtl", ""});
  std::vector<Record> rows;
  std::string failure;
  const auto add = [&](const char* name, std::uint64_t found, std::uint64_t expected,
                       bool must_match) {
    table.add({name, with_commas(found), with_commas(expected),
               !must_match         ? "depends on timing"
               : found == expected ? "equal"
                                   : "DIFFERS"});
    Record& row = rows.emplace_back();
    row.add("counter", name);
    row.add("board", found);
    row.add("rtl", expected);
    row.add("must_match", must_match);
    if (must_match && found != expected && failure.empty()) {
      failure =
          fmt::format("the counter {} is {} on the board, and {} on rtl", name, found, expected);
    }
  };
  const auto add_same = [&](const char* key, Counter counter, bool must_match) {
    add(key, count(counter), rtl.metric(key), must_match);
  };
  add_same("flit_hops", Counter::kFlitHops, true);
  add_same("trunk.packets", Counter::kLanePackets, true);
  add("trunk.useful_bytes", 4 * count(Counter::kUsefulWords), rtl.metric("trunk.useful_bytes"),
      true);
  add_same("trunk.trimmed", Counter::kTrimmed, true);
  add_same("trunk.urgent", Counter::kUrgent, true);
  add("dropped", dropped, 0, true);
  // Each rider saves one flit, so this sum is the same however the packets met.
  add("trunk.flits + stitched", count(Counter::kFlits) + count(Counter::kStitched),
      rtl.metric("trunk.flits") + rtl.metric("trunk.stitched"), !policy.pack);
  add_same("trunk.stitched", Counter::kStitched, !policy.stitch);
  add_same("trunk.pooled", Counter::kPooled, !policy.pool);
  table.print("  ");
  record.add("counters", std::move(rows));
  if (const std::uint64_t errors = count(Counter::kCrcErrors); errors != 0) {
    warn(fmt::format("{} slots on the board's trunk had a bad CRC, and were sent again", errors));
  }
  return failure;
}

}  // namespace

std::string board_boot(BoardSession& session, Record& record) {
  session.take_over();
  session.check(session.board().boot(policy_for(session)));
  fmt::print("{} runs with craft {}, and its trunk is up\n", session.name(),
             to_string(craft_of(session)));
  record.add("craft", to_string(craft_of(session)));
  return "";
}

std::string board_selftest(BoardSession& session, Record& record) {
  fmt::print("Self-test of {}\n", session.name());
  std::vector<Record> steps;
  std::string failure;
  for (const firmware::SelfTestStep& step : firmware::kSelfTest) {
    const bool passed = step.run(session.board()) == Status::kOk;
    fmt::print("  {:<10}  {:<6}  {}\n", step.name, passed ? "passed" : "FAILED", step.shows);
    std::fflush(stdout);
    Record& row = steps.emplace_back();
    row.add("name", step.name);
    row.add("passed", passed);
    if (passed) continue;
    const std::span<const firmware::Fault> faults = session.board().log().first();
    failure = board::explain(faults.front());
    row.add("cause", failure);
    for (const firmware::Fault& later : faults.subspan(1))
      fmt::print("    later, also: {}\n", board::explain(later));
    break;
  }
  if (failure.empty()) session.identify();
  record.add("verified", failure.empty());
  record.add("steps", std::move(steps));
  return failure;
}

std::string board_replay(BoardSession& session, Record& record) {
  session.take_over();
  const firmware::Policy policy = policy_for(session);
  board::Traffic traffic(session.board().ports());
  Arguments arguments = session.arguments();
  arguments.recording.tap = &traffic;
  Runner runner(arguments);
  const Trial trial{arguments.workloads.front(), runner.system(), craft_of(session),
                    /*is_quiet=*/true};
  if (trial.system.faults.policy_period_cycles != 0 ||
      trial.system.faults.reset_period_cycles != 0) {
    throw InputError(
        "the board cannot repeat a run's resets or changes of policy; leave those faults out");
  }
  runner.prepare(trial);
  const Result rtl = runner.run(trial);
  if (rtl.outcome.is_wrong())
    throw RunError(
        fmt::format("{} gave a wrong result on rtl: {}", trial.workload, rtl.outcome.mismatch));
  if (traffic.packets == 0)
    throw InputError(
        fmt::format("{} sent no packet, so there is nothing to replay", trial.workload));

  fmt::print("{} with craft {}: {} packets of {} bytes, replayed on {}\n", trial.workload,
             to_string(trial.craft), with_commas(traffic.packets),
             with_commas(4 * traffic.words_in), session.name());
  std::fflush(stdout);
  record.add("workload", trial.workload);
  record.add("craft", to_string(trial.craft));
  record.add("packets", traffic.packets);
  session.check(session.board().boot(policy));
  std::string failure;
  try {
    auto shown = std::chrono::steady_clock::now();
    board::replay(session.board(), policy, traffic, [&](std::uint64_t matched) {
      if (std::chrono::steady_clock::now() - shown < kProgressInterval) return;
      shown = std::chrono::steady_clock::now();
      fmt::print(stderr, "weft: {} of {} packets\n", with_commas(matched),
                 with_commas(traffic.packets));
    });
    fmt::print("  Every packet came out as on rtl.\n");
    failure = compare_counters(session, policy, rtl, record);
  } catch (const RunError& error) {
    failure = error.what();
  }
  record.add("verified", failure.empty());
  return failure;
}

}  // namespace weft::testbench
