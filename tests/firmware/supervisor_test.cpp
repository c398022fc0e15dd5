#include "weft/firmware/supervisor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <vector>

namespace weft::firmware {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr std::uint32_t kLane = 2;
constexpr std::uint32_t kDropSink = 3;

/// Registers that keep what is written: two clusters of two GPUs, with one port each and one lane.
class FakeSwitch final : public RegisterBus {
 public:
  Status read(std::uint32_t address, std::uint32_t& value) override {
    const std::uint64_t count = counters[contents[regs::counter_select::kAddress]];
    value = address == regs::counter_low::kAddress    ? count
            : address == regs::counter_high::kAddress ? count >> 32U
                                                      : contents[address];
    value = (value | stuck_high) & ~stuck_low;
    return Status::kOk;
  }
  Status write(std::uint32_t address, std::uint32_t value) override {
    if (address == regs::scratch::kAddress && (value & shorted) != 0) value |= shorted;
    if (address == regs::trunk::kAddress) enables.push_back(value & 1U);
    contents[address] = value;
    ++writes;
    return Status::kOk;
  }
  std::uint64_t& counter(std::uint32_t output, regs::Counter index) {
    return counters[output << 8U | static_cast<std::uint32_t>(index)];
  }

  std::map<std::uint32_t, std::uint32_t> contents{
      {0x00, 0x57454654}, {0x04, 0x0001'0000}, {0x0c, 0x0f40'1122}, {0x30, 1}};
  std::map<std::uint32_t, std::uint64_t> counters;
  std::vector<unsigned> enables;
  std::uint32_t stuck_high = 0, stuck_low = 0, shorted = 0;
  unsigned writes = 0;
};

class Supervision : public testing::Test {
 protected:
  FakeSwitch bus;
  ErrorLog log;
  Supervisor supervisor{bus, log};
};

TEST_F(Supervision, NamesEachBitThatCanBeStuck) {
  for (unsigned bit = 0; bit < 32; ++bit) {
    for (const bool is_high : {false, true}) {
      bus.stuck_high = is_high ? 1U << bit : 0;
      bus.stuck_low = is_high ? 0 : 1U << bit;
      log.clear();
      ASSERT_EQ(supervisor.boot({}), Status::kStuckBit);
      EXPECT_EQ(log.first()[0].expected ^ log.first()[0].found, 1U << bit);
    }
  }
}

TEST_F(Supervision, FindsAShortBetweenTwoBits) {
  bus.shorted = 1U << 3U | 1U << 19U;
  EXPECT_EQ(supervisor.boot({}), Status::kStuckBit);
}

TEST_F(Supervision, WritesNothingToAStranger) {
  bus.contents[0x00] = 0x1234'5678;
  EXPECT_EQ(supervisor.boot({}), Status::kNotASwitch);
  bus.stuck_high = ~0U;
  EXPECT_EQ(supervisor.boot({}), Status::kAllOnes);
  EXPECT_EQ(bus.writes, 0);
}

TEST_F(Supervision, RefusesABadConfigurationBeforeAnySetting) {
  EXPECT_EQ(supervisor.boot({.cluster = 2}), Status::kNoSuchCluster);
  EXPECT_EQ(supervisor.boot({.policy = {.pack = true}}), Status::kNoSuchMechanism);
  EXPECT_EQ(supervisor.boot({.timeout_cycles = 0}), Status::kBadTimeout);
  EXPECT_EQ(supervisor.set_route(32, 0), Status::kNoSuchRoute);
  EXPECT_EQ(supervisor.set_route(0, 3), Status::kNoSuchRoute);
  EXPECT_EQ(supervisor.poll(), Status::kNotIdentified);
  EXPECT_FALSE(bus.contents.contains(regs::route::kAddress) ||
               bus.contents.contains(regs::craft::kAddress));
}

TEST_F(Supervision, LogsEachPieceOfNewsOnce) {
  ASSERT_EQ(supervisor.boot({.cluster = 1}), Status::kOk);
  bus.counter(kDropSink, regs::Counter::kPackets) = 2;
  bus.contents[regs::first_drop::kAddress] = 0xabc;
  ASSERT_EQ(supervisor.poll(), Status::kOk);
  bus.counter(kLane, regs::Counter::kCrcErrors) = std::uint64_t{1} << 32U | 5;
  ASSERT_EQ(supervisor.poll(), Status::kOk);
  ASSERT_EQ(supervisor.poll(), Status::kOk);
  EXPECT_THAT(std::vector(log.first().begin(), log.first().end()),
              ElementsAre(FieldsAre(Status::kPacketDropped, Fault::Unit::kSwitch, 1, 0xabc, 0, 2),
                          FieldsAre(Status::kCrcErrors, Fault::Unit::kSwitch, 1, 0, 0, 5)));
}

TEST_F(Supervision, RestartsSilentLanesOnlyWhenToldTo) {
  bus.contents[regs::trunk_status::kAddress] = 0;
  for (const unsigned patience : {0, 3}) {
    ASSERT_EQ(supervisor.boot({.restart_after_polls = patience}), Status::kOk);
    for (int poll = 0; poll < 5; ++poll) EXPECT_EQ(supervisor.poll(), Status::kTrunkDown);
  }
  EXPECT_THAT(bus.enables, ElementsAre(1, 1, 0, 1));
}

TEST(ErrorLog, KeepsTheFirstFaultsAndCountsAll) {
  ErrorLog log;
  log.note({});
  for (std::uint32_t n = 0; n < 100; ++n) log.note({.status = Status::kBusError, .where = n});
  EXPECT_EQ(log.count(), 100);
  ASSERT_EQ(log.first().size(), 8);
  EXPECT_EQ(log.first().back().where, 7);
}

}  // namespace
}  // namespace weft::firmware
