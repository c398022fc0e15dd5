#include <gmock/gmock.h>

#include <deque>
#include <functional>

#include "driver.h"
#include "replay.h"
#include "weft/input/trace.h"
#include "weft/system/error.h"

namespace weft::testbench {
namespace {

using testing::HasSubstr;
using wire::Packet;
using wire::PacketType;

constexpr sim::Cycle kLatency = 10;

/// Sees each packet as it is sent, may change it, and returns how many copies arrive.
using Tap = std::function<int(Packet&)>;

/// A fabric with no switch: every packet takes kLatency cycles.
class Wires final : public sim::Fabric, public sim::Clocked {
 public:
  Wires(sim::Clock& clock, Tap tap) : clock_(clock), tap_(std::move(tap)) { clock.add(*this); }

  void attach(unsigned gpu, sim::Endpoint& endpoint) override { endpoints_.at(gpu) = &endpoint; }
  [[nodiscard]] std::size_t queued_requests(unsigned /*gpu*/) const override { return 0; }
  sim::FabricControl& control() override { throw std::logic_error("wires have no switches"); }
  sim::Metrics metrics() override { return {}; }

  void send(const Packet& packet) override {
    Flight flight{clock_.now() + kLatency, packet.destination(), packet};
    for (int copies = tap_(flight.packet); copies > 0; --copies) flights_.push_back(flight);
    wake_at(flight.arrival);
  }

 private:
  struct Flight {
    sim::Cycle arrival;
    unsigned gpu;
    Packet packet;
  };

  void tick(sim::Cycle now) override {
    for (; !flights_.empty() && flights_.front().arrival <= now; flights_.pop_front()) {
      endpoints_.at(flights_.front().gpu)->deliver(flights_.front().packet);
    }
    if (!flights_.empty()) wake_at(flights_.front().arrival);
  }

