#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::input {

/// Adds `text` to the last of `cells` and starts new ones, by RFC 4180. Takes and returns whether
/// a quoted cell is open. A delimiter of ' ' stands for any run of spaces.
bool split_cells(std::string_view text, char delimiter, bool quoted,
                 std::vector<std::string>& cells);

/// A whole number with a point or an exponent.
struct WholeReal {
  std::uint64_t value;
  bool has_every_digit;  ///< As 1.200e+03 has. 1.2e+03 may have been rounded.
};

/// Empty unless `cell` is one, from 0 to 10^15. Past that, a double loses digits.
std::optional<WholeReal> to_whole_real(std::string_view cell);

}  // namespace weft::input
