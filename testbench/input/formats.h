#pragma once
// The two formats of a matrix, and what their readers share.
#include <cstdint>
#include <string>
#include <vector>

#include "line_reader.h"
#include "weft/input/sparse_matrix.h"

namespace weft::input {

/// Rows are indexed densely, so a size line alone can claim no more memory than this allows.
inline constexpr std::uint64_t kMaxDimension = 100'000'000;
inline constexpr std::uint64_t kMaxEntries = 2'000'000'000;

struct Entry {
  std::uint32_t row;
  std::uint32_t column;
  double value;
};

/// Adds up repeated entries, in the order given.
SparseMatrix compress(std::uint64_t rows, std::uint64_t columns, std::vector<Entry> entries);

/// Whether the current line, which has words, is meant as a Matrix Market file's first.
bool is_banner(const LineReader& lines);

// Each starts at the current line, which is the first that has words.
SparseMatrix parse_matrix_market(LineReader& lines);
SparseMatrix parse_edge_list(LineReader& lines, std::vector<std::string>& warnings,
                             std::uint64_t most_vertices = kMaxDimension);

}  // namespace weft::input
