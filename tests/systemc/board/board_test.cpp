// The FPGA top at the pins that `weft board --sim` does not use: AXI4-Lite and the streams.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <random>

#include "weft/board/explain.h"
#include "weft/board/replay.h"
#include "weft/firmware/self_test.h"
#include "weft/regs/board.h"
#include "weft/regs/tester.h"
#include "weft/sim_board/circuit.h"
#include "weft/system/error.h"

namespace weft {
namespace {

using firmware::Page;
using firmware::Status;
using firmware::Tester;
using testing::HasSubstr;
using testing::ThrowsMessage;
using wire::Packet;
using wire::PacketType;

constexpr unsigned kPorts = 4;
constexpr unsigned kSubordinateError = 2;
constexpr unsigned kDecodeError = 3;

/// A manager that is slow to take each answer.
class AxiBus final : public firmware::RegisterBus {
 public:
  explicit AxiBus(sim::BoardCircuit& circuit) : circuit_(circuit) {}

  Status read(std::uint32_t address, std::uint32_t& value) override {
    set("axil_araddr_i", address);
    send({"axil_arvalid_i"}, "axil_arready_o");
    const Status status = receive("axil_rvalid_o", "axil_rresp_o", "axil_rready_i");
    value = tamper(address, data_);
    return status;
  }
  Status write(std::uint32_t address, std::uint32_t value) override {
    set("axil_awaddr_i", address);
    set("axil_wdata_i", value);
    set("axil_wstrb_i", strobe);
    send({"axil_awvalid_i", "axil_wvalid_i"}, "axil_awready_o");
    return receive("axil_bvalid_o", "axil_bresp_o", "axil_bready_i");
  }

  unsigned strobe = 0xf;
  unsigned response = 0;
  std::function<std::uint32_t(std::uint32_t, std::uint32_t)> tamper = [](auto, auto value) {
    return value;
  };

 private:
  void set(const char* name, std::uint32_t value) {
    std::memcpy(circuit_.pin(name).data(), &value, circuit_.pin(name).size());
  }
  std::uint32_t get(const char* name) {
    std::uint32_t value = 0;
    std::memcpy(&value, circuit_.pin(name).data(), circuit_.pin(name).size());
    return value;
  }
  void wait_for(const char* name) {
    for (int cycles = 0; get(name) == 0; ++cycles) {
      if (cycles == 32) throw RunError(std::string(name) + " never rose");
      circuit_.cycle();
    }
  }
  void send(std::initializer_list<const char*> valids, const char* ready) {
    for (const char* valid : valids) set(valid, 1);
    wait_for(ready);
    circuit_.cycle();
    for (const char* valid : valids) set(valid, 0);
  }
  Status receive(const char* valid, const char* answer, const char* ready) {
    wait_for(valid);
    circuit_.cycle();
    EXPECT_EQ(get(valid), 1);
    response = get(answer);
    data_ = get("axil_rdata_o");
    set(ready, 1);
    circuit_.cycle();
    set(ready, 0);
    return response == 0 ? Status::kOk : Status::kBusError;
  }

  sim::BoardCircuit& circuit_;
  std::uint32_t data_ = 0;
};

System one_port_a_gpu() {
  System system;
  system.local.bytes_per_second = system.clock_hz * wire::kLineBytes;
  return system;
}

Packet patterned(PacketType type, unsigned source, unsigned destination, unsigned tag) {
  return Tester::pattern(wire::make_request(type, source, destination, tag, 0).words[0]);
}

std::vector<std::uint32_t> words_of(const Packet& packet) {
  return {packet.words.begin(), packet.words.begin() + packet.size_words()};
}

class FpgaTop : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(board.identify(), Status::kOk); }

  /// Offers each port's next packet, and takes what comes from the ports in `ready`.
  void stream(unsigned ready) {
    constexpr std::size_t kBytes = sizeof(Packet::words);
    unsigned valid = 0;
    for (unsigned port = 0; port < kPorts; ++port) {
      if (waiting[port].empty()) continue;
      valid |= 1U << port;
      std::memcpy(&circuit.pin("s_axis_tdata_i")[port * kBytes], &waiting[port].front(), kBytes);
    }
    circuit.pin("s_axis_tvalid_i")[0] = valid;
    circuit.pin("m_axis_tready_i")[0] = ready;
    circuit.settle();
    for (unsigned port = 0; port < kPorts; ++port) {
      if ((valid & circuit.pin("s_axis_tready_o")[0] & 1U << port) != 0) waiting[port].pop_front();
      if ((ready & circuit.pin("m_axis_tvalid_o")[0] & 1U << port) == 0) continue;
      std::memcpy(arrived[port].emplace_back().words.data(),
                  &circuit.pin("m_axis_tdata_o")[port * kBytes], kBytes);
    }
    circuit.cycle();
  }

