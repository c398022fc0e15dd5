#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "board_session.h"
#include "commands.h"
#include "machine.h"
#include "results.h"
#include "runner.h"
#include "weft/board/register_names.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

struct Action {
  std::string name;
  BoardAction* run;  ///< Null for `serve`.
  const char* operands = "";
  std::size_t least = 0;
  std::size_t most = 0;
};

const Action& find_action(const BoardOptions& options) {
  static const std::vector<Action> actions{{"info", board_info},
                                           {"peek", board_peek, "REGISTER...", 1, SIZE_MAX},
                                           {"poke", board_poke, "REGISTER VALUE", 2, 2},
                                           {"dump", board_dump},
                                           {"counters", board_counters},
                                           {"boot", board_boot},
                                           {"selftest", board_selftest},
                                           {"replay", board_replay, "WORKLOAD", 1, 1},
                                           {"serve", nullptr}};
  const auto found = std::ranges::find(actions, options.action, &Action::name);
  if (found == actions.end()) {
    std::vector<std::string> names;
    names.reserve(actions.size());
    for (const Action& action : actions) names.push_back(action.name);
    throw InputError(fmt::format("unknown action {}; {}the actions are {}",
                                 in_quotes(options.action), suggest(options.action, names),
                                 join(names)));
  }
  if (options.operands.size() < found->least || options.operands.size() > found->most) {
    throw InputError(
        fmt::format("{} takes {}", found->name, found->most == 0 ? "only flags" : found->operands));
  }
  return *found;
}

/// All that can be refused without the board.
void check(const Arguments& arguments) {
  const BoardOptions& options = arguments.board;
  const auto refuse = [](bool is_wrong, const char* message) {
    if (is_wrong) throw InputError(message);
  };
  const bool replays = options.action == "replay";
  refuse(options.action == "serve" && !options.is_simulated,
         "serve runs a simulated board; give --sim");
  refuse(options.is_simulated == !options.port.empty(), "give either --sim or --port DEVICE");
  refuse(options.action == "serve" && options.fault >= BoardFault::kStuckBit,
         "--fault: that one is in the host's bus, so serve cannot show it; use it with selftest "
         "--sim");
  refuse(options.action == "serve" && !arguments.json.empty(), "serve has no result for --json");
  refuse(options.is_simulated && (options.baud || options.timeout_s),
         "--baud and --timeout are for --port");
  refuse(!options.is_simulated && options.fault != BoardFault::kNone, "--fault is for --sim");
  refuse(arguments.craft && !replays && options.action != "boot", "--craft is for boot and replay");
  refuse(!replays && (arguments.pes || !arguments.input.empty()), "-n and --input are for replay");
  refuse(!arguments.program.empty(), "replay takes one of Weft's workloads, not a program");
  static_cast<void>(describe_machine(arguments).build());
  if (options.action == "peek") std::ranges::for_each(options.operands, board::find_register);
  if (options.action == "poke") {
    const board::NamedRegister target = board::find_register(options.operands[0]);
    if (!target.is_writable) throw InputError(target.name + " can only be read");
    board::read_word(options.operands[1]);
  }
}

void serve(const Arguments& arguments) {
  const auto board = BoardSession::simulate(BoardSession::with_usual_shape(arguments));
  fmt::print("{}\n", board->path());
  std::fflush(stdout);
  fmt::print(stderr, "weft: the simulated board is at --port {} until you press Ctrl-C\n",
             board->path());
  for (;;) {
    static_cast<void>(board->is_running());
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace

void board_command(const Arguments& arguments) {
  const Action& action = find_action(arguments.board);
  check(arguments);
  if (action.run == nullptr) return serve(arguments);
  const ResultFiles files(arguments);
  BoardSession session(arguments);
  const auto start = std::chrono::steady_clock::now();
  Record record;
  record.add("action", action.name);
  record.add("simulated", arguments.board.is_simulated);
  const std::string failure = action.run(session, record);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  files.write_json(record, session.system(), wall.count());
  if (!failure.empty()) throw RunError(failure);
}

}  // namespace weft::testbench
