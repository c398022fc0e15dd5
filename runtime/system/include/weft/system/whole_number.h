#pragma once
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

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

}  // namespace weft
