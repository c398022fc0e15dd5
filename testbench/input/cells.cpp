#include "cells.h"

#include <algorithm>
#include <cmath>

#include "weft/system/real.h"
#include "weft/system/spelling.h"

namespace weft::input {

bool split_cells(std::string_view text, char delimiter, bool quoted,
                 std::vector<std::string>& cells) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' && quoted && text.substr(i + 1).starts_with('"')) {
      cells.back() += text[i++];
    } else if (c == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (c != delimiter || quoted) {
      cells.back() += c;
    } else if (c != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  return quoted;
}

std::optional<WholeReal> to_whole_real(std::string_view cell) {
  const std::optional<double> real = to_real(cell);
  if (!real || *real < 0 || *real > 1e15 || *real != std::floor(*real)) return std::nullopt;
  const auto value = static_cast<std::uint64_t>(*real);
  cell.remove_prefix(std::min(cell.find_first_not_of("+-0."), cell.size()));
  const std::string_view mantissa = cell.substr(0, cell.find_first_not_of("0123456789."));
  const std::size_t digits = mantissa.size() - std::ranges::count(mantissa, '.');
  return WholeReal{value, value == 0 || digits >= std::to_string(value).size()};
}

}  // namespace weft::input
