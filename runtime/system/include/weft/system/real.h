#pragma once
#include <optional>
#include <string_view>

namespace weft {

/// All of `word` as a number. Also reads a leading +, and what Fortran writes: 1.5D+03, and
/// 1.5-103 when the exponent has three digits. One that is too large is infinite.
std::optional<double> to_real(std::string_view word);

}  // namespace weft
