// Edge lists as SNAP, NetworkX and spreadsheets write them: a source, a target and perhaps a weight
// on each line.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "formats.h"
#include "weft/system/spelling.h"

namespace weft::input {
namespace {

/// Lines of text before the first edge, besides comments: titles and the header.
constexpr unsigned kMaxHeadings = 5;
constexpr std::size_t kAbsent = SIZE_MAX;
/// Past this, a number with a point or an exponent may have lost its last digits.
constexpr double kMaxRealId = 1e15;

struct Edge {
  std::uint64_t source;
  std::uint64_t target;
  double weight;
};

/// Which field of a line holds what.
struct Columns {
  std::size_t source = 0;
  std::size_t target = 1;
  std::size_t weight = 2;
};

std::string_view unquoted(std::string_view field) {
  field = trim(field);
  const bool is_quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return is_quoted ? trim(field.substr(1, field.size() - 2)) : field;
}

/// Cuts at each `separator` outside double quotes.
void split(std::string_view text, char separator, std::vector<std::string_view>& fields) {
  bool is_quoted = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size() && text[i] == '"') is_quoted = !is_quoted;
    if (i < text.size() && (is_quoted || text[i] != separator)) continue;
    fields.push_back(unquoted(text.substr(start, i - start)));
    start = i + 1;
  }
}

class Parser {
 public:
  explicit Parser(LineReader& lines) : lines_(lines) {}

  SparseMatrix parse() {
    do {
      read_fields();
      if (fields_.empty()) continue;
      edges_.empty() && is_heading() ? read_heading() : read_edge();
    } while (lines_.next());
    if (edges_.empty()) fail_without_edges();
    check_is_no_matrix();
    return renumber();
  }

 private:
  /// Leaves none for a comment or a blank row.
  void read_fields() {
    fields_.clear();
    if (!lines_.words().empty() && is_banner(lines_)) {
      lines_.fail("a Matrix Market file must start with this line; remove what is above it");
    }
    if (edges_.empty()) read_commented_header();
    lines_.drop_comment('#');
    lines_.drop_comment('%');
    const auto& words = lines_.words();
    if (words.empty()) return;
    const std::string_view text(words.front().begin(), words.back().end());
    if (edges_.empty()) {
      // After two numbers, a comma is a part of the third.
      const bool is_spaced = words.size() >= 3 && to_real(words[0]) && to_real(words[1]);
      const std::size_t semicolon = text.find(';');
      const std::size_t comma = is_spaced ? text.npos : text.find(',');
      separator_ = comma < semicolon ? ',' : (semicolon != text.npos ? ';' : ' ');
    }
    if (separator_ == ' ') {
      for (const std::string_view word : words) fields_.push_back(unquoted(word));
    } else {
      split(text, separator_, fields_);
    }
    while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
    if (!fields_.empty() && fields_[0].starts_with('#')) fields_.clear();
  }

  /// A damaged first edge still has a number in one of its two places.
  [[nodiscard]] bool is_heading() const {
    const auto is_text = [&](std::size_t i) { return i >= fields_.size() || !to_real(fields_[i]); };
    return is_text(columns_.source) && is_text(columns_.target);
  }

  void read_heading() {
    if (headings_++ == 0) {
      first_heading_ = lines_.text();
      first_heading_line_ = lines_.number();
    }
    if (headings_ > kMaxHeadings) fail_without_edges();
    const Columns named = named_columns();
    if (named.source == kAbsent || named.target == kAbsent) return;
    columns_ = named;
    named_fields_ = fields_.size();
  }

  /// SNAP's header is a comment. One that holds anything but the columns' names is prose.
  void read_commented_header() {
    if (lines_.words().empty() || lines_.words()[0] != "#") return;
    fields_.assign(lines_.words().begin() + 1, lines_.words().end());
    const Columns named = named_columns();
    const bool names_weight = named.weight != kAbsent;
    if (named.source != kAbsent && named.target != kAbsent &&
        fields_.size() == (names_weight ? 3 : 2)) {
      columns_ = {named.source, named.target, names_weight ? named.weight : 2};
    }
    fields_.clear();
  }

  [[nodiscard]] Columns named_columns() const {
    return {find({"source", "src", "from", "fromnodeid"}),
            find({"target", "dst", "destination", "to", "tonodeid"}), find({"weight", "value"})};
  }

