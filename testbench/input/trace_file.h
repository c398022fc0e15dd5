#pragma once
#include <istream>
#include <string>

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

// Each adds the file to `trace`, from its current line on.
void read_csv(TraceFile& file, Trace& trace);
void read_accel_sim_kernel(TraceFile& file, Trace& trace);

}  // namespace weft::input
