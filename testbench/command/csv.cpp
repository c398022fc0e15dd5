#include "csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

std::string text_cell(const std::string& text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  const bool is_formula =
      start != std::string::npos && std::string_view("=+-@").find(text[start]) != std::string::npos;
  // Some spreadsheets split at semicolons or tabs.
  const bool needs_quotes = text.find_first_of(",;\"\t\r\n") != std::string::npos;
  std::string cell = needs_quotes ? "\"" : "";
  if (is_formula) cell += '\'';
  for (const char each : text) cell.append(each == '"' ? 2 : 1, each);
  return needs_quotes ? cell + '"' : cell;
}

/// Empty for a value that has no place in a table.
template <typename Value>
std::optional<std::string> cell_of(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return fmt::format("{}", value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return text_cell(value);
  } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
    return text_cell(join(value, " "));
  } else {
    return std::nullopt;
  }
}

}  // namespace

CsvTable::CsvTable(std::vector<std::string> first_columns)
    : first_columns_(std::move(first_columns)) {}

void CsvTable::set(std::size_t place, const Record& record) {
  const std::size_t columns_before = other_columns_.size();
  Line& line = lines_[place] = {};
  for (const auto& [key, value] : record.fields()) {
    const auto cell = std::visit([](const auto& held) { return cell_of(held); }, value);
    if (!cell) continue;
    line.cells[key] = *cell;
    other_columns_.insert(key);
  }
  for (const std::string& column : first_columns_) other_columns_.erase(column);
  if (other_columns_.size() == columns_before) return;
  for (auto& each : lines_) each.second.text.clear();
}

std::string CsvTable::text() {
  std::vector<std::string> columns = first_columns_;
  columns.insert(columns.end(), other_columns_.begin(), other_columns_.end());
  std::vector<std::string> cells(columns.size());
  std::ranges::transform(columns, cells.begin(), text_cell);
  std::string whole = join(cells, ",") + '\n';
  for (auto& each : lines_) {
    Line& line = each.second;
    if (line.text.empty()) {
      std::ranges::transform(columns, cells.begin(),
                             [&](const auto& column) { return line.cells[column]; });
      line.text = join(cells, ",") + '\n';
    }
    whole += line.text;
  }
  return whole;
}

}  // namespace weft::testbench
