#include "board_session.h"

#include <fmt/core.h>

#include "installation.h"
#include "machine.h"
#include "runner.h"
#include "version.h"
#include "weft/board/explain.h"
#include "weft/system/error.h"

namespace weft::testbench {
namespace {

std::unique_ptr<board::HostBus> connect(const BoardOptions& options,
                                        const SimulatedBoard* simulated) {
  board::SerialOptions serial;
  if (options.baud) serial.baud = *options.baud;
  if (options.timeout_s) serial.timeout = std::chrono::seconds(*options.timeout_s);
  if (simulated == nullptr) return board::open_bus(options.port, serial);
  serial.timeout = std::chrono::milliseconds(50);
  serial.may_still_answer = [simulated] { return simulated->is_running(); };
  return board::with_fault(board::open_bus(simulated->path(), serial), options.fault);
}

std::string ports_setting(unsigned ports, const System& system) {
  return fmt::format("local.bandwidth={} B/s", ports * system.clock_hz * wire::kLineBytes);
}

}  // namespace

Arguments BoardSession::with_usual_shape(const Arguments& arguments) {
  Arguments shaped = arguments;
  if (arguments.system.empty())
    shaped.settings.insert(shaped.settings.begin(), ports_setting(1, System{}));
  return shaped;
}

std::unique_ptr<SimulatedBoard> BoardSession::simulate(const Arguments& arguments) {
  const SystemBuilder builder = describe_machine(arguments);
  const System system = builder.build();
  return locating(builder, [&] {
    return load_board().simulate(system, arguments.seed, kCommit, arguments.board.fault);
  });
}

BoardSession::BoardSession(const Arguments& arguments)
    : arguments_(arguments.board.is_simulated ? with_usual_shape(arguments) : arguments),
      simulated_(arguments.board.is_simulated ? simulate(arguments_) : nullptr),
      bus_(connect(arguments.board, simulated_.get())),
      board_(*bus_, log_) {}

BoardSession::~BoardSession() {
  if (bus_->retries() == 0 || log_.count() != 0) return;
  warn(fmt::format(
      "frames on the serial line had to be sent again: {}; if that recurs, try a lower --baud",
      bus_->retries()));
}

void BoardSession::check(firmware::Status status) const { board::require(status, log_); }

std::uint32_t BoardSession::read(std::uint32_t address) {
  std::uint32_t value = 0;
  check(log_.note({.status = bus_->read(address, value), .where = address}));
  return value;
}

System BoardSession::system() const { return describe_machine(arguments_).build(); }

std::string BoardSession::name() const {
  return simulated_ ? "the simulated board" : arguments_.board.port;
}

void BoardSession::take_over() {
  check(board_.take_over());
  adopt_shape();
}

void BoardSession::identify() {
  check(board_.identify());
  adopt_shape();
}

void BoardSession::adopt_shape() {
  const firmware::Identity& shape = board_.shape();
  const std::uint32_t page = firmware::Page::of_switch(0);
  const std::uint32_t buffers = read(page + regs::buffers::kAddress);
  const System given = system();
  const std::uint64_t lane_rate = given.clock_hz * shape.flit_bytes;
  const std::uint64_t port_rate = given.clock_hz * wire::kLineBytes;
  const std::uint64_t local_rate = given.local.bytes_per_second;

  // They come last, since the board is what it is. Rates that fit its shape stay as given.
  std::vector<std::string>& settings = arguments_.settings;
  for (const auto& [key, value] : std::initializer_list<std::pair<const char*, std::uint32_t>>{
           {"clusters", shape.clusters},
           {"gpus_per_cluster", shape.gpus},
           {"flit_bytes", shape.flit_bytes},
           {"buffers.packets", regs::buffers::kPackets.get(buffers)},
           {"buffers.urgent_packets", regs::buffers::kUrgentPackets.get(buffers)},
           {"trunk.replay_flits", regs::buffers::kReplayFlits.get(buffers)},
           {"trunk.queue_entries", read(page + regs::cluster_queue::kAddress)}}) {
    const std::string setting = fmt::format("{}={}", key, value);
    for (const std::string& typed : settings) {
      if (typed.starts_with(std::string(key) + '=') && typed != setting) {
        warn(fmt::format("the board has {}, which --set cannot change", setting));
      }
    }
    settings.push_back(setting);
  }
  if (local_rate > shape.ports * port_rate || local_rate <= shape.ports / 2 * port_rate) {
    settings.push_back(ports_setting(shape.ports, given));
  }
  if (given.trunk.bytes_per_second > lane_rate)
    settings.push_back(fmt::format("trunk.bandwidth={} B/s", lane_rate));
}

}  // namespace weft::testbench