  sim::Clock& clock_;
  Tap tap_;
  std::array<sim::Endpoint*, wire::kMaxGpus> endpoints_{};
  std::deque<Flight> flights_;
};

TrafficJob job_of(Pattern pattern, std::uint64_t requests) {
  TrafficJob job;
  job.pattern = pattern;
  job.load.requests = requests;
  return job;
}

TrafficResult play(const TrafficJob& job, Tap tap = [](Packet&) { return 1; }) {
  sim::Clock clock(job.system.period_ps());
  Wires wires(clock, std::move(tap));
  return drive(job, clock, wires);
}

std::vector<Packet> requests_of(const TrafficJob& job) {
  std::vector<Packet> requests;
  const TrafficResult result = play(job, [&](Packet& packet) {
    if (!packet.is_response()) requests.push_back(packet);
    return 1;
  });
  EXPECT_TRUE(result.outcome.verified) << result.outcome.mismatch;
  return requests;
}

TEST(Traffic, TheBaselinesChangePacketsAndNotTheAnswer) {
  TrafficJob job = job_of(Pattern::kReadSectors, 40'000);
  job.load.outstanding = std::uint64_t{2} * wire::kNumTags;
  const std::uint64_t digest = play(job).outcome.digest;
  job.system.gpu.fill = Fill::kSector;
  job.system.coherence.invalidate_percent = 25;
  std::map<PacketType, int> by_type;
  const TrafficResult result = play(job, [&](Packet& packet) {
    if (++by_type[packet.type()] % 4 == 0 && !packet.is_response()) packet.set_trim(false);
    return 1;
  });
  EXPECT_TRUE(result.outcome.verified) << result.outcome.mismatch;
  EXPECT_EQ(result.outcome.digest, digest);
  EXPECT_EQ(by_type[PacketType::kTrimmedResponse], 30'000);
  EXPECT_EQ(by_type[PacketType::kReadResponse], 10'000);
  EXPECT_EQ(by_type[PacketType::kInvalidateResponse], 10'000);
}

TEST(Traffic, UniformSendsEveryRequestTypeEvenlyToTheOtherGpus) {
  std::map<std::pair<unsigned, unsigned>, int> by_route;
  std::map<PacketType, int> by_type;
  for (const Packet& request : requests_of(job_of(Pattern::kUniform, 120'000))) {
    ++by_route[{request.source(), request.destination()}];
    ++by_type[request.type()];
  }
  EXPECT_EQ(by_type.size(), 6U);
  EXPECT_EQ(by_route.size(), 12U);
  for (const auto& [route, count] : by_route) {
    EXPECT_NE(route.first, route.second);
    EXPECT_NEAR(count, 10'000, 400);
  }
}

TEST(Traffic, ReadPatternsSendOnlyReadsAndOnlyAcrossTrunks) {
  for (const Pattern pattern : {Pattern::kReadLines, Pattern::kReadSectors, Pattern::kReadOneWay}) {
    TrafficJob job = job_of(pattern, 1001);
    job.system.clusters = 3;
    job.system.gpus_per_cluster = 3;
    job.load.outstanding = 2;
    const std::vector<Packet> requests = requests_of(job);
    ASSERT_EQ(requests.size(), 1001U);
    for (const Packet& request : requests) {
      ASSERT_EQ(request.type(), PacketType::kReadRequest);
      ASSERT_NE(request.source() / 3, request.destination() / 3);
      ASSERT_EQ(request.trim(), pattern == Pattern::kReadSectors);
      ASSERT_TRUE(pattern != Pattern::kReadOneWay || request.source() < 3);
    }
  }
}

TEST(Traffic, AClusterKeepsExactlyItsOutstandingRequests) {
  TrafficJob job = job_of(Pattern::kReadLines, 2 * 7 * 10);
  job.system.gpus_per_cluster = 1;
  job.load.outstanding = 7;
  const sim::Cycle round_trip = 2 * kLatency + job.system.gpu.l2.latency_cycles;
  EXPECT_NEAR(play(job).metrics.at("cycles"), 10 * round_trip, 1);
}

TEST(Traffic, AnIntervalSetsTheRate) {
  TrafficJob job = job_of(Pattern::kUniform, 4 * 10'000);
  job.load.interval_cycles = 30;
  EXPECT_NEAR(play(job).metrics.at("cycles"), 300'000, 6000);
}

TEST(Traffic, WalkersTimeTheWholeRoundTripAndLeaveTheDigestAlone) {
  TrafficJob job = job_of(Pattern::kReadLines, 5000);
  const std::uint64_t digest = play(job).outcome.digest;
  job.load.walkers = 3;
  EXPECT_EQ(play(job).outcome.digest, digest);
  for (const unsigned outstanding : {0, 512}) {
    job.load.outstanding = outstanding;
    EXPECT_EQ(play(job).metrics.at("walk_round_trip_cycles.max"),
              2 * kLatency + job.system.gpu.l2.latency_cycles);
  }
  job.seed = 2;
  EXPECT_NE(play(job).outcome.digest, digest);
}

TEST(Traffic, AFlipOfAnyBitAfterTheFirstWordOfAnyTypeIsNoticed) {
  TrafficJob job = job_of(Pattern::kUniform, 200);
  job.system.coherence.invalidate_percent = 50;
  for (unsigned code = 1; code <= wire::kNumTypes; ++code) {
    const auto type = static_cast<PacketType>(code);
    if (type == PacketType::kTrimmedResponse) continue;  // Only a switch makes these.
    for (unsigned bit = 32; bit < 32U * wire::info(type).words; bit += 5) {
      bool flipped = false;
      const TrafficResult result = play(job, [&](Packet& packet) {
        if (packet.type() == type && !std::exchange(flipped, true))
          packet.words.at(bit / 32) ^= 1U << (bit % 32);
        return 1;
      });
      ASSERT_FALSE(result.outcome.verified) << wire::info(type).name << ", bit " << bit;
    }
  }
}

TEST(Replay, ADamagedPayloadIsAWrongResultWhicheverWayItGoes) {
  for (const std::string unit : {"0", "port"}) {
    std::string text = "gpu,op,address,bytes,unit,owner\n";
    for (const char* row :
         {"read,0,64", "write,64,64", "write,128,4", "atomic,192,8", "signal,256,8"}) {
      text.append("0,").append(row).append(",").append(unit).append(",3\n");
    }
    input::ScratchFile file;
    file.append(std::as_bytes(std::span(text)));
    const auto trace = input::read_trace(file.path());
    for (const PacketType type :
         {PacketType::kNone, PacketType::kReadResponse, PacketType::kWriteRequest,
          PacketType::kPartialWrite, PacketType::kAtomicRequest, PacketType::kAtomicResponse,
          PacketType::kSignal}) {
      const ReplayJob job{.trace = *trace};
      sim::Clock clock(job.system.period_ps());
      Wires wires(clock, [&](Packet& packet) {
        if (packet.type() == type) packet.payload()[1] ^= std::byte{4};
        return 1;
      });
      EXPECT_EQ(replay(job, clock, wires).outcome.verified, type == PacketType::kNone)
          << wire::info(type).name << " from unit " << unit;
    }
  }
}

TEST(Traffic, ATrimmedResponseMustHoldTheSectorAskedFor) {
  for (const unsigned slip : {0, 1}) {
    const TrafficResult result = play(job_of(Pattern::kReadSectors, 100), [&](Packet& packet) {
      if (!packet.is_response()) return 1;
      const Packet whole = packet;
      packet.set_type(PacketType::kTrimmedResponse);
      std::ranges::copy(whole.payload().subspan((whole.sector() ^ slip) * 16, 16),
                        packet.payload().begin());
      return 1;
    });
    EXPECT_EQ(result.outcome.verified, slip == 0);
  }
}

TEST(Traffic, ARepeatedPacketFailsAndALostOneIsReported) {
  int seen = 0;
  const TrafficJob job = job_of(Pattern::kReadLines, 5000);
  for (const bool response : {false, true}) {
    seen = 0;
    const Tap repeat = [&](Packet& packet) {
      return packet.is_response() == response && ++seen == 1 ? 2 : 1;
    };
    EXPECT_THAT(play(job, repeat).outcome.mismatch, HasSubstr(response ? "not using" : "repeated"));
  }
  seen = 0;
  EXPECT_THAT([&] { play(job, [&](Packet&) { return ++seen == 1 ? 0 : 1; }); },
              testing::ThrowsMessage<RunError>(
                  HasSubstr("GPU 0 waits for 1 answers, the oldest to a read_request")));
}

}  // namespace
}  // namespace weft::testbench
