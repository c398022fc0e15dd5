#pragma once
#include <charconv>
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

inline bool has_hex_prefix(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X");
}

/// All of `text`. In base 16 it may start with 0x.
template <typename Number = std::uint64_t>
std::optional<Number> whole_number(std::string_view text, int base = 10) {
  if (base == 16 && has_hex_prefix(text)) text.remove_prefix(2);
  Number value = 0;
  const char* const first = text.data();
  const char* const end = first + text.size();
  const auto [stop, error] = std::from_chars(first, end, value, base);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

/// A whole number with a point or an exponent.
struct WholeReal {
  std::uint64_t value;
  bool has_every_digit;  ///< As 1.200e+03 has. 1.2e+03 may have been rounded.
};

/// Empty unless `cell` is one, from 0 to 10^15. Past that, a double loses digits.
std::optional<WholeReal> to_whole_real(std::string_view cell);

}  // namespace weft::input
