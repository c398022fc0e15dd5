#include <charconv>

#include "weft/sim/shape.h"
#include "weft/sim_board/terminal.h"
#include "weft/testbench/board.h"

namespace weft::testbench {
namespace {

class Simulated final : public SimulatedBoard {
 public:
  explicit Simulated(const sim::BoardOptions& options) : terminal_(options) {}

  [[nodiscard]] std::string path() const override { return terminal_.path(); }
  [[nodiscard]] bool is_running() const override { return terminal_.is_running(); }

 private:
  sim::BoardTerminal terminal_;
};

std::unique_ptr<SimulatedBoard> simulate(const System& system, std::uint64_t seed,
                                         const std::string& commit, BoardFault fault) {
  sim::BoardOptions options{.system = system,
                            .seed = seed,
                            .is_edited = commit.size() != 40,
                            .trunk_is_open = fault == BoardFault::kDeadTrunk,
                            .trunk_clock_is_stopped = fault == BoardFault::kTrunkClock,
                            .trunk_is_noisy = fault == BoardFault::kNoisyTrunk,
                            .serial_is_noisy = fault == BoardFault::kNoisySerial};
  const std::string digits = commit.substr(0, 8);
  std::from_chars(digits.data(), digits.data() + digits.size(), options.commit, 16);
  return std::make_unique<Simulated>(options);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const BoardModule weft_board{simulate, sim::make_policy};

}  // namespace weft::testbench
