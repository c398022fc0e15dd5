#pragma once
#include <string>
#include <string_view>

namespace weft {

/// Says why this PE ends: to `weft run`, which prints the first PE's alone, if Settings::error_file
/// is its file, and otherwise on standard error. It takes no lock, which the host code may hold.
[[gnu::visibility("default")]] void leave_last_words(const std::string& error_file, int status,
                                                     std::string_view message);

}  // namespace weft
