#include <gtest/gtest.h>

#include <random>

#include "targets.h"

namespace weft::fuzz {
namespace {

/// One slip: a byte or a word that is wrong, missing or extra, a repeated part, or an early end.
void damage(std::string& bytes, std::mt19937& random) {
  static const std::vector<std::string> words = {"\n",
                                                 "\r",
                                                 " ",
                                                 "\t",
                                                 ",",
                                                 ";",
                                                 "\"",
                                                 "#",
                                                 "%",
                                                 "[",
                                                 "]",
                                                 "{",
                                                 "=",
                                                 ".",
                                                 "-",
                                                 "0",
                                                 "1",
                                                 "e",
                                                 "D+",
                                                 "0x",
                                                 "4294967296",
                                                 "1e999",
                                                 "µ",
                                                 "“",
                                                 "nan",
                                                 "\\u",
                                                 "\ufeff",
                                                 "\x1a",
                                                 "\xff",
                                                 "\x1b",
                                                 "18446744073709551615"};
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t length = 1 + random() % 8;
  const std::string& word = words[random() % words.size()];
  switch (random() % 10) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.insert(at, bytes.substr(random() % (bytes.size() + 1), 8 * length));
      break;
    case 2:
    case 3:
      bytes.erase(at, length);
      break;
    case 4:
    case 5:
      bytes.insert(at, word);
      break;
    case 6:
    case 7:
      bytes.replace(at, word.size(), word);
      break;
    default:
      bytes.replace(at, 1, 1, static_cast<char>(random()));
  }
}

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string saved;
  for (const char c : text) saved += c == '\n' ? end : std::string_view(&c, 1);
  return saved;
}

std::string as_utf16(std::string_view ascii, bool is_big_endian) {
  std::string saved = is_big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) saved += is_big_endian ? std::string{0, c} : std::string{c, 0};
  return saved;
}

void expect_same(std::initializer_list<const char*> names,
                 std::string (*save)(const std::string&)) {
  for (const char* const name : names) {
    const Target& target = target_named(name);
    for (const std::string& sample : target.samples) {
      EXPECT_EQ(target.read(save(sample)), target.read(sample)) << name;
    }
  }
}

TEST(Parsers, ADamagedInputIsReadWithinItsPromisesOrRefused) {
  constexpr unsigned kTrials = 600;
  for (const Target& target : targets()) {
    for (const std::string& sample : target.samples) ASSERT_NO_THROW(target.read(sample)) << sample;
    unsigned accepted = 0;
    for (unsigned seed = 0; seed < kTrials; ++seed) {
      std::mt19937 random(seed);
      std::string bytes = target.samples[seed % target.samples.size()];
      for (unsigned slips = 1 + random() % 3; slips != 0; --slips) damage(bytes, random);
      ASSERT_NO_THROW(accepted += feed(target, bytes) ? 1 : 0)
          << target.name << ", seed " << seed << ": " << testing::PrintToString(bytes);
    }
    EXPECT_TRUE(accepted > 0 || target.name == "xz") << target.name;  // It notices any slip.
    EXPECT_LT(accepted, kTrials) << target.name;
  }
}

TEST(Parsers, AFileSavedAnotherWayGivesTheSameResult) {
  const auto files = {"system", "matrix", "edges", "csv", "accelsim", "model", "journal"};
  expect_same(files,
              [](const std::string& text) { return "\ufeff" + with_line_ends(text, "\r\n"); });
  expect_same(files, [](const std::string& text) { return with_line_ends(text, " \t\n\n"); });
  expect_same(files, [](const std::string& text) { return text.substr(0, text.size() - 1); });
  expect_same({"environment"},
              [](const std::string& text) { return with_line_ends(text, "\r\n"); });

  expect_same({"system", "matrix", "edges", "csv", "accelsim", "model"},
              [](const std::string& text) { return with_line_ends(text, "\r"); });

  const auto tables = {"matrix", "edges", "csv", "accelsim"};
  expect_same(tables,
              [](const std::string& text) { return with_line_ends(text, "\r\n\x1a\ufeff"); });
  expect_same(tables, [](const std::string& text) { return as_utf16(text, false); });
  expect_same(tables, [](const std::string& text) { return as_utf16(text, true); });

  expect_same({"matrix", "edges", "csv", "model"}, [](const std::string& text) {
    std::string upper = text;
    for (char& c : upper) c = static_cast<char>(std::toupper(c));
    return upper;
  });
}

}  // namespace
}  // namespace weft::fuzz
