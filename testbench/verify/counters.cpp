#include "counters.h"

#include <string>

namespace weft::testbench::verify {
namespace {

struct Names {
  const char* counter;
  const char* metric;  ///< Null if no metric reports it.
  unsigned metric_scale = 1;
};

constexpr std::array<Names, regs::kNumCounters> kNames{{
    {"packets", nullptr},
    {"flit_hops", "flit_hops"},
    {"flits", "trunk.flits"},
    {"lane_packets", "trunk.packets"},
    {"useful_words", "trunk.useful_bytes", 4},
    {"stitched", "trunk.stitched"},
    {"pieces", "trunk.pieces"},
    {"pooled", "trunk.pooled"},
    {"trimmed", "trunk.trimmed"},
    {"urgent", "trunk.urgent"},
    {"crc_errors", "trunk.crc_errors"},
    {"replays", "trunk.replays"},
    {"link_downs", "trunk.link_downs"},
    {"peer_resets", "trunk.peer_resets"},
    {"untrimmed", "trunk.untrimmed"},
}};

void require(Time time, const char* counter, const std::string& where, std::uint64_t value,
             ExpectedCounters::Range range) {
  if (value >= range.low && value <= range.high) return;
  fail(time, fmt::format("wrong {} counter", counter).c_str(), "{} reads {}, not {}", where, value,
       range.low == range.high ? std::to_string(range.low)
                               : fmt::format("{} to {}", range.low, range.high));
}

}  // namespace

ExpectedCounters::ExpectedCounters(const sim::Shape& shape)
    : outputs_(shape.ports_per_switch() + shape.lanes_per_switch() + 1),
      ranges_(shape.clusters * outputs_) {}

void ExpectedCounters::check(Time time, unsigned cluster, unsigned output, Counter counter,
                             std::uint64_t value) {
  require(time, kNames[static_cast<unsigned>(counter)].counter,
          fmt::format("output {} of switch {}", output, cluster), value,
          at(cluster, output, counter));
}

void ExpectedCounters::check(Time time, const sim::Metrics& metrics) const {
  for (unsigned index = 0; index < regs::kNumCounters; ++index) {
    const Names& names = kNames[index];
    if (names.metric == nullptr) continue;
    Range sum;
    for (std::size_t n = 0; n < ranges_.size(); ++n) {
      if ((n + 1) % outputs_ == 0) continue;  // A drop sink.
      sum.low += names.metric_scale * ranges_[n][index].low;
      sum.high += names.metric_scale * ranges_[n][index].high;
    }
    const auto found = metrics.find(names.metric);
    if (found == metrics.end()) fail(time, "missing metric", "there is no {}", names.metric);
    require(time, names.counter, names.metric, found->second, sum);
  }
}

}  // namespace weft::testbench::verify
