#include "weft/firmware/switch_driver.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

namespace weft::firmware {
namespace {

using testing::IsEmpty;

/// Three clusters of two GPUs with two ports, two lanes a trunk, and no trimming.
class RecordingBus final : public RegisterBus {
 public:
  Status read(std::uint32_t address, std::uint32_t& value) override {
    value = contents[address];
    return answer();
  }
  Status write(std::uint32_t address, std::uint32_t value) override {
    const Status status = answer();
    if (status == Status::kOk) writes[address] = value;
    return status;
  }

  std::map<std::uint32_t, std::uint32_t> contents{
      {0x00, 0x57454654}, {0x04, 0x0001'0000}, {0x0c, 0x0b40'2223}};
  std::map<std::uint32_t, std::uint32_t> writes;
  int accesses_until_failure = -1;

 private:
  Status answer() { return accesses_until_failure-- == 0 ? Status::kBusError : Status::kOk; }
};

class Firmware : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(driver.identify(), Status::kOk); }

  RecordingBus bus;
  SwitchDriver driver{bus};
};

TEST_F(Firmware, ReadsTheShape) {
  EXPECT_THAT(driver.identity(), testing::FieldsAre(3, 2, 2, 2, 16, 0b1011));
}

TEST_F(Firmware, RefusesABusThatReadsAllOnes) {
  bus.contents[0x00] = 0xffff'ffff;
  EXPECT_EQ(driver.identify(), Status::kAllOnes);
  EXPECT_EQ(driver.set_routes(0), Status::kNotIdentified);
  EXPECT_EQ(driver.set_policy({}), Status::kNotIdentified);
  EXPECT_EQ(driver.start_trunks(100), Status::kNotIdentified);
  EXPECT_THAT(bus.writes, IsEmpty());
}

TEST_F(Firmware, TakesANewerMinorVersionButNoOtherMajor) {
  bus.contents[0x04] = 0x0001'0007;
  EXPECT_EQ(driver.identify(), Status::kOk);
  bus.contents[0x04] = 0x0002'0000;
  EXPECT_EQ(driver.identify(), Status::kWrongVersion);
}

TEST_F(Firmware, RoutesLocalGpusToTheirLinksAndTheRestToTrunks) {
  ASSERT_EQ(driver.set_routes(1), Status::kOk);
  const std::array<std::uint32_t, 7> expected{0x12, 0x12, 0x10, 0x11, 0x13, 0x13, 0x00};
  for (std::uint32_t gpu = 0; gpu < expected.size(); ++gpu) {
    EXPECT_EQ(bus.writes.at(0x80 + (4 * gpu)), expected[gpu]) << "GPU " << gpu;
  }
  EXPECT_EQ(bus.writes.size(), 32);
}

TEST_F(Firmware, RefusesBadArgumentsWithoutTouchingTheSwitch) {
  std::uint64_t count = 0;
  EXPECT_EQ(driver.set_routes(3), Status::kNoSuchCluster);
  EXPECT_EQ(driver.set_policy({.trim = true}), Status::kNoSuchMechanism);
  EXPECT_EQ(driver.set_policy({.pack = true}), Status::kNoSuchMechanism);
  EXPECT_EQ(driver.set_policy({.sync_types = 1U << 1U}), Status::kTypeCannotBeUrgent);
  EXPECT_EQ(driver.set_policy({.window_cycles = 1024}), Status::kWindowTooLong);
  EXPECT_EQ(driver.set_policy({.urgent_types = 1U << 8U}), Status::kTypeCannotBeUrgent);
  EXPECT_EQ(driver.start_trunks(0), Status::kBadTimeout);
  EXPECT_EQ(driver.start_trunks(65536), Status::kBadTimeout);
  EXPECT_EQ(driver.read_counter(9, regs::Counter::kPackets, count), Status::kNoSuchPort);
  EXPECT_THAT(bus.writes, IsEmpty());
}

TEST_F(Firmware, StopsAtTheFirstBusError) {
  bus.accesses_until_failure = 2;
  EXPECT_EQ(driver.set_routes(0), Status::kBusError);
  EXPECT_EQ(bus.writes.size(), 2);
}

TEST_F(Firmware, WaitsForEveryLaneOfEveryTrunk) {
  bus.contents[0x30] = 0b11;
  bus.contents[0x34] = 0b01;
  EXPECT_EQ(driver.wait_for_trunks(5), Status::kTrunkDown);
  bus.contents[0x34] = 0b11;
  EXPECT_EQ(driver.wait_for_trunks(1), Status::kOk);
}

TEST_F(Firmware, JoinsBothHalvesOfACounter) {
  bus.contents[0x44] = 0x89ab'cdef;
  bus.contents[0x48] = 0x4567;
  std::uint64_t count = 0;
  ASSERT_EQ(driver.read_counter(5, regs::Counter::kPooled, count), Status::kOk);
  EXPECT_EQ(count, 0x4567'89ab'cdef);
  EXPECT_EQ(bus.writes.at(0x40), 0x0507);
}

}  // namespace
}  // namespace weft::firmware
