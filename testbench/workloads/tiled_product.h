#pragma once
// A matrix product through tiles in shared memory. Callers say where operands come from and where
// sums go, so it also serves convolutions. Each sum starts at zero and takes its terms in order,
// whatever the launch shape.
#include <cstdint>

#include "launch.h"
#include "quad.h"

namespace weft::workloads {

inline constexpr std::uint32_t kTileSide = 64;
inline constexpr std::uint32_t kTileDepth = 32;

/// (rows x depth) times (depth x columns). `columns` is a multiple of four.
struct ProductShape {
  std::uint32_t rows;
  std::uint32_t columns;
  std::uint32_t depth;

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t tiles_across() const {
    return divide_up(columns, kTileSide);
  }
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t tiles() const {
    return divide_up(rows, kTileSide) * tiles_across();
  }
};

/// Which way an operand's quads lie in memory. Its `outer` index is the row of the left operand,
/// and the column of the right.
enum class Along : std::uint8_t { kDepth, kOuter };

namespace detail {

using OperandTile = Quad[kTileDepth][kTileSide / 4];

struct ProductTiles {
  OperandTile left;
  OperandTile right;
  Quad sums[kTileSide][kTileSide / 4];  ///< Between steps, since a thread may have many.
};

/// Neighbouring threads load neighbouring quads.
template <Along Way, class Load>
WEFT_DEVICE void stage(OperandTile& tile, std::uint32_t first_outer, std::uint32_t outers,
                       std::uint32_t first_k, std::uint32_t depth, const Load& load) {
  const std::uint32_t outer_quads = divide_up(outers, 4);
  if constexpr (Way == Along::kOuter) {
    for (std::uint32_t i = threadIdx.x; i < depth * outer_quads; i += blockDim.x) {
      const std::uint32_t k = i / outer_quads;
      tile[k][i % outer_quads] = load(first_outer + i % outer_quads * 4, first_k + k);
    }
  } else {
    const std::uint32_t depth_quads = divide_up(depth, 4);
    for (std::uint32_t i = threadIdx.x; i < 4 * outer_quads * depth_quads; i += blockDim.x) {
      const std::uint32_t outer = i / depth_quads;
      const std::uint32_t k = i % depth_quads * 4;
      const Quad quad = outer < outers ? load(first_outer + outer, first_k + k) : Quad{};
      for (unsigned j = 0; j < 4; ++j) tile[k + j][outer / 4].at[outer % 4] = quad.at[j];
    }
  }
}

}  // namespace detail

/// The whole block makes one of the product's tiles. `left(row, k)` and `right(column, k)` give the
/// quad that starts there. `finish(row, column, sums)` gets each quad of the result once, always in
/// the same thread.
template <Along LeftWay, Along RightWay, class Left, class Right, class Finish>
WEFT_DEVICE void multiply_tile(const ProductShape& shape, std::uint32_t tile, const Left& left,
                               const Right& right, const Finish& finish) {
  auto& tiles = shared<detail::ProductTiles>();
  const std::uint32_t top = tile / shape.tiles_across() * kTileSide;
  const std::uint32_t first_column = tile % shape.tiles_across() * kTileSide;
  const std::uint32_t rows = at_most(shape.rows - top, kTileSide);
  const std::uint32_t quads = at_most(shape.columns - first_column, kTileSide) / 4;

  for (std::uint32_t first_k = 0; first_k < shape.depth; first_k += kTileDepth) {
    const std::uint32_t depth = at_most(shape.depth - first_k, kTileDepth);
    detail::stage<LeftWay>(tiles.left, top, rows, first_k, depth, left);
    detail::stage<RightWay>(tiles.right, first_column, 4 * quads, first_k, depth, right);
    __syncthreads();
    // A thread takes four rows of one quad.
    for (std::uint32_t i = threadIdx.x; i < divide_up(rows, 4) * quads; i += blockDim.x) {
      const std::uint32_t row = i / quads * 4;
      const std::uint32_t quad = i % quads;
      Quad sums[4] = {};
      for (unsigned j = 0; j < 4 && first_k != 0; ++j) sums[j] = tiles.sums[row + j][quad];
      for (std::uint32_t k = 0; k < depth; ++k) {
        const Quad a = tiles.left[k][row / 4];
        const Quad b = tiles.right[k][quad];
        sums[0] = sums[0] + a.at[0] * b;
        sums[1] = sums[1] + a.at[1] * b;
        sums[2] = sums[2] + a.at[2] * b;
        sums[3] = sums[3] + a.at[3] * b;
      }
      for (unsigned j = 0; j < 4; ++j) tiles.sums[row + j][quad] = sums[j];
      if (first_k + depth < shape.depth) continue;
      for (std::uint32_t j = row; j < at_most(row + 4, rows); ++j) {
        finish(top + j, first_column + 4 * quad, tiles.sums[j][quad]);
      }
    }
    __syncthreads();
  }
}

/// The whole grid makes the whole product.
template <Along LeftWay, Along RightWay, class Left, class Right, class Finish>
WEFT_DEVICE void multiply_tiles(const ProductShape& shape, const Left& left, const Right& right,
                                const Finish& finish) {
  for (std::uint32_t tile = blockIdx.x; tile < shape.tiles(); tile += gridDim.x) {
    multiply_tile<LeftWay, RightWay>(shape, tile, left, right, finish);
  }
}

}  // namespace weft::workloads
