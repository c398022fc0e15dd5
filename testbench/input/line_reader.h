#pragma once
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace weft::input {

/// Streams a text file as lines of words, however it was saved: any line ending, a byte-order mark,
/// UTF-16, tabs and no-break spaces. Its memory is bounded by the longest line that it accepts.
class LineReader {
 public:
  /// `name` is what error messages call the stream. Throws InputError for a compressed file.
  LineReader(std::istream& stream, std::string name);

  /// Moves to the next line. False at the end of the file.
  bool next();

  /// Forgets the current line's words from the first one that starts with `mark`.
  void drop_comment(char mark);

  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view text() const { return line_; }
  [[nodiscard]] std::uint64_t number() const { return number_; }

  /// Throws InputError: "NAME:LINE: CAUSE".
  [[noreturn]] void fail(const std::string& cause) const { fail_at(number_, cause); }
  [[noreturn]] void fail_at(std::uint64_t line, const std::string& cause) const;

 private:
  enum class Encoding : std::uint8_t { kBytes, kUtf16Little, kUtf16Big };

  bool refill();
  int next_byte();
  int next_character();
  void add(int character);
  void split();

  std::istream& stream_;
  std::string name_;
  std::string block_;
  std::size_t taken_ = 0;
  Encoding encoding_ = Encoding::kBytes;
  bool after_carriage_return_ = false;
  std::string line_;
  std::vector<std::string_view> words_;
  std::uint64_t number_ = 0;
};

}  // namespace weft::input
