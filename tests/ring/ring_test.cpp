// The parts of ring kernels that need no kernel.
#include <gtest/gtest.h>

#include <random>

#include "weft/device/ring/clock.h"
#include "weft/device/ring/health.h"
#include "weft/device/ring/message.h"

namespace weft::ring {
namespace {

constexpr std::uint64_t kMs = 1'000'000;

TEST(RingClock, FollowsCauseWhateverThePhysicalClocksSay) {
  std::mt19937_64 dice(1);
  std::array<Clock, 4> clocks{};
  const std::array<std::uint64_t, 4> skews_ns = {0, 5 * kMs, 700, 40 * kMs};
  for (std::uint64_t now_ns = 0; now_ns < 100 * kMs; now_ns += dice() % 3000) {
    const std::size_t from = dice() % 4;
    const std::size_t to = dice() % 4;
    const std::uint64_t before = clocks[to].last;
    const std::uint64_t sent = clocks[from].tick(now_ns + skews_ns[from]);
    const std::uint64_t got = clocks[to].receive(sent, now_ns + skews_ns[to]);
    ASSERT_GT(got, std::max(sent, before));
    ASSERT_GT(Clock::time_ns(got) + 1024, now_ns + skews_ns[to]);
    ASSERT_LE(Clock::time_ns(got), now_ns + 40 * kMs);
  }
}

TEST(RingClock, NeverRepeatsWhileTimeStandsStillOrGoesBack) {
  Clock clock{};
  const std::uint64_t first = clock.tick(5 * kMs);
  for (unsigned i = 1; i <= 70'000; ++i) ASSERT_EQ(clock.tick(i % 2 * 5 * kMs), first + i);
  EXPECT_EQ(Clock::time_ns(clock.last), Clock::time_ns(first) + 1024);
}

TEST(RingSlot, IsWholeOnlyOnceEveryWordOfItsLapHasLanded) {
  std::mt19937_64 dice(2);
  detail::Slot memory{};
  for (std::uint32_t number = UINT32_MAX - 7; number != 800; number += 4) {
    Message sent{};
    for (std::uint64_t& word : sent.payload.at) word = dice();
    sent.clock = dice();
    sent.tag = static_cast<std::uint32_t>(dice());
    sent.is_published = dice() % 2 == 0;
    const unsigned lap = detail::lap_of(number, 4);
    const detail::Slot sealed = detail::seal(sent, lap);
    std::array<unsigned, 10> order = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    std::ranges::shuffle(order, dice);
    for (const unsigned word : order) {
      ASSERT_FALSE(detail::is_whole(memory, lap));
      memory.at[word] = sealed.at[word];
    }
    ASSERT_TRUE(detail::is_whole(memory, lap));
    const Message got = detail::open(memory, 0, Priority::kNormal);
    ASSERT_TRUE(std::ranges::equal(got.payload.at, sent.payload.at));
    ASSERT_EQ(std::tie(got.clock, got.tag, got.is_published),
              std::tie(sent.clock, sent.tag, sent.is_published));
  }
}

class RingHealth : public testing::Test {
 protected:
  RingHealth() { record.expect(pulse, now_ns); }

  Health after(std::uint64_t ms, unsigned beats = 0, unsigned errors = 0) {
    pulse = {pulse.beats + beats, pulse.errors + errors};
    return record.check(pulse, now_ns += ms * kMs, rules);
  }

  std::uint64_t ms_until_failed() {
    std::uint64_t ms = 1;
    while (after(1) != Health::kFailed) ++ms;
    return ms;
  }

  HealthRules rules;
  HealthRecord record;
  Pulse pulse{UINT32_MAX - 3, UINT32_MAX - 1};
  std::uint64_t now_ns = 0;
};

TEST_F(RingHealth, SilenceDegradesAndThenFails) {
  EXPECT_EQ(after(100), Health::kRecovering);
  for (int i = 0; i < 50; ++i) ASSERT_EQ(after(10, 1), Health::kHealthy);
  EXPECT_EQ(after(400), Health::kHealthy);
  EXPECT_EQ(after(200), Health::kDegraded);
  EXPECT_EQ(after(500), Health::kFailed);
  EXPECT_EQ(after(1, 1), Health::kFailed);
  record.expect(pulse, now_ns);
  EXPECT_EQ(after(1, 1), Health::kHealthy);
}

TEST_F(RingHealth, ALateBeatEndsDegradation) {
  after(1, 1);
  EXPECT_EQ(after(600), Health::kDegraded);
  EXPECT_EQ(after(1, 1), Health::kHealthy);
}

TEST_F(RingHealth, AllowsAnIrregularKernelLonger) {
  for (int i = 0; i < 100; ++i) after(100, 1);
  const std::uint64_t regular_ms = ms_until_failed();
  EXPECT_NEAR(regular_ms, 1200, 5);
  record = {};
  record.expect(pulse, now_ns);
  for (int i = 0; i < 100; ++i) after(i % 2 == 0 ? 10 : 190, 1);
  EXPECT_GT(ms_until_failed(), regular_ms + 500);
}

TEST_F(RingHealth, AllowsEachSuccessorLongerUpToStale) {
  std::vector<std::uint64_t> allowed_ms;
  for (int i = 0; i < 3; ++i) {
    after(1, 1);
    allowed_ms.push_back(ms_until_failed());
    record.expect(pulse, now_ns);
  }
  EXPECT_NEAR(allowed_ms[0], 1000, 2);
  EXPECT_NEAR(allowed_ms[1], 3250, 10);
  EXPECT_EQ(allowed_ms[2], 5001);
}

TEST_F(RingHealth, AnObserverThatWasAwayBlamesNobody) {
  for (int i = 0; i < 20; ++i) after(1, 1);
  EXPECT_EQ(after(60'000, 60'000), Health::kHealthy);
  EXPECT_NEAR(ms_until_failed(), 1002, 3);
}

TEST_F(RingHealth, AKernelThatNeverBeatsFailsWhenStale) { EXPECT_EQ(ms_until_failed(), 5001); }

TEST_F(RingHealth, ErrorsHaveTwoThresholdsAndFade) {
  EXPECT_EQ(after(1, 1, 2), Health::kHealthy);
  EXPECT_EQ(after(1, 1, 1), Health::kDegraded);
  EXPECT_EQ(after(1, 1, 6), Health::kDegraded);
  EXPECT_EQ(after(25'000, 1000), Health::kHealthy);
  EXPECT_EQ(after(4990, 1000, 6), Health::kDegraded);
  EXPECT_EQ(after(20, 1, 5), Health::kFailed) << "a burst counts across the edge of a window";
}

}  // namespace
}  // namespace weft::ring
