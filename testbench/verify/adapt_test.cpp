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
    constexpr unsigned kToThreshold = 32;
    expect(region_, Line::kOrdinary, kFew, 0);
    refetch(kToThreshold - 1);
    expect(region_, Line::kOrdinary, 2, 0);  // Each lowers the score by half a refetch.
    refetch(2);
    expect(region_, Line::kOrdinary, kFew, kFew);
    expect((region_ + 1 + bench_.dice.below(kRegions - 1)) % kRegions, Line::kOrdinary, kFew, 0);
    expect(region_, Line::kProbe, 1, 0);
    expect(region_, Line::kOrdinary, kFew, 0);

    // From the highest score, down to the threshold and one more.
    constexpr unsigned kHighest = 4095;
    refetch((kHighest / 2) + kFew);
    const unsigned highest = kHighest - ((kHighest - (2 * kToThreshold - 1 - kFew)) % 2);
    expect(region_, Line::kProbe, highest - (2 * kToThreshold), 0);
    expect(region_, Line::kOrdinary, kFew, kFew);
    expect(region_, Line::kProbe, 1, 0);
    expect(region_, Line::kOrdinary, kFew, 0);
  }

 private:
  enum class Line : std::uint8_t { kOrdinary, kProbe };
  static constexpr unsigned kRegions = 16;

  std::uint64_t address_in(unsigned region, Line line) {
    for (;;) {
      const std::uint64_t address = bench_.dice.bits() >> 16U;
      const auto bits = [&](unsigned lsb, unsigned count) {
        return (address >> lsb) % (1U << count);
      };
      const bool is_probe = (bits(6, 5) ^ bits(11, 5)) == bits(16, 5);
      if ((bits(20, 4) ^ bits(24, 4)) == region && is_probe == (line == Line::kProbe)) {
        return address;
      }
    }
  }

  /// Sends reads from GPU 0 through one lane, and returns how many lost their flag.
  std::uint64_t send(unsigned region, Line line, bool refetches, unsigned reads) {
    Phase phase{.mixes = std::vector<Mix>(bench_.gpus())};
    phase.mixes[0] = {.types = {PacketType::kReadRequest},
                      .destinations = {bench_.shape.gpus},
                      .outstanding = Mix::kMostOutstanding,
                      .trim_in_four = 4,
                      .refetch_in_four = refetches ? 4U : 0U,
                      .tag_mask = Mix::kOneLane,
                      .address = address_in(region, line)};
    bench_.stimulus.start([&] { return phase; }, {.requests = reads});
    bench_.run();
    const std::uint64_t before = untrimmed_;
    bench_.firmware(0, [this](const Registers& registers) {
      untrimmed_ = registers.counter(bench_.shape.ports_per_switch(), Counter::kUntrimmed);
    });
    bench_.run();
    return untrimmed_ - before;
  }

  void refetch(unsigned reads) { send(region_, Line::kOrdinary, /*refetches=*/true, reads); }

  void expect(unsigned region, Line line, unsigned reads, unsigned cleared) {
    const std::uint64_t seen = send(region, line, /*refetches=*/false, reads);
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
