#include "weft/sim/fabric.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include "weft/system/error.h"

namespace weft::sim {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using wire::Packet;
using wire::PacketType;

constexpr Craft kStitch{.stitch = true};
constexpr Craft kPool{.stitch = true, .pool = true};

Packet packet(PacketType type, unsigned source, unsigned destination, unsigned tag) {
  Packet made = wire::make_request(type, source, destination, tag, 0x1000 + (64 * tag));
  for (std::size_t n = 0; n < made.payload().size(); ++n) made.payload()[n] = std::byte(n + tag);
  return made;
}

/// Sends packets at given cycles, answers none, and records what arrives. Tags must differ.
class Script final : public Endpoint, public Clocked {
 public:
  struct Arrival {
    Packet packet;
    Cycle latency;
  };

  Script(SwitchKind kind, Craft craft, const System& system = {}) : clock_(system.period_ps()) {
    clock_.add(*this);
    fabric_ = make_fabric(clock_, kind, system, craft, /*seed=*/1);
    for (unsigned gpu = 0; gpu < system.gpus(); ++gpu) fabric_->attach(gpu, *this);
  }

  void send_at(Cycle cycle, const Packet& sent) {
    pending_.emplace(cycle, sent);
    sent_at_[sent.tag()] = cycle;
    wake_at(cycle);
  }

  Metrics run() {
    EXPECT_EQ(clock_.run(), Clock::Outcome::kAllAsleep);
    EXPECT_EQ(arrivals.size(), sent_at_.size());
    return fabric_->metrics();
  }

  std::map<unsigned, Arrival> arrivals;  ///< By tag.

 private:
  void tick(Cycle now) override {
    for (; !pending_.empty() && pending_.begin()->first <= now; pending_.erase(pending_.begin())) {
      fabric_->send(pending_.begin()->second);
    }
    if (!pending_.empty()) wake_at(pending_.begin()->first);
  }

  void deliver(const Packet& arrived) override {
    arrivals.emplace(arrived.tag(), Arrival{arrived, clock_.now() - sent_at_.at(arrived.tag())});
  }

