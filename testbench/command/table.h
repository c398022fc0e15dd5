#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace weft::testbench {

/// Rows of text, printed in columns as wide as their contents.
class Table {
 public:
  /// The first `text_columns` are aligned left and the others, which hold numbers, right.
  explicit Table(std::size_t text_columns) : text_columns_(text_columns) {}

  /// An empty row is a blank line.
  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  void print(const std::string& indent = "") const;

 private:
  std::size_t text_columns_;
  std::vector<std::vector<std::string>> rows_;
};

/// "1,234,567".
std::string with_commas(std::uint64_t number);

/// "1,235" for 1234.6.
std::string rounded(double number);

/// "42%" for 0.42.
std::string percent(double share);

}  // namespace weft::testbench
