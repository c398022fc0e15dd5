#include "weft/input/read_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <numeric>

#include "formats.h"
#include "weft/system/error.h"

namespace weft::input {
namespace {

std::string_view without_plus(std::string_view word) {
  return word.size() > 1 && word[0] == '+' && word[1] != '-' ? word.substr(1) : word;
}

}  // namespace

std::optional<double> to_real(std::string_view word) {
  std::string text(without_plus(word));
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  if (const std::size_t sign = text.find_last_of("+-");
      sign != std::string::npos && text.size() - sign == 4 && text.find('.') < sign &&
      text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, "e");
  }
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  // strtod tells underflow, which is a fine zero, from overflow.
  return error == std::errc::result_out_of_range ? std::strtod(text.c_str(), nullptr) : value;
}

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
