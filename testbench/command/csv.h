#pragma once
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "record.h"

namespace weft::testbench {

/// A title row and a row for each record, as RFC 4180 quotes them. The columns are `first_columns`
/// and then, sorted, every other key that holds a number, a text or a list of words. A text that a
/// spreadsheet would take for a formula gets an apostrophe in front.
class CsvTable {
 public:
  explicit CsvTable(std::vector<std::string> first_columns);

  /// Adds or replaces a row. Rows stand in the order of their places.
  void set(std::size_t place, const Record& record);

  /// Formats only the rows that were set since the last call, unless one brought a new column.
  [[nodiscard]] std::string text();

 private:
  struct Line {
    std::map<std::string, std::string> cells;
    std::string text;  ///< Empty while it is out of date.
  };

  std::vector<std::string> first_columns_;
  std::set<std::string> other_columns_;
  std::map<std::size_t, Line> lines_;
};

}  // namespace weft::testbench
