// Matrix Market files: coordinate or array; real, integer or pattern; general, symmetric or
// skew-symmetric, with the missing triangle filled in.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "formats.h"
#include "weft/system/real.h"
#include "weft/system/spelling.h"
#include "weft/system/whole_number.h"

namespace weft::input {
namespace {

/// Past this many rows, a matrix must be backed by entries: see check_backed_by_entries().
constexpr std::uint64_t kFreeDimension = 10'000'000;

enum class Field : std::uint8_t { kReal, kInteger, kPattern };
enum class Symmetry : std::uint8_t { kGeneral, kSymmetric, kSkew };

class Parser {
 public:
  explicit Parser(LineReader& lines) : lines_(lines) {}

  SparseMatrix parse() {
    read_banner();
    read_size();
    for (std::uint64_t done = 0; done < declared_; ++done) {
      if (!next_data_line()) {
        lines_.fail(fmt::format("the file ends after {} of the {} entries that line {} declares",
                                done, declared_, size_line_));
      }
      dense_ ? read_array_entry() : read_coordinate_entry();
    }
    if (next_data_line()) {
      lines_.fail(
          fmt::format("more entries than the {} that line {} declares", declared_, size_line_));
    }
    check_backed_by_entries();
    check_no_pair_is_stored_twice();
    return compress(rows_, columns_, std::move(entries_));
  }

 private:
  void read_banner() {
    constexpr const char* kExample = "%%MatrixMarket matrix coordinate real general";
    const auto& words = lines_.words();
    if (words.size() != 5) {
      lines_.fail(fmt::format("the first line has {} words, but needs five, such as '{}'",
                              words.size(), kExample));
    }
    choose("object", words[1], {"matrix"});
    dense_ = choose("format", words[2], {"coordinate", "array"}) == 1;
    field_ = lower(words[3]) == "double"
                 ? Field::kReal
                 : static_cast<Field>(choose("field", words[3], {"real", "integer", "pattern"}));
    symmetry_ = static_cast<Symmetry>(
        choose("symmetry", words[4], {"general", "symmetric", "skew-symmetric"}));
    if (dense_ && field_ == Field::kPattern) {
      lines_.fail("an array lists values, so its field cannot be 'pattern'");
    }
  }

  unsigned choose(const char* what, std::string_view word, const std::vector<std::string>& known) {
    const auto found = std::ranges::find(known, lower(word));
    if (found != known.end()) return static_cast<unsigned>(found - known.begin());
    lines_.fail(
        fmt::format("the {} {} is not supported; use {}", what, in_quotes(word), join(known)));
  }

  void read_size() {
    if (!next_data_line())
      lines_.fail("the file ends before the line that gives the matrix's size");
    size_line_ = lines_.number();
    expect_words(dense_ ? 2 : 3, dense_ ? "rows and columns" : "rows, columns and entries");
    rows_ = whole_number(0, "row count", 1, kMaxDimension);
    columns_ = whole_number(1, "column count", 1, kMaxDimension);
    if (symmetry_ != Symmetry::kGeneral && rows_ != columns_) {
      lines_.fail(fmt::format("a matrix with symmetry must be square, but this one is {} by {}",
                              rows_, columns_));
    }
    if (!dense_) {
      declared_ = whole_number(2, "entry count", 0, kMaxEntries);
      return;
    }
    next_row_ = first_stored_row(0);
    declared_ = symmetry_ == Symmetry::kGeneral ? rows_ * columns_
                                                : (rows_ - next_row_) * (rows_ - next_row_ + 1) / 2;
    if (declared_ > kMaxEntries) {
      lines_.fail(fmt::format("the array has {} entries; the limit is {}", declared_, kMaxEntries));
    }
  }

  void read_coordinate_entry() {
    const bool pattern = field_ == Field::kPattern;
    expect_words(pattern ? 2 : 3, pattern ? "a row and a column" : "a row, a column and a value");
    const std::uint64_t row = whole_number(0, "row", 1, rows_) - 1;
    const std::uint64_t column = whole_number(1, "column", 1, columns_) - 1;
    add(row, column, pattern ? 1.0 : value(2));
  }

  /// An array lists its values column by column.
  void read_array_entry() {
    expect_words(1, "one value");
    if (const double entry = value(0); entry != 0) add(next_row_, next_column_, entry);
    if (++next_row_ == rows_) next_row_ = first_stored_row(++next_column_);
  }

  [[nodiscard]] std::uint64_t first_stored_row(std::uint64_t column) const {
    if (symmetry_ == Symmetry::kGeneral) return 0;
    return symmetry_ == Symmetry::kSkew ? column + 1 : column;
  }

