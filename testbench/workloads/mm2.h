#pragma once
// Two matrix products: T = alpha A B, and then D = T C + beta D. Every matrix is split by rows, and
// a block runs where its rows of A, T and D live. All blocks gather B and C from all PEs.
#include "random.h"
#include "spread.h"
#include "tiled_product.h"

namespace weft::workloads::mm2 {

inline constexpr float kAlpha = 1.5F;
inline constexpr float kBeta = 1.2F;

/// to = alpha left right + beta to, for the PE's own rows. With a beta of 0, `to` is not read.
struct Product {
  ProductShape shape;
  Symmetric<float> left;
  Spread<float> right;
  Symmetric<float> to;
  float alpha;
  float beta;
};

static __global__ void multiply(Product product) {
  const ProductShape shape = product.shape;
  multiply_tiles<Along::kDepth, Along::kOuter>(
      shape,
      [&](std::uint32_t row, std::uint32_t k) {
        return load_quad(product.left, row * shape.depth + k);
      },
      [&](std::uint32_t column, std::uint32_t k) {
        return load_quad(product.right.at(k * shape.columns + column));
      },
      [&](std::uint32_t row, std::uint32_t column, const Quad& sums) {
        const std::uint32_t at = row * shape.columns + column;
        Quad result = product.alpha * sums;
        if (product.beta != 0) result = result + product.beta * load_quad(product.to, at);
        store_quad(product.to, at, result);
      });
}

/// Rows of n, times an n x n matrix.
inline std::vector<float> reference(const std::vector<float>& left, const std::vector<float>& right,
                                    std::size_t n) {
  std::vector<float> result(left.size());
  for (std::size_t row = 0; row < left.size(); row += n) {
    for (std::size_t k = 0; k < n; ++k) {
      const float factor = left[row + k];
      for (std::size_t j = 0; j < n; ++j) result[row + j] += factor * right[k * n + j];
    }
  }
  return result;
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::uint32_t rows = by_size(options, 200U, 256U, 1024U);
  const std::uint32_t n = by_size(options, 72U, 640U, 1024U);
  const RandomFloats a_at(options.seed, 0);
  const RandomFloats b_at(options.seed, 1);
  const RandomFloats c_at(options.seed, 2);
  const RandomFloats d_at(options.seed, 3);
  const auto a = spread<float>(pe, rows, n, a_at);
  const auto b = spread<float>(pe, n, n, b_at);
  const auto c = spread<float>(pe, n, n, c_at);
  const auto d = spread<float>(pe, rows, n, d_at);
  const auto t = spread<float>(pe, rows, n);

  pe.measure([&] {
    const ProductShape shape{a.count / n, n, n};
    const Launch how = with_blocks(options, shape.tiles());
    pe.launch(multiply, how, {shape, a.own, b, t.own, kAlpha, 0});
    pe.launch(multiply, how, {shape, t.own, c, d.own, 1, kBeta});
    launch_last_barrier(pe, options);
  });

  std::vector<float> expected =
      reference(tabulate<float>(a.first, a.count, a_at), tabulate<float>(0, n * n, b_at), n);
  for (float& value : expected) value *= kAlpha;
  expected = reference(expected, tabulate<float>(0, n * n, c_at), n);
  for (std::uint32_t i = 0; i < d.count; ++i) expected[i] += kBeta * d_at(d.first + i);
  return conclude(pe, "D", judge_own(pe, d, expected), sizeof(float) * n * (3 * rows + 2 * n));
}

}  // namespace weft::workloads::mm2
