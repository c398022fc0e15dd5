#include "fabric/census.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

namespace weft::sim {

Census::Census(const Shape& shape, Fill fill)
    : shape_(shape), fill_(fill), directions_(std::size_t{shape.clusters} * shape.clusters) {
  for (unsigned code = 1; code <= wire::kNumTypes; ++code) {
    flits_[code] = shape.flits(static_cast<wire::PacketType>(code));
    padding_bytes_[code] = (flits_[code] * shape.flit_bytes) - (4 * wire::kTypes[code].words);
  }
  for (unsigned gpu = 0; gpu < wire::kMaxGpus; ++gpu) cluster_of_[gpu] = gpu / shape.gpus;
}

void Census::add(const wire::Packet& packet, Cycle now, std::uint64_t latency_cycles) {
  using enum wire::PacketType;
  const auto code = static_cast<unsigned>(packet.type());
  latencies_.at(code).add(latency_cycles);
  // A response that a switch trimmed left its GPU as a whole line.
  const wire::PacketType as_sent =
      packet.type() == kTrimmedResponse && fill_ == Fill::kLine ? kReadResponse : packet.type();
  flits_up_[packet.source()] += flits_[static_cast<unsigned>(as_sent)];
  flits_down_[packet.destination()] += flits_[code];

  const unsigned from = cluster_of_[packet.source()];
  const unsigned to = cluster_of_[packet.destination()];
  if (from == to) return;
  ++trunk_packets_[code];
  reach(now);
  Bytes& bytes = directions_.at((from * shape_.clusters) + to)[now >> interval_bits_];
  bytes.useful += packet.size_bytes();
  bytes.padding += padding_bytes_[code];
}

void Census::reach(Cycle now) {
  for (; now >> interval_bits_ >= kIntervals; ++interval_bits_) {
    for (Intervals& intervals : directions_) {
      Intervals merged{};
      for (std::size_t index = 0; index < kIntervals; ++index) {
        merged[index / 2].useful += intervals[index].useful;
        merged[index / 2].padding += intervals[index].padding;
      }
      intervals = merged;
    }
  }
}

void Census::report(Cycle end, Metrics& metrics) {
  std::uint64_t& payload_bytes = metrics["trunk.payload_bytes"];
  std::uint64_t& padded_packets = metrics["trunk.padded_packets"];
  for (unsigned code = 1; code <= wire::kNumTypes; ++code) {
    const wire::TypeInfo& type = wire::kTypes[code];
    latencies_[code].report(fmt::format("latency_cycles.{}", type.name), metrics);
    const std::uint64_t packets = trunk_packets_[code];
    metrics[fmt::format("trunk.types.{}.packets", type.name)] = packets;
    metrics[fmt::format("trunk.types.{}.bytes", type.name)] = packets * 4 * type.words;
    payload_bytes += packets * 4 * (type.words - type.header_words);
    if (padding_bytes_[code] != 0) padded_packets += packets;
  }
  metrics["busiest_local_link_flits"] =
      std::max(std::ranges::max(flits_up_), std::ranges::max(flits_down_));
  reach(end);
  metrics["timeline.interval_cycles"] = Cycle{1} << interval_bits_;
}

Series Census::timeline(Cycle end) {
  reach(end);
  Series series;
  for (std::size_t direction = 0; direction < directions_.size(); ++direction) {
    const std::size_t from = direction / shape_.clusters;
    const std::size_t to = direction % shape_.clusters;
    if (from == to) continue;
    const std::string prefix = fmt::format("timeline.{}_to_{}.", from, to);
    for (std::size_t index = 0; index <= end >> interval_bits_; ++index) {
      series[prefix + "useful_bytes"].push_back(directions_[direction][index].useful);
      series[prefix + "padding_bytes"].push_back(directions_[direction][index].padding);
    }
  }
  return series;
}

}  // namespace weft::sim
