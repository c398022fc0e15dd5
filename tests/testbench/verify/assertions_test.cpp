// Breaks the rules at the pins of one Verilated switch, and requires that its assertions say so.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>

#include "rtl/axi_lite_bus.h"
#include "rtl/shape_cache.h"
#include "rtl/verilated_switch.h"
#include "slot.h"

namespace weft::testbench::verify {
namespace {

using sim::VerilatedSwitch;
using testing::EndsWith;

std::unique_ptr<VerilatedSwitch> make_switch(std::uint64_t seed) {
  sim::Instruments instruments;
  instruments.assertions = true;
  void* const module = dlopen(sim::verilate(sim::Shape(System{}), instruments).c_str(), RTLD_NOW);
  if (module == nullptr) throw std::runtime_error("the Verilated switch does not load");
  auto* const create =
      reinterpret_cast<VerilatedSwitch::Create*>(dlsym(module, VerilatedSwitch::kCreate));
  return std::unique_ptr<VerilatedSwitch>(create(seed));
}

/// A switch just out of reset, with quiet inputs.
class Assertions : public testing::Test {
 protected:
  static constexpr unsigned kPorts = 4;

  Assertions() {
    std::memset(pins.port_rx_valid, 0, kPorts);
    std::memset(pins.port_tx_credit, 0, kPorts);
    *pins.lane_rx_valid = 0;
    *pins.lane_tx_ready = 1;
    *pins.rst_n = 0;
    run(3);
    *pins.rst_n = 1;
    run(20);
    EXPECT_EQ(failure, "");
  }

  void run(unsigned cycles) {
    for (; cycles != 0; --cycles) {
      const char* const text = chip->clock(VerilatedSwitch::kNoWaves);
      if (text != nullptr && failure.empty()) failure = text;
    }
  }

  /// Plays the far side of the lane for a while.
  void say(unsigned message, unsigned value, const std::array<std::uint32_t, 4>& flit = {}) {
    const Sideband sideband{(flit[0] != 0 ? 1U : 0U) | (message << 8U) | (value << 11U)};
    std::memcpy(pins.lane_rx_flit, flit.data(), sizeof(flit));
    *pins.lane_rx_sideband = sideband.bits | (crc_of(flit, sideband) << Sideband::kCrcShift);
    *pins.lane_rx_valid = 1;
    run(40);
  }

  void start_lane() {
    ASSERT_EQ(bus.write(regs::trunk::kAddress,
                        regs::trunk::kTimeoutCycles.make(16) | regs::trunk::kEnable.make(1)),
              firmware::Status::kOk);
    say(Sideband::kReady, 0);
    say(/*message=*/0, 0);
    ASSERT_EQ(failure, "");
  }

  std::unique_ptr<VerilatedSwitch> chip = make_switch(1);
  VerilatedSwitch::Pins pins = chip->pins();
  std::function<void()> next_cycle = [this] { run(1); };
  sim::AxiLiteBus bus{pins, next_cycle};
  std::string failure;
};

TEST_F(Assertions, FireOnACreditTooMany) {
  pins.port_tx_credit[2] = 1;
  run(3);
  EXPECT_EQ(failure, "RTL assertion g_port[2].port.credits.g_channel[0].no_surplus failed");
}

TEST_F(Assertions, FireOnAPacketWithoutACredit) {
  ASSERT_EQ(bus.write(regs::route::kAddress, regs::route::kEnable.make(1)), firmware::Status::kOk);
  const Packet packet = wire::make_request(PacketType::kReadRequest, 0, 0, 0, 0);
  std::memcpy(pins.port_rx_packet, packet.words.data(), sizeof(packet.words));
  pins.port_rx_valid[0] = 1;
  run(2 * System{}.buffers.packets);  // The output's credits, then the input's slots.
  EXPECT_EQ(failure, "");
  run(4);
  EXPECT_THAT(failure, EndsWith("port.buffer.no_overflow failed"));
}

TEST_F(Assertions, FireOnAnAcknowledgementOfNothing) {
  start_lane();
  say(/*message=*/0, /*value=*/5);
  EXPECT_THAT(failure, EndsWith("ack_is_in_window failed"));
}

TEST_F(Assertions, FireOnAFlitOfNoType) {
  start_lane();
  say(/*message=*/0, 0, {code_of(PacketType::kDowngrade)});
  EXPECT_THAT(failure, EndsWith("first_flit_has_a_type failed"));
}

TEST(InitialState, IsRandomBySeed) {
  const auto before_reset = [](std::uint64_t seed) {
    const auto chip = make_switch(seed);
    std::uint64_t bits = 0;
    std::memcpy(&bits, chip->pins().port_tx_packet, sizeof(bits));
    return bits;
  };
  const std::set<std::uint64_t> states{before_reset(1), before_reset(2), before_reset(3)};
  EXPECT_EQ(states.size(), 3);
  EXPECT_TRUE(states.contains(before_reset(2)));
}

}  // namespace
}  // namespace weft::testbench::verify
