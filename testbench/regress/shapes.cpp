#include "shapes.h"

#include <array>

namespace weft::testbench {
namespace {

struct Row {
  const char* name;
  unsigned clusters;
  unsigned gpus;
  unsigned flit_bytes;
  unsigned local_gbps;  ///< A port carries 64.
  unsigned trunk_gbps;  ///< A lane carries `flit_bytes`.
  unsigned queue_entries;
  unsigned packets;
  unsigned urgent_packets;
  unsigned replay_flits;
};

// clang-format off
constexpr std::array<Row, 8> kRows{{
    // name    clusters GPUs flit local trunk queue packets urgent replay
    {"netcrafter",   2,   2,  16,  128,   16, 1024,     64,    16,    96},
    {"smallest",     2,   2,   8,   64,    8,  130,      1,     1,     2},
    {"odd",          3,   1,  32,   64,   16,  157,      5,     3,    13},
    {"four-ports",   2,   1,   8,  256,   16,  331,      2,     7,    64},
    {"two-lanes",    2,   3,  16,   64,   32,  200,      8,     1,    31},
    {"cramped",      3,   5,  16,   64,   16,  130,      1,     1,     2},
    {"local-rate",   2,   2,  32,  128,  128, 2048,    127,   127,   127},
    {"largest",      4,   8,  16,   64,   16, 1024,     16,     4,    48},
}};
// clang-format on

/// Rows by seed. The length is odd, so that in time each shape meets each test with each craft.
constexpr std::array<std::size_t, 9> kRota{0, 1, 2, 0, 3, 4, 5, 6, 7};

NamedShape to_shape(const Row& row) {
  constexpr std::uint64_t kGiga = 1'000'000'000;
  System system;
  system.clusters = row.clusters;
  system.gpus_per_cluster = row.gpus;
  system.flit_bytes = row.flit_bytes;
  system.local.bytes_per_second = row.local_gbps * kGiga;
  system.trunk.bytes_per_second = row.trunk_gbps * kGiga;
  system.trunk.queue_entries = row.queue_entries;
  system.trunk.replay_flits = row.replay_flits;
  system.buffers = {.packets = row.packets, .urgent_packets = row.urgent_packets};
  return {row.name, system};
}

}  // namespace

const std::vector<NamedShape>& named_shapes() {
  static const std::vector<NamedShape> shapes = [] {
    std::vector<NamedShape> all;
    all.reserve(kRows.size());
    for (const Row& row : kRows) all.push_back(to_shape(row));
    return all;
  }();
  return shapes;
}

const std::string& shape_of_seed(std::uint64_t seed) {
  return named_shapes()[kRota[(seed - 1) % kRota.size()]].name;
}

}  // namespace weft::testbench