  void add(std::uint64_t row, std::uint64_t column, double entry) {
    const auto i = static_cast<std::uint32_t>(row);
    const auto j = static_cast<std::uint32_t>(column);
    if (symmetry_ == Symmetry::kSkew && i == j && entry != 0) {
      lines_.fail(fmt::format("a skew-symmetric matrix has a zero diagonal, but ({0}, {0}) is {1}",
                              i + 1, entry));
    }
    entries_.push_back({i, j, entry});
    if (symmetry_ == Symmetry::kGeneral || i == j) return;
    entries_.push_back({j, i, symmetry_ == Symmetry::kSkew ? -entry : entry});
    stored_.push_back({i, j, lines_.number()});
    (i > j ? has_lower_ : has_upper_) = true;
  }

  /// A file with symmetry may store either triangle, or some of each. If it stores a pair twice,
  /// adding them would double the matrix, and which reading was meant cannot be known.
  void check_no_pair_is_stored_twice() {
    if (!has_lower_ || !has_upper_) return;
    const auto pair = [](const Stored& s) {
      return std::pair(std::max(s.row, s.column), std::min(s.row, s.column));
    };
    std::ranges::stable_sort(stored_, {}, pair);
    const auto twice = std::ranges::adjacent_find(stored_, [&](const Stored& a, const Stored& b) {
      return pair(a) == pair(b) && a.row != b.row;
    });
    if (twice == stored_.end()) return;
    lines_.fail_at(twice[1].line,
                   fmt::format("({0}, {1}) mirrors ({1}, {0}) on line {2}; keep one triangle, or "
                               "make the first line say 'general'",
                               twice[1].row + 1, twice[1].column + 1, twice->line));
  }

  /// Vectors are as long as the size line says, so a few bytes could otherwise claim gigabytes.
  void check_backed_by_entries() {
    const std::uint64_t longest = std::max(rows_, columns_);
    if (longest <= kFreeDimension || longest / 16 <= entries_.size()) return;
    lines_.fail_at(size_line_,
                   fmt::format("{} by {} with only {} entries: past {} rows or columns, a matrix "
                               "needs an entry for every 16; drop the empty ones",
                               rows_, columns_, entries_.size(), kFreeDimension));
  }

  bool next_data_line() {
    while (lines_.next()) {
      lines_.drop_comment('%');
      if (!lines_.words().empty()) return true;
    }
    return false;
  }

  void expect_words(std::size_t count, const char* what) {
    if (lines_.words().size() == count) return;
    lines_.fail(fmt::format("expected {}, separated by spaces, but found {}", what,
                            in_quotes(lines_.text())));
  }

  std::uint64_t whole_number(std::size_t index, const char* what, std::uint64_t least,
                             std::uint64_t most) {
    const std::string_view word = lines_.words()[index];
    const std::optional<std::uint64_t> plain = weft::whole_number(word);
    if (plain && *plain >= least && *plain <= most) return *plain;
    // Array languages write indices as they write values: 3.000000e+00.
    const std::optional<double> real = to_real(word);
    if (!real || *real != std::floor(*real)) {
      lines_.fail(fmt::format("the {} {} is not a whole number", what, in_quotes(word)));
    }
    if (*real < static_cast<double>(least) || *real > static_cast<double>(most)) {
      lines_.fail(fmt::format("the {} {} is outside {} to {}", what, in_quotes(word), least, most));
    }
    return static_cast<std::uint64_t>(*real);
  }

  double value(std::size_t index) {
    const std::string_view word = lines_.words()[index];
    const std::optional<double> real = to_real(word);
    if (!real) {
      lines_.fail(fmt::format(
          "the value {} is not a number{}", in_quotes(word),
          word.find(',') == std::string_view::npos ? "" : "; write a decimal point and no commas"));
    }
    if (!std::isfinite(*real)) {
      lines_.fail(fmt::format("the value {} is not a finite double", in_quotes(word)));
    }
    if (field_ == Field::kInteger && *real != std::floor(*real)) {
      lines_.fail(fmt::format("the value {} is not an integer; make the first line say 'real'",
                              in_quotes(word)));
    }
    return *real;
  }

  /// An entry off the diagonal of a matrix with symmetry, as the file gives it.
  struct Stored {
    std::uint32_t row;
    std::uint32_t column;
    std::uint64_t line;
  };

  LineReader& lines_;
  bool dense_ = false;
  Field field_ = Field::kReal;
  Symmetry symmetry_ = Symmetry::kGeneral;
  std::uint64_t size_line_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t columns_ = 0;
  std::uint64_t declared_ = 0;
  std::uint64_t next_row_ = 0;
  std::uint64_t next_column_ = 0;
  bool has_lower_ = false;
  bool has_upper_ = false;
  std::vector<Entry> entries_;
  std::vector<Stored> stored_;
};

}  // namespace

bool is_banner(const LineReader& lines) {
  const std::string first = lower(lines.words()[0]);
  return first.starts_with("%%matrixmarket") || first.starts_with("%matrixmarket");
}

SparseMatrix parse_matrix_market(LineReader& lines) { return Parser(lines).parse(); }

}  // namespace weft::input