  Clock clock_;
  std::unique_ptr<Fabric> fabric_;
  std::multimap<Cycle, Packet> pending_;
  std::map<unsigned, Cycle> sent_at_;
};

class Switch : public testing::TestWithParam<SwitchKind> {};
INSTANTIATE_TEST_SUITE_P(Rtl, Switch, testing::Values(SwitchKind::kRtl));
INSTANTIATE_TEST_SUITE_P(Systemc, Switch, testing::Values(SwitchKind::kSystemc));

TEST_P(Switch, TakesTheDocumentedTime) {
  Script script(GetParam(), {});
  script.send_at(0, packet(PacketType::kReadRequest, 0, 1, 1));
  script.send_at(0, packet(PacketType::kReadRequest, 1, 2, 2));
  script.send_at(500, packet(PacketType::kReadResponse, 3, 0, 3));
  script.run();
  EXPECT_EQ(script.arrivals[1].latency, 27);
  EXPECT_EQ(script.arrivals[2].latency, 59);
  EXPECT_EQ(script.arrivals[3].latency, 62);
}

TEST_P(Switch, TrimsOnlyFlaggedResponsesThatCrossATrunk) {
  Script script(GetParam(), {.trim = true});
  std::vector<Packet> sent;
  for (unsigned tag = 0; tag < 6; ++tag) {
    Packet& response =
        sent.emplace_back(packet(PacketType::kReadResponse, 0, tag == 4 ? 1 : 2, tag));
    response.set_trim(tag != 5);
    response.set_sector(tag % 4);
    script.send_at(0, response);
  }
  EXPECT_EQ(script.run().at("trunk.trimmed"), 4);
  for (unsigned tag = 0; tag < 6; ++tag) {
    const auto line = sent[tag].payload();
    const Packet& arrived = script.arrivals[tag].packet;
    EXPECT_EQ(arrived.type(), tag < 4 ? PacketType::kTrimmedResponse : PacketType::kReadResponse);
    EXPECT_TRUE(std::ranges::equal(arrived.payload(), tag < 4 ? line.subspan(16 * tag, 16) : line));
  }
}

TEST_P(Switch, StitchesAWholePacketOrAPiece) {
  for (const PacketType rider : {PacketType::kReadRequest, PacketType::kReadResponse}) {
    const bool piece = rider == PacketType::kReadResponse;
    Script script(GetParam(), kPool);
    const std::array sent{packet(PacketType::kReadResponse, 0, 2, 0), packet(rider, 1, 3, 1)};
    script.send_at(0, sent[0]);
    script.send_at(10, sent[1]);
    const Metrics metrics = script.run();
    EXPECT_EQ(metrics.at("trunk.flits"), piece ? 9 : 5);
    EXPECT_EQ(metrics.at("trunk.stitched"), 1);
    EXPECT_EQ(metrics.at("trunk.pieces"), piece ? 1 : 0);
    EXPECT_EQ(metrics.at("trunk.useful_bytes"), piece ? 136 : 80);
    for (const Packet& one : sent) {
      EXPECT_TRUE(std::ranges::equal(
          std::span(script.arrivals[one.tag()].packet.words).first(one.size_words()),
          std::span(one.words).first(one.size_words())));
    }
  }
}

TEST_P(Switch, HoldsALonePacketForExactlyTheWindowAndAWalkNotAtAll) {
  for (const unsigned window : {0U, 1U, 32U, 1023U}) {
    for (const bool sequence : {false, true}) {
      System system;
      system.pool.window_cycles = window;
      Script script(GetParam(), {.stitch = true, .pool = true, .sequence = sequence}, system);
      script.send_at(0, packet(PacketType::kReadRequest, 0, 2, 0));
      script.send_at(2000, packet(PacketType::kWalkRequest, 0, 2, 1));
      script.send_at(4000, packet(PacketType::kWalkResponse, 0, 2, 2));
      EXPECT_EQ(script.run().at("trunk.pooled"), window == 0 ? 0 : 1);
      EXPECT_EQ(script.arrivals[0].latency, 59 + window);
      EXPECT_EQ(script.arrivals[1].latency, 59);
      EXPECT_EQ(script.arrivals[2].latency, 59);
    }
  }
}

/// About one flit in eight slots. Packets are far enough apart not to queue without pooling.
Metrics run_light_load(Script& script) {
  constexpr std::array kTypes{PacketType::kReadRequest, PacketType::kReadResponse,
                              PacketType::kPartialWrite, PacketType::kWriteResponse,
                              PacketType::kWalkRequest};
  std::mt19937 random(7);
  Cycle cycle = 0;
  for (unsigned tag = 0; tag < 4000; ++tag) {
    cycle += 5 + (random() % 24);
    script.send_at(cycle, packet(kTypes[random() % kTypes.size()], tag % 2, 2, tag));
  }
  return script.run();
}

TEST_P(Switch, PoolingStitchesMoreOfALightLoadWithinItsWindow) {
  const auto run = [](Craft craft) {
    Script script(GetParam(), craft);
    const Metrics metrics = run_light_load(script);
    return std::pair(1.0 * metrics.at("trunk.stitched") / metrics.at("trunk.flits"),
                     script.arrivals);
  };
  const auto [share_without, without] = run(kStitch);
  const auto [share_with, with] = run(kPool);
  EXPECT_GT(share_with, share_without + 0.1);

  // What pooling releases may be on the wire first: two responses, joined by a piece.
  constexpr Cycle kLongestTrain = 9;
  for (const auto& [tag, arrival] : with) {
    const bool urgent = arrival.packet.type() == PacketType::kWalkRequest;
    EXPECT_LE(arrival.latency, without.at(tag).latency + (urgent ? 0 : 32) + kLongestTrain);
  }
}

TEST(Shape, ImpossibleOnesAreRefusedWithTheKey) {
  const auto expect_refused = [](const char* key, auto change) {
    System system;
    change(system);
    EXPECT_THAT([&] { check_shape(system); }, ThrowsMessage<InputError>(HasSubstr(key)));
  };
  expect_refused("clusters is 5", [](System& s) { s.clusters = 5; });
  expect_refused("gpus_per_cluster is 9", [](System& s) { s.gpus_per_cluster = 9; });
  expect_refused("flit_bytes is 64", [](System& s) { s.flit_bytes = 64; });
  expect_refused("queue_entries is 64, but must be 65 to 65536",
                 [](System& s) { s.trunk.queue_entries = 64; });
  expect_refused("buffers.packets is 128", [](System& s) { s.buffers.packets = 128; });
  expect_refused("local.bandwidth", [](System& s) { s.local.bytes_per_second *= 3; });
  expect_refused("trunk.bandwidth", [](System& s) { s.trunk.bytes_per_second *= 9; });
  expect_refused("window_cycles is 1024", [](System& s) { s.pool.window_cycles = 1024; });
  expect_refused("\"read_response\"", [](System& s) { s.sequence.urgent = {"read_response"}; });
}

TEST(Histogram, IsExactForSmallValuesAndCloseForLarge) {
  Histogram small;
  Histogram large;
  for (std::uint64_t value = 1; value <= 1000; ++value) {
    small.add(value);
    large.add(value * 1'000'003);
  }
  EXPECT_EQ(small.percentile(50), 500);
  EXPECT_EQ(small.percentile(99), 990);
  EXPECT_NEAR(large.percentile(99), 990'002'970, 990'002'970 / 1024.0);
  EXPECT_EQ(large.max(), 1'000'003'000);
}

TEST(Clock, SkipsIdleCyclesAndResumesAfterALimit) {
  struct Sleeper : Clocked {
    void tick(Cycle now) override {
      ticks.push_back(now);
      if (ticks.size() < 3) wake_at(now + 1'000'000'000);
    }
    std::vector<Cycle> ticks;
  } sleeper;
  Clock clock(1000);
  clock.add(sleeper);
  sleeper.wake_at(5);
  EXPECT_EQ(clock.run(100), Clock::Outcome::kLimit);
  EXPECT_EQ(clock.now(), 100);
  EXPECT_EQ(clock.run(), Clock::Outcome::kAllAsleep);
  EXPECT_THAT(sleeper.ticks, testing::ElementsAre(5, 1'000'000'005, 2'000'000'005));
}

}  // namespace
}  // namespace weft::sim
