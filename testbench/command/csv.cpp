#include "csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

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

std::string to_csv(const std::vector<Record>& records, std::vector<std::string> first_columns) {
  std::vector<std::map<std::string_view, std::string>> rows;
  std::set<std::string_view> other_columns;
  for (const Record& record : records) {
    auto& row = rows.emplace_back();
    for (const auto& [key, value] : record.fields()) {
      const auto cell = std::visit([](const auto& held) { return cell_of(held); }, value);
      if (!cell) continue;
      row[key] = *cell;
      other_columns.insert(key);
    }
  }
  std::vector<std::string> columns = std::move(first_columns);
  for (const std::string& column : columns) other_columns.erase(column);
  columns.insert(columns.end(), other_columns.begin(), other_columns.end());

  std::vector<std::string> cells(columns.size());
  std::ranges::transform(columns, cells.begin(), text_cell);
  std::string text = join(cells, ",") + '\n';
  for (auto& row : rows) {
    std::ranges::transform(columns, cells.begin(), [&](const auto& column) { return row[column]; });
    text += join(cells, ",") + '\n';
  }
  return text;
}

}  // namespace weft::testbench
