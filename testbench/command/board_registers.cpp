// The actions of `weft board` that look at registers, or change one.
#include <fmt/core.h>

#include "board_session.h"
#include "table.h"
#include "version.h"
#include "weft/board/register_names.h"
#include "weft/regs/board.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"

namespace weft::testbench {
namespace {

using board::NamedRegister;
using firmware::Page;
using firmware::Status;

std::string hex(std::uint32_t value) { return fmt::format("{:#010x}", value); }

std::string mechanisms(std::uint32_t bits) {
  const auto has = firmware::Policy::with(bits);
  return to_string(
      Craft{has.stitch, has.pool, has.trim, has.sequence, has.pack, has.adapt, has.urgent});
}

/// Checks an access, and names the register if the board refused it.
void check_access(BoardSession& session, Status status, const NamedRegister& target,
                  const char* verb) {
  if (status == Status::kBusError) {
    throw RunError(fmt::format(
        "the board refused to {} {:#x}: it has no such register, or holds that switch in reset",
        verb, target.address));
  }
  session.check(session.board().log().note({status}));
}

void show(BoardSession& session, const std::vector<NamedRegister>& registers, bool may_refuse,
          Record& record) {
  Table table(3);
  std::vector<Record> rows;
  for (const NamedRegister& each : registers) {
    std::uint32_t value = 0;
    const Status status = session.board().bus().read(each.address, value);
    const bool is_refused = may_refuse && status == Status::kBusError;
    if (!is_refused) check_access(session, status, each, "read");
    table.add(
        {fmt::format("{:#07x}", each.address), each.name, is_refused ? "refused" : hex(value)});
    Record& row = rows.emplace_back();
    row.add("address", std::uint64_t{each.address});
    row.add("name", each.name);
    row.add("value", is_refused ? Record::Value(nullptr) : std::uint64_t{value});
  }
  table.print();
  record.add("registers", std::move(rows));
}

}  // namespace

std::string board_info(BoardSession& session, Record& record) {
  namespace map = regs::board;
  session.identify();
  const firmware::Identity& shape = session.board().shape();
  const auto version = [&](std::uint32_t page) {
    const std::uint32_t word = session.read(page + regs::version::kAddress);
    return fmt::format("{}.{}", regs::version::kMajor.get(word), regs::version::kMinor.get(word));
  };
  const std::uint32_t build = session.read(map::build::kAddress);
  const std::string commit = fmt::format("{:08x}{}", session.read(map::commit::kAddress),
                                         map::build::kEdited.get(build) != 0 ? "-dirty" : "");
  const double clock_mhz = map::build::kClockKhz.get(build) / 1e3;
  std::uint32_t trunk_cycles = 0;
  const Status trunk_clock = session.board().measure_trunk_clock(trunk_cycles);
  if (trunk_clock != Status::kTrunkClockStopped) session.check(trunk_clock);

  Table table(2);
  const auto add = [&](const std::string& key, const std::string& text,
                       Record::Value value = nullptr) {
    table.add({key, text});
    record.add(key, value.index() == Record::Value(nullptr).index() ? text : std::move(value));
  };
  add("board_commit", commit);
  add("board_version", version(0));
  add("switch_version", version(Page::of_switch(0)));
  add("clock_mhz", fmt::format("{:g}, as built", clock_mhz), clock_mhz);
  const double trunk_mhz = clock_mhz * trunk_cycles / 1024;
  add("trunk_clock_mhz",
      trunk_cycles == 0 ? "stopped" : fmt::format("{:.0f}, counted against that", trunk_mhz),
      trunk_mhz);
  for (const auto& [key, value] : {std::pair{"gpus_per_switch", shape.gpus},
                                   {"ports_per_gpu", shape.ports},
                                   {"flit_bytes", shape.flit_bytes}}) {
    add(key, std::to_string(value), std::uint64_t{value});
  }
  add("mechanisms", mechanisms(shape.mechanisms));
  for (unsigned n = 0; n < firmware::Board::kSwitches; ++n) {
    const std::uint32_t page = Page::of_switch(n);
    const bool is_started =
        regs::trunk::kEnable.get(session.read(page + regs::trunk::kAddress)) != 0;
    const bool is_up = session.read(page + regs::trunk_status::kAddress) != 0;
    add(fmt::format("switch{}.trunk", n), is_up ? "up" : is_started ? "down" : "not started");
    add(fmt::format("switch{}.craft", n), mechanisms(session.read(page + regs::craft::kAddress)));
  }
  fmt::print("{}\n", session.name());
  table.print("  ");
  if (!std::string_view(kCommit).starts_with(commit.substr(0, 8))) {
    fmt::print("This weft is from another commit, {:.8}.\n", kCommit);
  }
  return "";
}

std::string board_peek(BoardSession& session, Record& record) {
  std::vector<NamedRegister> registers;
  for (const std::string& text : session.arguments().board.operands)
    registers.push_back(board::find_register(text));
  show(session, registers, /*may_refuse=*/false, record);
  return "";
}

std::string board_poke(BoardSession& session, Record& record) {
  const std::vector<std::string>& operands = session.arguments().board.operands;
  const NamedRegister target = board::find_register(operands.at(0));
  const std::uint32_t value = board::read_word(operands.at(1));
  check_access(session, session.board().bus().write(target.address, value), target, "write");
  show(session, {target}, /*may_refuse=*/false, record);
  if (target.name.ends_with("scratch") && session.read(target.address) != value) {
    return fmt::format("{} did not keep {}; weft board selftest names a stuck bit", target.name,
                       hex(value));
  }
  return "";
}

// It tests nothing first, so that it also shows a board that is broken.
std::string board_dump(BoardSession& session, Record& record) {
  unsigned ports = 0;
  for (unsigned n = 0; n < firmware::Board::kSwitches; ++n) {
    firmware::SwitchDriver& driver = session.board().supervisor(n).driver();
    const Status status = driver.identify();
    if (status == Status::kNoAnswer) session.check(session.board().log().note({status}));
    if (status == Status::kOk) ports = firmware::Board::kSwitches * driver.identity().first_lane();
  }
  show(session, board::registers_of(ports), /*may_refuse=*/true, record);
  return "";
}

std::string board_counters(BoardSession& session, Record& record) {
  session.identify();
  const firmware::Identity& shape = session.board().shape();
  Table table(2);
  table.add({"output", "counter", "switch 0", "switch 1"});
  std::vector<Record> rows;
  for (unsigned output = 0; output <= shape.drop_sink(); ++output) {
    const bool is_lane = output >= shape.first_lane() && output < shape.drop_sink();
    const std::string name = is_lane                       ? "trunk"
                             : output == shape.drop_sink() ? "dropped"
                                                           : fmt::format("port {}", output);
    for (unsigned index = 0;
         index < (is_lane ? regs::kNumCounters : static_cast<unsigned>(regs::Counter::kFlits));
         ++index) {
      std::vector<std::uint64_t> values(firmware::Board::kSwitches);
      for (unsigned n = 0; n < values.size(); ++n) {
        session.check(session.board().supervisor(n).driver().read_counter(
            output, static_cast<regs::Counter>(index), values[n]));
      }
      table.add(
          {name, regs::kCounterNames.at(index), with_commas(values[0]), with_commas(values[1])});
      Record& row = rows.emplace_back();
      row.add("output", name);
      row.add("counter", regs::kCounterNames.at(index));
      row.add("values", std::move(values));
    }
  }
  table.print();
  record.add("counters", std::move(rows));
  return "";
}

}  // namespace weft::testbench