  sim::BoardCircuit circuit{{.system = one_port_a_gpu(), .commit = 0x1234abcd}};
  AxiBus bus{circuit};
  firmware::ErrorLog log;
  firmware::Board board{bus, log};
  std::array<std::deque<Packet>, kPorts> waiting;
  std::array<std::vector<Packet>, kPorts> arrived;
};

TEST_F(FpgaTop, AnswersWhatItCannotDoWithAnError) {
  std::uint32_t value = 0;
  ASSERT_EQ(bus.read(regs::board::commit::kAddress, value), Status::kOk);
  EXPECT_EQ(value, 0x1234abcd);
  for (const auto [address, response] : {std::array{0x7fcU, kSubordinateError},
                                         {0x1002, kSubordinateError},
                                         {0x4802, kSubordinateError},
                                         {0x3000, kDecodeError},
                                         {0xffffc, kDecodeError}}) {
    EXPECT_EQ(bus.read(address, value), Status::kBusError);
    EXPECT_EQ(bus.response, response) << address;
  }
  EXPECT_EQ(bus.write(regs::board::commit::kAddress, 1), Status::kBusError);
  bus.strobe = 0x7;
  EXPECT_EQ(bus.write(regs::board::scratch::kAddress, 1), Status::kBusError);
  EXPECT_EQ(bus.response, kSubordinateError);
  bus.strobe = 0xf;
  ASSERT_EQ(bus.write(regs::board::control::kAddress, 0b10), Status::kOk);
  EXPECT_EQ(bus.read(Page::of_switch(1), value), Status::kBusError);
  EXPECT_EQ(bus.read(Page::of_switch(0), value), Status::kOk);

  ASSERT_EQ(bus.read(regs::board::scratch::kAddress, value), Status::kOk);
  EXPECT_EQ(value, 0);
  ASSERT_EQ(bus.read(regs::board::bus_errors::kAddress, value), Status::kOk);
  EXPECT_EQ(value, 8);
}

TEST_F(FpgaTop, StreamsCarryEveryPacketInOrderUnderBackPressure) {
  ASSERT_EQ(board.boot(firmware::Policy::with(0xf)), Status::kOk);
  using Flows = std::map<std::array<unsigned, 3>, std::vector<std::vector<std::uint32_t>>>;
  const auto add = [](Flows& flows, unsigned port, const Packet& packet) {
    flows[{port, packet.source(), static_cast<unsigned>(packet.type())}].push_back(
        words_of(packet));
  };
  std::mt19937 random(1);
  Flows sent;
  for (unsigned tag = 0; tag < 3000; ++tag) {
    Packet packet = patterned(static_cast<PacketType>(1 + (random() % wire::kNumTypes)),
                              random() % kPorts, random() % kPorts, tag);
    for (std::uint32_t& word : std::span(packet.words).subspan(1)) word = random();
    waiting[packet.source()].push_back(packet);
    add(sent, packet.destination(), packet);
  }
  for (int cycle = 0; cycle < 8000; ++cycle) stream(cycle < 1000 ? 0 : random() % 16);
  Flows received;
  for (unsigned port = 0; port < kPorts; ++port) {
    for (const Packet& packet : arrived[port]) add(received, port, packet);
  }
  EXPECT_TRUE(received == sent);
}

