#include "cells.h"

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

}  // namespace weft::input
