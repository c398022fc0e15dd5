#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace weft::input {

/// Adds `text` to the last of `cells` and starts new ones, by RFC 4180. Takes and returns whether
/// a quoted cell is open. A delimiter of ' ' stands for any run of spaces.
bool split_cells(std::string_view text, char delimiter, bool quoted,
                 std::vector<std::string>& cells);

}  // namespace weft::input
