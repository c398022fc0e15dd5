#include "weft/system/real.h"

#include <charconv>
#include <cstdlib>
#include <string>

namespace weft {

std::optional<double> to_real(std::string_view word) {
  std::string text(word.size() > 1 && word[0] == '+' && word[1] != '-' ? word.substr(1) : word);
  for (char& c : text) c = c == 'D' || c == 'd' ? 'e' : c;
  if (const std::size_t sign = text.find_last_of("+-");
      sign != std::string::npos && text.size() - sign == 4 && text.find('.') < sign &&
      text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, "e");
  }
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  // strtod tells underflow, which is a fine zero, from overflow.
  return error == std::errc::result_out_of_range ? std::strtod(text.c_str(), nullptr) : value;
}

bool may_be_grouped(std::string_view number) {
  if (number.find_first_of("+-") == 0) number.remove_prefix(1);
  return number.size() > 4 && number.size() < 8 && number[0] != '0' &&
         number.find('.') == number.size() - 4 &&
         number.find_first_not_of(".0123456789") == std::string_view::npos;
}

}  // namespace weft
