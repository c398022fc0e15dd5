#include "weft/runtime/last_words.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace weft {
namespace {

/// One write, so that the lines of PEs do not mix.
bool write_at_once(int file, std::string_view text) {
  return write(file, text.data(), text.size()) > 0;
}

}  // namespace

void leave_last_words(const std::string& error_file, int status, std::string_view message) {
  const int file = open(error_file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  const bool is_filed =
      file >= 0 && write_at_once(file, fmt::format("{}{}{}", status, message, '\0'));
  if (file >= 0) close(file);
  if (!is_filed) write_at_once(STDERR_FILENO, fmt::format("weft: {}\n", message));
}

}  // namespace weft
