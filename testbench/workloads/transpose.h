#pragma once
// Transposes a square matrix through tiles in shared memory. Both matrices are split by rows. A
// block runs where its tile of the result lives, and gathers it from whichever PE has the source.
#include "quad.h"
#include "random.h"
#include "spread.h"

namespace weft::workloads::transpose {

inline constexpr std::uint32_t kSide = 64;  ///< Of a tile.

static __global__ void turn(Spread<float> from, Spread<float> to, std::uint32_t n) {
  struct Tile {
    float at[kSide][kSide + 1];  // The odd length spreads a column over the banks.
  };
  auto& tile = shared<Tile>().at;
  for (std::uint32_t t = blockIdx.x; t < to.count / (kSide * kSide); t += gridDim.x) {
    const std::uint32_t top = t / (n / kSide) * kSide;
    const std::uint32_t left = t % (n / kSide) * kSide;
    for (std::uint32_t i = 4 * threadIdx.x; i < kSide * kSide; i += 4 * blockDim.x) {
      const Quad quad = load_quad(from.at((left + i / kSide) * n + to.first / n + top + i % kSide));
      for (unsigned j = 0; j < 4; ++j) tile[i % kSide + j][i / kSide] = quad.at[j];
    }
    __syncthreads();
    for (std::uint32_t i = 4 * threadIdx.x; i < kSide * kSide; i += 4 * blockDim.x) {
      const float* four = &tile[i / kSide][i % kSide];
      store_quad(to.own, (top + i / kSide) * n + left + i % kSide,
                 {{four[0], four[1], four[2], four[3]}});
    }
    __syncthreads();
  }
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::uint32_t n = by_size(options, 256U, 1792U, 4096U);
  const RandomFloats source(options.seed, 0);
  const auto from = spread<float>(pe, n / kSide, kSide * n, source);
  const auto to = spread<float>(pe, n / kSide, kSide * n);

  pe.measure([&] {
    pe.launch(turn, with_blocks(options, to.count / (kSide * kSide)), from, to, n);
    launch_last_barrier(pe, options);
  });

  const auto expected = tabulate<float>(
      to.first, to.count, [&](std::uint32_t index) { return source(index % n * n + index / n); });
  return conclude(pe, "transposed", judge_own(pe, to, expected), 2 * sizeof(float) * n * n);
}

}  // namespace weft::workloads::transpose