TEST_F(FpgaTop, APausedChannelHoldsUpNoOther) {
  ASSERT_EQ(board.boot({}), Status::kOk);
  circuit.pin("m_pause_i")[0] = 1U << 4U;  // Requests, at port 1.
  for (unsigned tag = 0; tag < 68; ++tag)
    waiting[0].push_back(patterned(PacketType::kReadRequest, 0, 1, tag));
  waiting[0].push_back(patterned(PacketType::kWriteResponse, 0, 1, 0));
  for (int cycle = 0; cycle < 200; ++cycle) stream(0xf);
  ASSERT_EQ(arrived[1].size(), 5);
  EXPECT_EQ(arrived[1].back().type(), PacketType::kWriteResponse);
  EXPECT_EQ(circuit.pin("s_room_o")[0] & 0xfU, 0b1110);

  circuit.pin("m_pause_i")[0] = 0;
  for (int cycle = 0; cycle < 200; ++cycle) stream(0xf);
  EXPECT_EQ(arrived[1].size(), 69);
}

TEST_F(FpgaTop, APortInLoopbackReturnsItsStream) {
  ASSERT_EQ(board.tester(2).set_mode(Tester::Mode::kLoop), Status::kOk);
  const Packet packet = patterned(PacketType::kWriteRequest, 2, 0, 7);
  waiting[2].push_back(packet);
  for (const unsigned ready : {0U, 0U, 0xfU, 0xfU}) stream(ready);
  ASSERT_EQ(arrived[2].size(), 1);
  EXPECT_EQ(arrived[2][0].words, packet.words);
}

TEST_F(FpgaTop, TheSelfTestNamesABitThatIsStuckInAPacket) {
  // Bit 7 of each ring's sixth word, which the planted packet passes through.
  bus.tamper = [](std::uint32_t address, std::uint32_t value) {
    return address == Page::of_port(0) + 0x814 ? value ^ 0x80U : value;
  };
  Status status = Status::kOk;
  for (const auto& step : std::span(firmware::kSelfTest).first(5)) status = step.run(board);
  ASSERT_EQ(status, Status::kWrongPacket);
  EXPECT_THAT(testbench::board::explain(log.first()[0]),
              testing::ContainsRegex("^port 0: .* in word 5, bit 7 reads"));
}

TEST_F(FpgaTop, AReplayNamesWhatDiffers) {
  const Packet packet = patterned(PacketType::kReadResponse, 0, 3, 9);
  const auto replay = [&](bool is_sent, std::optional<Packet> expected) {
    testbench::board::Traffic traffic(kPorts);
    if (is_sent) traffic.entered(0, words_of(packet));
    if (expected) traffic.left(3, words_of(*expected));
    ASSERT_EQ(board.boot({}), Status::kOk);
    testbench::board::replay(board, {}, traffic, [](std::uint64_t) {});
  };
  Packet changed = packet;
  changed.words[16] ^= 1U;
  EXPECT_NO_THROW(replay(true, packet));
  EXPECT_THAT([&] { replay(true, changed); }, ThrowsMessage<RunError>(HasSubstr("in word 16")));
  EXPECT_THAT([&] { replay(true, {}); }, ThrowsMessage<RunError>(HasSubstr("but not of rtl")));
  EXPECT_THAT([&] { replay(false, packet); },
              ThrowsMessage<RunError>(HasSubstr(
                  "port 3: the read_response from GPU 0 to GPU 3 with tag 9 never came out")));
}

TEST_F(FpgaTop, AResetSwitchGetsItsChangedRoutesAndPolicyBack) {
  ASSERT_EQ(board.boot({}), Status::kOk);
  ASSERT_EQ(board.supervisor(0).set_route(0, 1), Status::kOk);
  ASSERT_EQ(board.supervisor(0).set_policy({.trim = true}), Status::kOk);
  ASSERT_EQ(board.reset(0b01), Status::kOk);
  ASSERT_EQ(board.wait_for_trunk(), Status::kOk);
  ASSERT_FALSE(log.first().empty());
  EXPECT_EQ(log.first()[0].status, Status::kSwitchWasReset);

  Packet packet = patterned(PacketType::kReadResponse, 0, 2, 1);
  packet.set_trim(true);
  waiting[0].push_back(packet);
  waiting[3].push_back(patterned(PacketType::kSignal, 3, 0, 2));
  for (int cycle = 0; cycle < 200; ++cycle) stream(0xf);
  ASSERT_EQ(arrived[2].size(), 1);
  EXPECT_EQ(arrived[2][0].type(), PacketType::kTrimmedResponse);
  EXPECT_EQ(arrived[1].size(), 1);
}

}  // namespace
}  // namespace weft
