#pragma once
// atax and mvt, which multiply vectors by a square matrix and by its transpose. The matrix is split
// by rows and the vectors alike, and a thread runs where its part of the result lives. So one that
// walks along a row stays at home, and one that walks down a column visits every PE.
#include "quad.h"
#include "random.h"
#include "spread.h"

namespace weft::workloads::matrix_vector {

inline constexpr std::uint32_t kStagedQuads = 256;

/// to += A from, or to += A' from.
struct Product {
  std::uint32_t n;
  Spread<float> matrix;
  Spread<float> from;
  Spread<float> to;
};

/// The whole block brings `from` through shared memory. A thread that `is_busy` calls
/// `use(index, quad)` for each of its quads, in order.
template <class Use>
WEFT_DEVICE void stream_vector(const Product& product, bool is_busy, const Use& use) {
  struct Staged {
    Quad at[kStagedQuads];
  };
  Quad* staged = shared<Staged>().at;
  for (std::uint32_t first = 0; first < product.n; first += 4 * kStagedQuads) {
    const std::uint32_t quads = at_most((product.n - first) / 4, kStagedQuads);
    for (std::uint32_t i = threadIdx.x; i < quads; i += blockDim.x) {
      staged[i] = load_quad(product.from.at(first + 4 * i));
    }
    __syncthreads();
    for (std::uint32_t i = 0; i < quads && is_busy; ++i) use(first + 4 * i, staged[i]);
    __syncthreads();
  }
}

/// A thread a row, so the lanes of a warp are a whole row apart.
static __global__ void along_rows(Product product) {
  for (std::uint64_t row = grid_rank(); row - threadIdx.x < product.to.count;
       row += grid_threads()) {
    const bool is_busy = row < product.to.count;
    float sum = is_busy ? product.to.own.load(row) : 0;
    stream_vector(product, is_busy, [&](std::uint32_t column, const Quad& factors) {
      const Quad entries = load_quad(product.matrix.own, row * product.n + column);
      for (unsigned j = 0; j < 4; ++j) sum += entries.at[j] * factors.at[j];
    });
    if (is_busy) product.to.own.store(row, sum);
  }
}

/// A thread for four columns.
static __global__ void down_columns(Product product) {
  for (std::uint64_t i = grid_rank(); i - threadIdx.x < product.to.count / 4; i += grid_threads()) {
    const bool is_busy = i < product.to.count / 4;
    const auto column = static_cast<std::uint32_t>(product.to.first + 4 * i);
    Quad sums = is_busy ? load_quad(product.to.own, 4 * i) : Quad{};
    stream_vector(product, is_busy, [&](std::uint32_t row, const Quad& factors) {
      for (unsigned j = 0; j < 4; ++j) {
        sums = sums + factors.at[j] * load_quad(product.matrix.at((row + j) * product.n + column));
      }
    });
    if (is_busy) store_quad(product.to.own, 4 * i, sums);
  }
}

/// The matrix on the PEs, with its two products and their reference.
class Matrix {
 public:
  Matrix(Pe& pe, const testbench::Options& options)
      : pe_(pe),
        options_(options),
        n_(by_size(options, 200U, 2304U, 4096U)),
        entry_(options.seed, 0),
        entries_(spread<float>(pe, n_ / 4, 4 * n_, entry_)) {}

  [[nodiscard]] std::uint32_t side() const { return n_; }
  [[nodiscard]] std::uint64_t bytes_with(unsigned vectors) const {
    return sizeof(float) * n_ * (n_ + vectors);
  }

  /// Collective.
  [[nodiscard]] Spread<float> place(const std::vector<float>& vector) const {
    return spread<float>(pe_, n_ / 4, 4, [&](std::uint32_t i) { return vector[i]; });
  }
  [[nodiscard]] std::vector<float> random_vector(unsigned sequence) const {
    return tabulate<float>(0, n_, RandomFloats(options_.seed, sequence));
  }

  void add_product(const Spread<float>& to, const Spread<float>& from) const {
    pe_.launch(along_rows, with_threads(options_, to.count), {n_, entries_, from, to});
  }
  void add_transposed_product(const Spread<float>& to, const Spread<float>& from) const {
    pe_.launch(down_columns, with_threads(options_, to.count / 4), {n_, entries_, from, to});
  }

  /// This PE's part of `start` + A `from`, or of the same with A'.
  [[nodiscard]] std::vector<float> reference(const std::vector<float>& start,
                                             const std::vector<float>& from,
                                             bool is_transposed) const {
    return tabulate<float>(entries_.first / n_, entries_.count / n_, [&](std::uint32_t i) {
      float sum = start[i];
      for (std::uint32_t j = 0; j < n_; ++j) {
        sum += entry_(is_transposed ? j * n_ + i : i * n_ + j) * from[j];
      }
      return sum;
    });
  }

 private:
  Pe& pe_;
  const testbench::Options& options_;
  std::uint32_t n_;
  RandomFloats entry_;
  Spread<float> entries_;
};

/// y = A' (A x).
inline testbench::Outcome run_atax(Pe& pe, const testbench::Options& options) {
  const Matrix a(pe, options);
  const std::vector<float> zeros(a.side());
  const std::vector<float> x_values = a.random_vector(1);
  const auto x = a.place(x_values);
  const auto ax = a.place(zeros);
  const auto y = a.place(zeros);

  pe.measure([&] {
    a.add_product(ax, x);
    launch_barrier(pe);
    a.add_transposed_product(y, ax);
    launch_last_barrier(pe, options);
  });

  const auto ax_values = pe.all_gather(a.reference(zeros, x_values, /*is_transposed=*/false));
  return conclude(pe, "y", judge_own(pe, y, a.reference(zeros, ax_values, /*is_transposed=*/true)),
                  a.bytes_with(3));
}

/// x1 += A y1, and x2 += A' y2.
inline testbench::Outcome run_mvt(Pe& pe, const testbench::Options& options) {
  const Matrix a(pe, options);
  const auto x1 = a.place(a.random_vector(1));
  const auto y1 = a.place(a.random_vector(2));
  const auto x2 = a.place(a.random_vector(3));
  const auto y2 = a.place(a.random_vector(4));

  pe.measure([&] {
    a.add_product(x1, y1);
    a.add_transposed_product(x2, y2);
    launch_last_barrier(pe, options);
  });

  Verdict verdict = judge_own(
      pe, x1, a.reference(a.random_vector(1), a.random_vector(2), /*is_transposed=*/false));
  verdict +=
      judge<float>(a.side() + x2.first, pe.copy_out(x2.own, x2.count),
                   a.reference(a.random_vector(3), a.random_vector(4), /*is_transposed=*/true));
  return conclude(pe, "x1 and x2", verdict, a.bytes_with(4));
}

}  // namespace weft::workloads::matrix_vector
