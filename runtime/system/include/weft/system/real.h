#pragma once
#include <optional>
#include <string_view>

namespace weft {

/// All of `word` as a number. Also reads a leading +, and what Fortran writes: 1.5D+03, and
/// 1.5-103 when the exponent has three digits. One that is too large is infinite.
std::optional<double> to_real(std::string_view word);

/// Whether the one point of `number` may stand between thousands, as it does in much of the world.
/// So it may in 1.000 and 12.500, but not in 0.125, 1.25 or 1234.000.
bool may_be_grouped(std::string_view number);

}  // namespace weft
