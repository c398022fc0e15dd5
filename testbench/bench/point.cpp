#include "weft/bench/point.h"

#include <algorithm>

namespace weft::bench {
namespace {

std::uint64_t blocks_of(const Point& point, int pes) {
  return std::max(point.source_blocks(pes), point.destination_blocks(pes));
}

}  // namespace

bool Point::reduces() const { return device::reduces(collective); }

int Point::source_blocks(int pes) const { return device::source_has_parts(collective) ? pes : 1; }

int Point::destination_blocks(int pes) const {
  return device::destination_has_parts(collective) ? pes : 1;
}

std::uint64_t Point::bytes(int pes) const { return block_bytes() * blocks_of(*this, pes); }

void Point::fit(std::uint64_t most_bytes, int pes) {
  count = most_bytes / size_of(type) / blocks_of(*this, pes);
}

double Point::bus_factor(int pes) const {
  if (collective == Collective::kBroadcast) return 1;
  return (collective == Collective::kAllReduce ? 2.0 : 1.0) * (pes - 1) / pes;
}

double Point::least_traffic_bytes(int pes) const {
  const double read = collective == Collective::kBroadcast ? 1.0 / pes : source_blocks(pes);
  return (read + destination_blocks(pes)) * static_cast<double>(block_bytes());
}

}  // namespace weft::bench
