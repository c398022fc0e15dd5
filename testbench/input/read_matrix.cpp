#include "weft/input/read_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <numeric>

#include "formats.h"
#include "weft/system/error.h"

namespace weft::input {

SparseMatrix compress(std::uint64_t rows, std::uint64_t columns, std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {}, [](const Entry& e) { return std::pair(e.row, e.column); });
  SparseMatrix matrix;
  matrix.rows = static_cast<std::uint32_t>(rows);
  matrix.columns = static_cast<std::uint32_t>(columns);
  matrix.row_start.assign(rows + 1, 0);
  const Entry* previous = nullptr;
  for (const Entry& entry : entries) {
    if (previous != nullptr && previous->row == entry.row && previous->column == entry.column) {
      matrix.value.back() += entry.value;
    } else {
      ++matrix.row_start[entry.row + 1];
      matrix.column.push_back(entry.column);
      matrix.value.push_back(entry.value);
    }
    previous = &entry;
  }
  std::partial_sum(matrix.row_start.begin(), matrix.row_start.end(), matrix.row_start.begin());
  return matrix;
}

SparseMatrix read_matrix(std::istream& stream, const std::string& name,
                         std::vector<std::string>& warnings) {
  LineReader lines(stream, name);
  do {
    if (!lines.next())
      lines.fail("the file is empty; expected a Matrix Market matrix or an edge list");
  } while (lines.words().empty());
  return is_banner(lines) ? parse_matrix_market(lines) : parse_edge_list(lines, warnings);
}

SparseMatrix read_matrix(const std::string& path, std::vector<std::string>& warnings) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError(fmt::format("{}: cannot read it: {}", path, std::strerror(errno)));
  return read_matrix(stream, path, warnings);
}

}  // namespace weft::input
