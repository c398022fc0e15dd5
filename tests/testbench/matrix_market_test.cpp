#include "weft/input/read_matrix.h"

#include <gmock/gmock.h>

#include <sstream>

#include "weft/system/error.h"

namespace weft::input {
namespace {

using Dense = std::vector<std::vector<double>>;

SparseMatrix parse(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> warnings;
  return read_matrix(stream, "a.mtx", warnings);
}

/// Also checks the promises of SparseMatrix.
Dense dense(const std::string& text) {
  const SparseMatrix matrix = parse(text);
  EXPECT_EQ(matrix.row_start.size(), matrix.rows + 1);
  EXPECT_EQ(matrix.row_start.back(), matrix.value.size());
  Dense rows(matrix.rows, std::vector<double>(matrix.columns));
  for (std::uint32_t row = 0; row < matrix.rows; ++row) {
    for (std::uint32_t k = matrix.row_start[row]; k < matrix.row_start[row + 1]; ++k) {
      EXPECT_TRUE(k == matrix.row_start[row] || matrix.column[k - 1] < matrix.column[k]);
      rows[row].at(matrix.column[k]) = matrix.value[k];
    }
  }
  return rows;
}

std::string file(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}

std::string general(const std::string& body) { return file("coordinate real general", body); }

TEST(MatrixMarket, ReadsEachFieldAndSymmetry) {
  EXPECT_EQ(dense(general("2 3 3\n2 3 -1.5\n1 2 2\n2 1 4\n")), (Dense{{0, 2, 0}, {4, 0, -1.5}}));
  EXPECT_EQ(dense(file("coordinate integer symmetric", "2 2 2\n1 1 3\n2 1 -7\n")),
            (Dense{{3, -7}, {-7, 0}}));
  EXPECT_EQ(dense(file("coordinate real skew-symmetric", "2 2 1\n2 1 5\n")),
            (Dense{{0, -5}, {5, 0}}));
  EXPECT_EQ(dense(file("coordinate pattern symmetric", "2 2 2\n1 2\n2 2\n")),
            (Dense{{0, 1}, {1, 1}}));
  EXPECT_EQ(dense(general("1 2 0\n")), (Dense{{0, 0}}));
}

TEST(MatrixMarket, ReadsArraysColumnByColumn) {
  EXPECT_EQ(dense(file("array real general", "2 2\n1\n2\n0\n4\n")), (Dense{{1, 0}, {2, 4}}));
  EXPECT_EQ(dense(file("array real symmetric", "2 2\n1\n2\n3\n")), (Dense{{1, 2}, {2, 3}}));
  EXPECT_EQ(dense(file("array real skew-symmetric", "3 3\n1\n2\n3\n")),
            (Dense{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
}

TEST(MatrixMarket, AddsRepeatedEntries) {
  EXPECT_EQ(dense(general("1 2 3\n1 2 1\n1 1 5\n1 2 0.25\n")), (Dense{{5, 1.25}}));
}

TEST(MatrixMarket, ReadsNumbersAsOtherLanguagesWriteThem) {
  for (const std::string number :
       {"1500", "+1500.", "1.5E3", "1.5e+003", "1.5D+03", ".15d4", "1.5+003"}) {
    EXPECT_EQ(dense(general("1 1 1\n1.0e0 +1 " + number)), (Dense{{1500}})) << number;
  }
  EXPECT_EQ(dense(general("1 2 2\n1 1 1e-999\n1 2 −2\n")), (Dense{{0, -2}}));
}

TEST(MatrixMarket, ReadsFilesHoweverTheyWereSaved) {
  const Dense expected{{1, 0}, {0, 2}};
  EXPECT_EQ(dense("\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real General \r\n% Note\r\n\r\n"
                  "  2\t2  2\r\n1 1 1 % First\r\n\r\n%\r\n2\u00a0"
                  "2 2\r\n\r\n\x1a"),
            expected);
  EXPECT_EQ(dense("%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1\r2 2 2"), expected);
  std::string utf16 = "\xff\xfe";
  for (const char c : general("2 2 2\r\n1 1 1\r\n2 2 2\r\n")) utf16 += {c, '\0'};
  EXPECT_EQ(dense(utf16), expected);
  utf16.replace(utf16.size() - 8, 2, {'\xa0', '\0', '\x12', '\x22'});  // A space and a minus sign.
  EXPECT_EQ(dense(utf16), (Dense{{1, 0}, {0, -2}}));
}

TEST(MatrixMarket, RefusesWithTheFileTheLineAndTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "a.mtx:1: the file is empty"},
      {"\x1f\x8b\x08", "a.mtx:1: the file is compressed"},
      {{'%', '\0', '%', '\0'}, "a.mtx:1: the line has a zero byte"},
      {std::string(2'000'000, 'x'), "a.mtx:1: the line is longer"},
      {file("coordinate complex general", ""), "a.mtx:1: the field 'complex' is not supported"},
      {file("coordinate real", ""), "a.mtx:1: the first line has 4 words"},
      {general("% Note\n"), "a.mtx:2: the file ends before"},
      {general("2 2\n"), "a.mtx:2: expected rows, columns and entries"},
      {general("0 0 0\n"), "a.mtx:2: the row count '0' is outside 1 to"},
      {general("99999999999999999999 1 1\n"), "a.mtx:2: the row count"},
      {general("90000000 90000000 1\n1 1 1\n"), "a.mtx:2: 90000000 by 90000000 with only 1"},
      {general("9 9 2000000000\n1 1 1\n"), "a.mtx:3: the file ends after 1 of the 2000000000"},
      {general("2 2 1\n1 1 1\n2 2 2\n"), "a.mtx:4: more entries than the 1 that line 2"},
      {general("2 2 1\r\n\r\n0 1 1\r\n"), "a.mtx:4: the row '0' is outside 1 to 2"},
      {general("2 2 1\n1 3 1\n"), "a.mtx:3: the column '3' is outside 1 to 2"},
      {general("2 2 1\n1.5 1 1\n"), "a.mtx:3: the row '1.5' is not a whole number"},
      {general("2 2 1\n1 1\n"), "a.mtx:3: expected a row, a column and a value"},
      {general("2 2 1\n1 1 1,5\n"),
       "a.mtx:3: the value '1,5' is not a number; write a decimal point"},
      {general("2 2 1\n1 1 nan\n"), "a.mtx:3: the value 'nan' is not a finite double"},
      {general("2 2 1\n1 1 1e999\n"), "a.mtx:3: the value '1e999' is not a finite double"},
      {general("2 2 1\n1 1 \x1b[2J\n"), "a.mtx:3: the value '?[2J'"},
      {file("coordinate integer general", "1 1 1\n1 1 0.5\n"),
       "a.mtx:3: the value '0.5' is not an integer"},
      {file("coordinate real symmetric", "2 3 0\n"),
       "a.mtx:2: a matrix with symmetry must be square"},
      {file("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n"),
       "a.mtx:4: (1, 2) mirrors (2, 1) on line 3"},
      {file("coordinate real skew-symmetric", "2 2 1\n2 2 1\n"),
       "a.mtx:3: a skew-symmetric matrix has a zero diagonal"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { parse(bad.first); },
                testing::ThrowsMessage<InputError>(testing::StartsWith(bad.second)));
  }
}

}  // namespace
}  // namespace weft::input
