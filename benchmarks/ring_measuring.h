#pragma once
// What the measurements of ring_kernels.cu share.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "weft/ring/actors.h"
#include "weft/ring/barrier.h"
#include "weft/system/error.h"

namespace weft::ring_benchmark {

using Word = std::uint64_t;
using Payload = ring::detail::Words<8>;
namespace layer = device::layer;

/// Of five, after one to warm up.
template <class Measure>
double median_of(Measure measure) {
  measure();
  std::vector<double> values;
  for (int i = 0; i < 5; ++i) values.push_back(measure());
  std::ranges::sort(values);
  return values[2];
}

inline void require(bool holds, const std::string& claim) {
  if (!holds) throw RunError("not true: " + claim);
}

/// One line of JSON.
inline void report(const char* name, const char* unit, double value, double ceiling) {
  std::printf(R"({"name": "%s", "unit": "%s", "value": %.3f, "ceiling": %.3f})"
              "\n",
              name, unit, value, ceiling);
  std::fflush(stdout);
}

inline unsigned multiprocessors(Pe& pe) { return pe.resident_blocks(kMaxBlockThreads); }

WEFT_DEVICE unsigned grid_rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

WEFT_HOST_DEVICE Payload payload_of(Word number) {
  Payload payload;
  for (unsigned i = 0; i < 8; ++i) payload.at[i] = number + i * 0x9e3779b97f4a7c15;
  return payload;
}

WEFT_HOST_DEVICE bool is_payload_of(Word number, const Payload& payload) {
  Word differences = 0;
  for (unsigned i = 0; i < 8; ++i) differences |= payload.at[i] ^ payload_of(number).at[i];
  return differences == 0;
}

}  // namespace weft::ring_benchmark
