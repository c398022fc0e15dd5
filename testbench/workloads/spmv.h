#pragma once
// y = A x in double, with x[j] = 1 + (j mod 7). Rows and x are split evenly across the PEs, and x
// is read where it lives. Each row is summed in column order, whatever the launch shape or PE
// count.
#include <algorithm>
#include <vector>

#include "launch.h"
#include "random.h"
#include "spread.h"
#include "weft/input/sparse_matrix.h"

namespace weft::workloads::spmv {

/// Products that a block holds in shared memory at a time.
inline constexpr std::uint32_t kTileEntries = 1024;

/// One PE's rows, in compressed sparse row form, and the vectors.
struct Problem {
  Global<std::uint32_t> row_start;
  Global<std::uint32_t> column;
  Global<double> value;
  Symmetric<double> x;
  Global<double> y;
  std::uint32_t rows;
  std::uint32_t x_per_pe;
  std::uint32_t rows_per_block;
};

/// The whole block multiplies a run of entries, so that its reads of the matrix coalesce however
/// uneven the rows are. Then one thread a row adds up the products.
static __global__ void multiply(Problem problem) {
  struct Tile {
    double products[kTileEntries];  // NOLINT(modernize-avoid-c-arrays): device code indexes it
  };
  double* products = shared<Tile>().products;
  const std::uint64_t group =
      problem.rows_per_block < blockDim.x ? problem.rows_per_block : blockDim.x;

  for (std::uint64_t first_row = blockIdx.x * group; first_row < problem.rows;
       first_row += gridDim.x * group) {
    const std::uint64_t end_row =
        first_row + group < problem.rows ? first_row + group : problem.rows;
    const std::uint64_t row = first_row + threadIdx.x;
    std::uint64_t next = row < end_row ? problem.row_start.load(row) : 0;
    const std::uint64_t row_end = row < end_row ? problem.row_start.load(row + 1) : 0;
    const std::uint64_t end = problem.row_start.load(end_row);

    double sum = 0;
    for (std::uint64_t tile = problem.row_start.load(first_row); tile < end; tile += kTileEntries) {
      const std::uint64_t tile_end = tile + kTileEntries < end ? tile + kTileEntries : end;
      for (std::uint64_t entry = tile + threadIdx.x; entry < tile_end; entry += blockDim.x) {
        const std::uint32_t column = problem.column.load(entry);
        const double value = problem.value.load(entry);
        const Global<double> x = problem.x.on(static_cast<int>(column / problem.x_per_pe));
        products[entry - tile] = value * x.load(column % problem.x_per_pe);
      }
      __syncthreads();
      for (; next < row_end && next < tile_end; ++next) sum += products[next - tile];
      __syncthreads();
    }
    if (row < end_row) problem.y.store(row, sum);
  }
}

inline double x_at(std::uint64_t column) { return static_cast<double>(1 + column % 7); }

inline std::vector<double> reference(const input::SparseMatrix& matrix) {
  std::vector<double> y(matrix.rows);
  for (std::uint32_t row = 0; row < matrix.rows; ++row) {
    for (std::uint32_t k = matrix.row_start[row]; k < matrix.row_start[row + 1]; ++k) {
      y[row] += matrix.value[k] * x_at(matrix.column[k]);
    }
  }
  return y;
}

inline std::uint32_t first_row_of(int pe, int pes, std::uint64_t rows) {
  return static_cast<std::uint32_t>(rows * static_cast<unsigned>(pe) / static_cast<unsigned>(pes));
}

inline input::SparseMatrix cut_rows(const input::SparseMatrix& matrix, std::uint32_t first,
                                    std::uint32_t end) {
  const std::uint32_t from = matrix.row_start[first];
  const std::uint32_t to = matrix.row_start[end];
  input::SparseMatrix part{end - first,
                           matrix.columns,
                           {},
                           {matrix.column.begin() + from, matrix.column.begin() + to},
                           {matrix.value.begin() + from, matrix.value.begin() + to}};
  for (std::uint64_t row = first; row <= end; ++row) {
    part.row_start.push_back(matrix.row_start[row] - from);
  }
  return part;
}

/// Rows of 8 to 24 entries, each at a random place in its own equal share of the columns.
inline input::SparseMatrix make_rows(std::uint64_t seed, std::uint32_t columns, std::uint32_t first,
                                     std::uint32_t end) {
  input::SparseMatrix part{end - first, columns, {0}, {}, {}};
  for (std::uint32_t row = first; row < end; ++row) {
    const Random random(seed, row);
    const std::uint64_t entries = 8 + random.bits(0) % 17;
    const std::uint64_t share = columns / entries;
    for (std::uint64_t k = 0; k < entries; ++k) {
      part.column.push_back(static_cast<std::uint32_t>(k * share + random.bits(2 * k + 1) % share));
      part.value.push_back(random.real(2 * k + 2));
    }
    part.row_start.push_back(static_cast<std::uint32_t>(part.column.size()));
  }
  return part;
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const input::SparseMatrix* given = options.matrix;
  const std::uint32_t rows =
      given != nullptr ? given->rows : by_size(options, 1U << 9U, 1U << 14U, 1U << 19U);
  const std::uint32_t first = first_row_of(pe.rank(), pe.size(), rows);
  const std::uint32_t end = first_row_of(pe.rank() + 1, pe.size(), rows);
  const input::SparseMatrix part =
      given != nullptr
          ? cut_rows(*given, first, end)
          : make_rows(options.seed, by_size(options, 1U << 16U, 1U << 20U, 1U << 23U), first, end);

  const auto pes = static_cast<unsigned>(pe.size());
  const auto x_per_pe = static_cast<std::uint32_t>((std::uint64_t{part.columns} + pes - 1) / pes);
  const Symmetric<double> x = pe.allocate<double>(x_per_pe);
  std::vector<double> values(x_per_pe);
  for (std::uint32_t j = 0; j < x_per_pe; ++j) {
    values[j] = x_at(std::uint64_t{x_per_pe} * static_cast<unsigned>(pe.rank()) + j);
  }
  pe.copy_in(x, values);

  // About a tile of entries a block.
  const auto rows_per_block = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
      std::uint64_t{kTileEntries} * part.rows / (part.value.size() + 1), 1, kBlockThreads));
  const Symmetric<double> y = pe.allocate<double>(rows / pes + 1);
  const Problem problem{upload(pe, part.row_start),
                        upload(pe, part.column),
                        upload(pe, part.value),
                        x,
                        y,
                        part.rows,
                        x_per_pe,
                        rows_per_block};

  pe.measure([&] {
    pe.launch(multiply, {blocks_for(part.rows, rows_per_block), kBlockThreads}, problem);
    launch_last_barrier(pe, options);
  });

  const std::vector<double> found = pe.copy_out(y, part.rows);
  const Verdict verdict = judge<double>(first, found, reference(part));
  testbench::Outcome outcome = conclude("y", pe.all_gather(std::vector{verdict}));
  outcome.answer = pe.all_gather(found);
  outcome.figures["matrix.rows"] = rows;
  outcome.figures["matrix.columns"] = part.columns;
  for (const std::size_t entries : pe.all_gather(std::vector{part.value.size()})) {
    outcome.figures["matrix.entries"] += static_cast<double>(entries);
  }
  return outcome;
}

}  // namespace weft::workloads::spmv