  /// The first field with one of `names`.
  [[nodiscard]] std::size_t find(std::initializer_list<std::string_view> names) const {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (std::ranges::count(names, lower(fields_[i])) != 0) return i;
    }
    return kAbsent;
  }

  void read_edge() {
    if (edges_.empty()) {
      first_line_ = lines_.number();
      has_weights_ = columns_.weight < fields_.size() && !fields_[columns_.weight].empty();
    }
    if (fields_.size() <= std::max(columns_.source, columns_.target)) {
      lines_.fail(fmt::format("expected an edge's source and target, but found {}", quoted_line()));
    }
    if (named_fields_ == 0 && fields_.size() > 3) {
      lines_.fail(fmt::format(
          "expected a source, a target and at most a weight, but found {}; for more columns, add "
          "a header that names 'source', 'target' and 'weight'",
          quoted_line()));
    }
    if (named_fields_ != 0 && fields_.size() > named_fields_) {
      lines_.fail(fmt::format("the header names {} columns, but {} has {}", named_fields_,
                              quoted_line(), fields_.size()));
    }
    if (has_weights_ != (columns_.weight < fields_.size() && !fields_[columns_.weight].empty())) {
      lines_.fail(fmt::format("{} has {} weight, unlike line {}; give one to every edge or to none",
                              quoted_line(), has_weights_ ? "no" : "a", first_line_));
    }
    if (edges_.size() == kMaxEntries) lines_.fail(fmt::format("more than {} edges", kMaxEntries));
    edges_.push_back({id("source", fields_[columns_.source]),
                      id("target", fields_[columns_.target]),
                      has_weights_ ? weight(fields_[columns_.weight]) : 1});
  }

  [[nodiscard]] std::uint64_t id(const char* what, std::string_view field) const {
    std::uint64_t number = 0;
    const auto [stop, error] = std::from_chars(field.data(), field.data() + field.size(), number);
    if (error == std::errc{} && stop == field.data() + field.size()) return number;
    // Array languages write ids as they write values. But 1.000 may well mean a thousand.
    const bool may_be_grouped = field.size() > 4 && field.find('.') == field.size() - 4;
    const std::optional<double> real = to_real(field);
    if (!may_be_grouped && real && *real >= 0 && *real <= kMaxRealId &&
        *real == std::floor(*real)) {
      return static_cast<std::uint64_t>(*real);
    }
    lines_.fail(fmt::format("the {} {} is not a vertex's id; write plain digits, from 0 to {}",
                            what, in_quotes(field), UINT64_MAX));
  }

  [[nodiscard]] double weight(std::string_view field) const {
    std::string text(field);
    if (separator_ == ';') std::ranges::replace(text, ',', '.');
    const std::optional<double> real = to_real(text);
    if (real && std::isfinite(*real)) return *real;
    lines_.fail(
        fmt::format("the weight {} is not a finite number{}", in_quotes(field),
                    field.find(',') == field.npos ? "" : "; write a decimal point and no commas"));
  }

  [[nodiscard]] std::string quoted_line() const { return in_quotes(lines_.text()); }

  [[noreturn]] void fail_without_edges() const {
    if (headings_ == 0) lines_.fail("the file has only comments, and no edge such as '0 1'");
    lines_.fail_at(first_heading_line_,
                   fmt::format("neither a Matrix Market file nor an edge list: no edge of two "
                               "numbers, such as '0 1', follows {}",
                               in_quotes(first_heading_)));
  }

  /// Without its banner, a matrix's size line would pass for an edge.
  void check_is_no_matrix() const {
    const Edge& size = edges_.front();
    const auto is_inside = [&](const Edge& edge) {
      return edge.source - 1 < size.source && edge.target - 1 < size.target;
    };
    if (headings_ != 0 || separator_ != ' ' || edges_.size() < 3 ||
        size.weight != static_cast<double>(edges_.size() - 1) ||
        !std::ranges::all_of(edges_, is_inside)) {
      return;
    }
    lines_.fail_at(
        first_line_,
        "this looks like the size line of a matrix; start the file with '%%MatrixMarket "
        "matrix coordinate real general', or with 'source target weight' if it is an edge");
  }

  SparseMatrix renumber() {
    std::vector<std::uint64_t> ids;
    ids.reserve(2 * edges_.size());
    for (const Edge& edge : edges_) ids.insert(ids.end(), {edge.source, edge.target});
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    if (ids.size() > kMaxDimension) {
      lines_.fail(
          fmt::format("the graph has {} vertices; the limit is {}", ids.size(), kMaxDimension));
    }
    const auto number = [&](std::uint64_t vertex) {
      return static_cast<std::uint32_t>(std::ranges::lower_bound(ids, vertex) - ids.begin());
    };
    std::vector<Entry> entries;
    entries.reserve(edges_.size());
    for (const Edge& edge : edges_) {
      entries.push_back({number(edge.source), number(edge.target), edge.weight});
    }
    return compress(ids.size(), ids.size(), std::move(entries));
  }

  LineReader& lines_;
  std::vector<std::string_view> fields_;
  char separator_ = ' ';  ///< The first edge's holds for the rest. A space stands for tabs too.
  Columns columns_;
  std::size_t named_fields_ = 0;  ///< Of a header that names the source and the target.
  unsigned headings_ = 0;
  std::string first_heading_;
  std::uint64_t first_heading_line_ = 0;
  std::uint64_t first_line_ = 0;  ///< Of the edges.
  bool has_weights_ = false;
  std::vector<Edge> edges_;
};

}  // namespace

SparseMatrix parse_edge_list(LineReader& lines) { return Parser(lines).parse(); }

}  // namespace weft::input
