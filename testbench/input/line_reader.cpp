#include "line_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <istream>

#include "weft/system/error.h"

namespace weft::input {
namespace {

constexpr std::size_t kBlockBytes = 1U << 16U;
constexpr std::size_t kMaxLineBytes = 1U << 20U;
constexpr int kEnd = -1;

bool is_compressed(std::string_view start) {
  constexpr std::string_view kMagic[] = {"\x1f\x8b", "\xfd\x37zXZ", "PK\x03\x04", "BZh",
                                         "\x28\xb5\x2f\xfd"};
  return std::ranges::any_of(kMagic, [&](std::string_view m) { return start.starts_with(m); });
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done != 0) text.replace(0, done, replaced);
}

/// What the lines may hold besides ASCII, outside comments and titles.
struct Lookalike {
  int utf16;
  std::string_view utf8;
  std::string_view meaning;
};

// Files that were joined end to end have their marks in the middle.
constexpr Lookalike kLookalikes[] = {{0x00a0, "\u00a0", " "},  // No-break space.
                                     {0x202f, "\u202f", " "},  // A narrow one.
                                     {0x2212, "\u2212", "-"},  // Minus sign.
                                     {0xfeff, "\ufeff", ""},   // Byte-order mark.
                                     {0x001a, "\x1a", " "}};   // DOS's end of a file.

}  // namespace

LineReader::LineReader(std::istream& stream, std::string name)
    : stream_(stream), name_(std::move(name)) {
  refill();
  if (is_compressed(block_)) {
    fail("the file is compressed, or a workbook; unpack it, or save it as text");
  }
  if (block_.starts_with("\xff\xfe")) encoding_ = Encoding::kUtf16Little;
  if (block_.starts_with("\xfe\xff")) encoding_ = Encoding::kUtf16Big;
  if (encoding_ != Encoding::kBytes) taken_ = 2;
}

bool LineReader::refill() {
  block_.resize(kBlockBytes);
  stream_.read(block_.data(), static_cast<std::streamsize>(kBlockBytes));
  if (stream_.bad()) {
    throw InputError(fmt::format("{}: cannot read it: {}", name_, std::strerror(errno)));
  }
  block_.resize(static_cast<std::size_t>(stream_.gcount()));
  taken_ = 0;
  return !block_.empty();
}

int LineReader::next_byte() {
  if (taken_ == block_.size() && !refill()) return kEnd;
  return static_cast<unsigned char>(block_[taken_++]);
}

int LineReader::next_character() {
  const int first = next_byte();
  if (encoding_ == Encoding::kBytes || first == kEnd) return first;
  const int second = next_byte();
  if (second == kEnd) return kEnd;
  return encoding_ == Encoding::kUtf16Little ? (second << 8) | first : (first << 8) | second;
}

void LineReader::add(int character) {
  if (character == 0) {
    fail(
        "the line has a zero byte; the file is damaged, binary, or UTF-16 with no byte-order mark");
  }
  if (line_.size() >= kMaxLineBytes) {
    fail(fmt::format("the line is longer than {} bytes; is this a text file?", kMaxLineBytes));
  }
  if (encoding_ == Encoding::kBytes || character < 0x80) {
    line_.push_back(static_cast<char>(character));
    return;
  }
  const auto* const known = std::ranges::find(kLookalikes, character, &Lookalike::utf16);
  line_ += known == std::end(kLookalikes) ? "?" : known->meaning;
}

bool LineReader::next() {
  line_.clear();
  words_.clear();
  int c = next_character();
  if (after_carriage_return_ && c == '\n') c = next_character();
  if (c == kEnd) return false;
  ++number_;
  for (; c != kEnd && c != '\n' && c != '\r'; c = next_character()) add(c);
  after_carriage_return_ = c == '\r';
  split();
  return true;
}

void LineReader::split() {
  for (const Lookalike& each : kLookalikes) replace_all(line_, each.utf8, each.meaning);
  constexpr std::string_view kSpace = " \t\f\v";
  const std::string_view line = line_;
  for (std::size_t start = 0; (start = line.find_first_not_of(kSpace, start)) != line.npos;) {
    const std::size_t end = std::min(line.find_first_of(kSpace, start), line.size());
    words_.push_back(line.substr(start, end - start));
    start = end;
  }
}

void LineReader::drop_comment(char mark) {
  words_.erase(std::ranges::find(words_, mark, [](std::string_view word) { return word[0]; }),
               words_.end());
}

void LineReader::fail_at(std::uint64_t line, const std::string& cause) const {
  throw InputError(fmt::format("{}:{}: {}", name_, std::max<std::uint64_t>(line, 1), cause));
}

}  // namespace weft::input
