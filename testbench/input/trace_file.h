#pragma once
#include <charconv>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "line_reader.h"
#include "weft/input/trace.h"
#include "xz_buffer.h"

namespace weft::input {

/// The lines of one file of a trace, plain or xz.
class TraceFile {
 public:
  /// Starts at the first line that is not blank. Throws InputError if there is none.
  explicit TraceFile(const std::string& path) : path_(path), buffer_(path), lines_(stream_, path) {
    if (!next()) fail("the file is empty");
  }

  /// Moves to the next line that is not blank. False at the end of the file.
  bool next() {
    while (lines_.next()) {
      if (!lines_.words().empty()) return true;
    }
    if (!buffer_.damage().empty()) lines_.fail(buffer_.damage());
    return false;
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const LineReader& line() const { return lines_; }

  /// Throws InputError: "PATH:LINE: CAUSE". Damage that lies just ahead is the likelier cause.
  [[noreturn]] void fail(const std::string& cause) const { fail_at(lines_.number(), cause); }
  [[noreturn]] void fail_at(std::uint64_t line, const std::string& cause) const {
    lines_.fail_at(line, buffer_.damage().empty() ? cause : buffer_.damage());
  }

 private:
  std::string path_;
  XzBuffer buffer_;
  std::istream stream_{&buffer_};
  LineReader lines_;
};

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

// Each adds the file to `trace`, from its current line on.
void read_csv(TraceFile& file, Trace& trace);
void read_accel_sim_kernel(TraceFile& file, Trace& trace);

}  // namespace weft::input
