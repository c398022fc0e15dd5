// "Adaptive trimming" of docs/wire-format.md, as the counters show it.
#include "tests.h"

namespace weft::testbench::verify {
namespace {

class AdaptTest {
 public:
  explicit AdaptTest(Bench& bench)
      : bench_(bench),
        adapts_(bench.job.craft.adapt && bench.job.craft.trim),
        region_(bench.dice.below(kRegions)) {}

  void run() {
    constexpr unsigned kFew = 10;
    constexpr unsigned kThreshold = 64;
    constexpr unsigned kSparedForAPoint = 32;
    expect(region_, Read::kFirst, kFew, 0);
    expect(region_, Read::kRefetch, (kThreshold / 2) - 1, (kThreshold / 2) - 1);
    expect(region_, Read::kFirst, 2, 0);  // Each lowers the score by half a refetch.
    expect(region_, Read::kRefetch, 2, 2);
    expect((region_ + 1 + bench_.dice.below(kRegions - 1)) % kRegions, Read::kFirst, kFew, 0);
    expect(region_, Read::kFirst, kSparedForAPoint, kSparedForAPoint);
    expect(region_, Read::kFirst, 1, 0);

    // A score that ran over would start again from zero.
    constexpr unsigned kToOverflow = (4096 - (kThreshold - 2)) / 2;
    expect(region_, Read::kRefetch, kToOverflow, kToOverflow);
    expect(region_, Read::kFirst, kFew, kFew);
  }

 private:
  enum class Read : std::uint8_t { kFirst, kRefetch };
  static constexpr unsigned kRegions = 16;

  std::uint64_t address_in(unsigned region) {
    const std::uint64_t address = bench_.dice.bits() >> 16U;
    return address ^ ((((address >> 20U) ^ (address >> 24U) ^ region) % kRegions) << 20U);
  }

  /// Sends reads from GPU 0 through one lane, and returns how many lost their flag.
  std::uint64_t send(unsigned region, Read read, unsigned reads) {
    Phase phase{.mixes = std::vector<Mix>(bench_.gpus())};
    phase.mixes[0] = {.types = {PacketType::kReadRequest},
                      .destinations = {bench_.shape.gpus},
                      .outstanding = Mix::kMostOutstanding,
                      .trim_in_four = 4,
                      .refetch_in_four = read == Read::kRefetch ? 4U : 0U,
                      .tag_mask = Mix::kOneLane,
                      .address = address_in(region)};
    bench_.stimulus.start([&] { return phase; }, {.requests = reads});
    bench_.run();
    const std::uint64_t before = untrimmed_;
    bench_.firmware(0, [this](const Registers& registers) {
      untrimmed_ = registers.counter(bench_.shape.ports_per_switch(), Counter::kUntrimmed);
    });
    bench_.run();
    return untrimmed_ - before;
  }

  void expect(unsigned region, Read read, unsigned reads, unsigned cleared) {
    const std::uint64_t seen = send(region, read, reads);
    if (seen == (adapts_ ? cleared : 0)) return;
    fail(bench_.now(), "wrong adaptive trimming", "{} of {} reads lose their flag, not {}", seen,
         reads, adapts_ ? cleared : 0);
  }

  Bench& bench_;
  bool adapts_;
  unsigned region_;
  std::uint64_t untrimmed_ = 0;
};

}  // namespace

void adapt_test(Bench& bench) { AdaptTest(bench).run(); }

}  // namespace weft::testbench::verify
