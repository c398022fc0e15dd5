#pragma once
// Sums an array of floats. A block sums a chunk of its own PE's part, and then one block of PE 0
// gathers the chunks' sums. A chunk's size and tree are fixed, and with them the order of the sum.
#include <numeric>

#include "quad.h"
#include "random.h"
#include "spread.h"

namespace weft::workloads::reduce {

inline constexpr std::uint32_t kLeaves = 256;
inline constexpr std::uint32_t kChunk = 16384;
/// How far a sum may be from the reference's, for each term. Terms are from 0 to 1.
inline constexpr double kTolerance = 1e-6;

/// The whole block adds up `term(i)` for i below `terms`. Leaf j takes every kLeaves-th from j on,
/// and a binary tree joins the leaves. Thread 0 stores the sum.
template <class Term>
WEFT_DEVICE void sum_into(Symmetric<float> sum, std::uint32_t terms, const Term& term) {
  struct Tree {
    float at[kLeaves];
  };
  float* tree = shared<Tree>().at;
  for (std::uint32_t leaf = threadIdx.x; leaf < kLeaves; leaf += blockDim.x) {
    float part = 0;
    for (std::uint32_t i = leaf; i < terms; i += kLeaves) part += term(i);
    tree[leaf] = part;
  }
  for (std::uint32_t half = kLeaves / 2; half != 0; half /= 2) {
    __syncthreads();
    for (std::uint32_t i = threadIdx.x; i < half; i += blockDim.x) tree[i] += tree[i + half];
  }
  if (threadIdx.x == 0) sum.store(0, tree[0]);
  __syncthreads();
}

static __global__ void sum_chunks(Spread<float> values, Spread<float> sums) {
  for (std::uint32_t chunk = blockIdx.x; chunk < sums.count; chunk += gridDim.x) {
    sum_into(sums.own + chunk, kChunk / 4, [&](std::uint32_t i) {
      const Quad quad = load_quad(values.own, chunk * kChunk + 4 * i);
      return (quad.at[0] + quad.at[1]) + (quad.at[2] + quad.at[3]);
    });
  }
}

static __global__ void gather(Spread<float> sums, std::uint32_t chunks, Symmetric<float> total) {
  sum_into(total, chunks, [&](std::uint32_t chunk) { return sums.at(chunk).load(); });
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::uint32_t chunks = by_size(options, 8U, 512U, 2048U);
  const RandomFloats value(options.seed, 0, 0, 1);
  const auto values = spread<float>(pe, chunks, kChunk, value);
  const auto sums = spread<float>(pe, chunks, 1);
  const auto total = pe.allocate<float>(1);

  pe.measure([&] {
    pe.launch(sum_chunks, with_blocks(options, sums.count), values, sums);
    launch_barrier(pe);
    if (pe.rank() == 0) pe.launch(gather, with_blocks(options, 1), sums, chunks, total);
    launch_last_barrier(pe, options);
  });

  std::vector<double> expected(sums.count);
  for (std::uint32_t i = 0; i < values.count; ++i) expected[i / kChunk] += value(values.first + i);
  Verdict verdict =
      judge_within(kTolerance * kChunk, sums.first, pe.copy_out(sums.own, sums.count), expected);
  const std::vector<double> all = pe.all_gather(expected);
  if (pe.rank() == 0) {
    verdict += judge_within(kTolerance * kChunk * chunks, chunks, pe.copy_out(total, 1),
                            std::vector{std::accumulate(all.begin(), all.end(), 0.0)});
  }
  return conclude(pe, "sums", verdict, sizeof(float) * kChunk * chunks);
}

}  // namespace weft::workloads::reduce
