#pragma once
// C = alpha (A B' + B A') + beta C, or evenly spaced rows of it. All three are split by rows, and a
// block runs where its rows of C live. Thread j walks along row j of A and of B, wherever they are.
#include "quad.h"
#include "random.h"
#include "spread.h"

namespace weft::workloads::syr2k {

inline constexpr float kAlpha = 1.5F;
inline constexpr float kBeta = 1.2F;
inline constexpr std::uint32_t kBandRows = 8;  ///< The rows of C that a block works on.
inline constexpr std::uint32_t kStepQuads = 16;

struct Problem {
  std::uint32_t n;         ///< A and B are n x m.
  std::uint32_t m;         ///< A multiple of 4 kStepQuads.
  std::uint32_t row_step;  ///< `c` holds every row_step-th row of C.
  Spread<float> a;
  Spread<float> b;
  Spread<float> c;
};

/// A step's part of the rows of A and B that go with the band.
struct Band {
  Quad a[kBandRows][kStepQuads];
  Quad b[kBandRows][kStepQuads];
};

/// The whole block updates `rows` of the PE's own from `top` on. Each thread has its `column`,
/// which may be past the last.
WEFT_DEVICE void update_band(const Problem& problem, std::uint32_t top, std::uint32_t rows,
                             std::uint32_t column) {
  Band& band = shared<Band>();
  float sums[kBandRows] = {};
  for (std::uint32_t k = 0; k < problem.m; k += 4 * kStepQuads) {
    for (std::uint32_t i = threadIdx.x; i < rows * kStepQuads; i += blockDim.x) {
      const std::uint32_t row = problem.c.first / problem.n + top + i / kStepQuads;
      const std::uint32_t at = row * problem.row_step * problem.m + k + i % kStepQuads * 4;
      band.a[i / kStepQuads][i % kStepQuads] = load_quad(problem.a.at(at));
      band.b[i / kStepQuads][i % kStepQuads] = load_quad(problem.b.at(at));
    }
    __syncthreads();
    for (std::uint32_t quad = 0; quad < kStepQuads && column < problem.n; ++quad) {
      const Quad a = load_quad(problem.a.at(column * problem.m + k + 4 * quad));
      const Quad b = load_quad(problem.b.at(column * problem.m + k + 4 * quad));
      for (std::uint32_t row = 0; row < kBandRows && row < rows; ++row) {
        for (unsigned j = 0; j < 4; ++j) {
          sums[row] += band.a[row][quad].at[j] * b.at[j] + band.b[row][quad].at[j] * a.at[j];
        }
      }
    }
    __syncthreads();
  }
  for (std::uint32_t row = 0; row < kBandRows && row < rows && column < problem.n; ++row) {
    const Symmetric<float> c = problem.c.own + ((top + row) * problem.n + column);
    c.store(0, kAlpha * sums[row] + kBeta * c.load());
  }
}

static __global__ void update(Problem problem) {
  const std::uint32_t rows = problem.c.count / problem.n;
  const std::uint32_t across = divide_up(problem.n, blockDim.x);
  for (std::uint32_t i = blockIdx.x; i < divide_up(rows, kBandRows) * across; i += gridDim.x) {
    const std::uint32_t top = i / across * kBandRows;
    update_band(problem, top, at_most(rows - top, kBandRows),
                i % across * blockDim.x + threadIdx.x);
  }
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::uint32_t n = by_size(options, 160U, 10240U, 1024U);
  const std::uint32_t m = by_size(options, 64U, 64U, 1024U);
  const std::uint32_t rows = by_size(options, 32U, 32U, 1024U);
  const RandomFloats a_at(options.seed, 0);
  const RandomFloats b_at(options.seed, 1);
  const RandomFloats c_at(options.seed, 2);
  const Problem problem{n,
                        m,
                        n / rows,
                        spread<float>(pe, rows, n / rows * m, a_at),
                        spread<float>(pe, rows, n / rows * m, b_at),
                        spread<float>(pe, rows, n, c_at)};

  pe.measure([&] {
    const std::uint32_t bands = divide_up(problem.c.count / n, kBandRows);
    pe.launch(update, with_blocks(options, bands * divide_up(n, block_threads(options))), problem);
    launch_last_barrier(pe, options);
  });

  const auto a = tabulate<float>(0, n * m, a_at);
  const auto b = tabulate<float>(0, n * m, b_at);
  const auto expected = tabulate<float>(problem.c.first, problem.c.count, [&](std::uint32_t index) {
    const std::uint32_t i = index / n * problem.row_step;
    const std::uint32_t j = index % n;
    float sum = 0;
    for (std::uint32_t k = 0; k < m; ++k) {
      sum += a[i * m + k] * b[j * m + k] + b[i * m + k] * a[j * m + k];
    }
    return kAlpha * sum + kBeta * c_at(index);
  });
  return conclude(pe, "C", judge_own(pe, problem.c, expected), sizeof(float) * n * (2 * m + rows));
}

}  // namespace weft::workloads::syr2k
