// Edge lists as SNAP, NetworkX and spreadsheets write them: a source, a target and perhaps a weight
// on each line.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <span>

#include "cells.h"
#include "formats.h"
#include "weft/system/real.h"
#include "weft/system/spelling.h"
#include "weft/system/whole_number.h"

namespace weft::input {
namespace {

/// Lines of text before the first edge, besides comments: titles and the header.
constexpr unsigned kMaxHeadings = 5;
constexpr std::size_t kAbsent = SIZE_MAX;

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

/// Whether `word` starts with a cell such as #N/A, #DIV/0! or #NAME?, which looks like a comment.
bool starts_with_error_cell(std::string_view word) {
  if (word.starts_with('"')) word.remove_prefix(1);
  if (!word.starts_with('#')) return false;
  const std::string_view name = word.substr(1, word.find_first_of(",;\"") - 1);
  return name == "N/A" ||
         (name.size() > 1 && (name.ends_with('!') || name.ends_with('?')) &&
          name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") == name.size() - 1);
}

class Parser {
 public:
  Parser(LineReader& lines, std::vector<std::string>& warnings, std::uint64_t most_vertices)
      : lines_(lines), warnings_(warnings), most_vertices_(most_vertices) {}

  SparseMatrix parse() {
    do {
      read_fields();
      if (fields_.empty()) continue;
      edges_.empty() && is_heading() ? read_heading() : read_edge();
    } while (lines_.next());
    if (edges_.empty()) fail_without_edges();
    check_is_no_matrix();
    check_weights_are_clear();
    warn_of_skipped_lines();
    return renumber();
  }

 private:
  /// Leaves none for a comment or a blank row.
  void read_fields() {
    fields_.clear();
    if (!lines_.words().empty() && is_banner(lines_)) {
      lines_.fail("a Matrix Market file must start with this line; remove what is above it");
    }
    if (!lines_.words().empty() && starts_with_error_cell(lines_.words()[0])) {
      lines_.fail(fmt::format("{} starts with a spreadsheet's error; mend or delete the row",
                              quoted_line()));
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
    split_line(text);
    while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
    if (!fields_.empty() && fields_[0].starts_with('#')) fields_.clear();
  }

  void split_line(std::string_view text) {
    cells_.clear();
    has_open_quote_ = false;
    const auto add_cells = [&](std::string_view part) {
      cells_.emplace_back();
      has_open_quote_ = split_cells(part, separator_, false, cells_) || has_open_quote_;
    };
    if (separator_ == ' ') {
      std::ranges::for_each(lines_.words(), add_cells);
    } else {
      add_cells(text);
    }
    for (const std::string& cell : cells_) fields_.push_back(trim(cell));
  }

  /// A damaged first edge still has a number in one of its two places.
  [[nodiscard]] bool is_heading() const {
    const auto is_text = [&](std::size_t i) { return i >= fields_.size() || !to_real(fields_[i]); };
    return is_text(columns_.source) && is_text(columns_.target);
  }

  void read_heading() {
    if (lower(lines_.text()).find("%matrixmarket") != std::string::npos) {
      lines_.fail(
          fmt::format("{} has something before %%MatrixMarket; remove that", quoted_line()));
    }
    if (headings_++ == 0) {
      first_heading_ = lines_.text();
      first_heading_line_ = lines_.number();
    }
    if (headings_ > kMaxHeadings) fail_without_edges();
    const Columns named = named_columns();
    if (named.source == kAbsent || named.target == kAbsent) {
      skipped_.push_back(fmt::format("{} (line {})", quoted_line(), lines_.number()));
      return;
    }
    skipped_.clear();  // What stands above a header is a title.
    columns_ = named;
    named_fields_ = fields_.size();
  }

  /// They may be edges between vertices that have names.
  void warn_of_skipped_lines() const {
    if (skipped_.empty()) return;
    warnings_.push_back(fmt::format(
        "{}: skipped {} as text; an edge needs two numbers, a header the names 'source' and "
        "'target', and a comment a '#'",
        lines_.name(), join(skipped_)));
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
    if (has_open_quote_) lines_.fail(fmt::format("a quote in {} is never closed", quoted_line()));
    if (edges_.size() == kMaxEntries) lines_.fail(fmt::format("more than {} edges", kMaxEntries));
    edges_.push_back({id("source", fields_[columns_.source]),
                      id("target", fields_[columns_.target]),
                      has_weights_ ? weight(fields_[columns_.weight]) : 1});
    // Each edge may bring two vertices. The margin keeps counts rare in a graph near the limit.
    if (ids_.size() + 2 * (edges_.size() - counted_edges_) > most_vertices_ + most_vertices_ / 8) {
      count_vertices();
    }
  }

  [[nodiscard]] std::uint64_t id(const char* what, std::string_view field) const {
    if (const std::optional<std::uint64_t> plain = whole_number(field)) return *plain;
    // Array languages write ids as they write values.
    if (const std::optional<WholeReal> real = to_whole_real(field)) {
      if (may_be_grouped(field)) {
        lines_.fail(
            fmt::format("the {} {} may mean thousands or decimals; write it with digits only", what,
                        in_quotes(field)));
      }
      if (real->has_every_digit) return real->value;
      lines_.fail(
          fmt::format("the {} {} may have been rounded, which would merge vertices; export the ids "
                      "again with all their digits",
                      what, in_quotes(field)));
    }
    lines_.fail(fmt::format("the {} {} is not a vertex's id; write plain digits, from 0 to {}",
                            what, in_quotes(field), UINT64_MAX));
  }

  [[nodiscard]] double weight(std::string_view field) {
    std::string text(field);
    if (separator_ == ';') {
      note_point(field);
      std::ranges::replace(text, ',', '.');
    }
    const std::optional<double> real = to_real(text);
    if (real && std::isfinite(*real)) return *real;
    lines_.fail(
        fmt::format("the weight {} is not a finite number{}", in_quotes(field),
                    field.find(',') == field.npos ? "" : "; write a decimal point and no commas"));
  }

  /// Spreadsheets that write semicolons mostly put points between thousands. So 1.250 has decimals
  /// only if another weight, such as 0.5, shows that this file's point is decimal.
  void note_point(std::string_view field) {
    if (!may_be_grouped(field)) {
      has_decimal_point_ = has_decimal_point_ || field.find('.') != field.npos;
    } else if (unclear_weight_.empty()) {
      unclear_weight_ = field;
      unclear_weight_line_ = lines_.number();
    }
  }

  void check_weights_are_clear() const {
    if (has_decimal_point_ || unclear_weight_.empty()) return;
    lines_.fail_at(unclear_weight_line_,
                   fmt::format("the weight {} may mean thousands or decimals; between semicolons, "
                               "write a decimal comma and no points",
                               in_quotes(unclear_weight_)));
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

  /// Brings `ids_` up to date.
  void count_vertices() {
    const std::ptrdiff_t known = std::ssize(ids_);
    ids_.reserve(ids_.size() + 2 * (edges_.size() - counted_edges_));
    for (const Edge& edge : std::span(edges_).subspan(counted_edges_)) {
      ids_.insert(ids_.end(), {edge.source, edge.target});
    }
    counted_edges_ = edges_.size();
    std::sort(ids_.begin() + known, ids_.end());
    std::ranges::inplace_merge(ids_, ids_.begin() + known);
    ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
    if (ids_.size() <= most_vertices_) return;
    lines_.fail(fmt::format("the graph has {} vertices up to here; the limit is {}", ids_.size(),
                            most_vertices_));
  }

  SparseMatrix renumber() {
    count_vertices();
    const auto number = [&](std::uint64_t vertex) {
      return static_cast<std::uint32_t>(std::ranges::lower_bound(ids_, vertex) - ids_.begin());
    };
    std::vector<Entry> entries;
    entries.reserve(edges_.size());
    for (const Edge& edge : edges_) {
      entries.push_back({number(edge.source), number(edge.target), edge.weight});
    }
    return compress(ids_.size(), ids_.size(), std::move(entries));
  }

  LineReader& lines_;
  std::vector<std::string>& warnings_;
  std::uint64_t most_vertices_;
  std::vector<std::string> cells_;
  bool has_open_quote_ = false;
  std::vector<std::string_view> fields_;
  char separator_ = ' ';  ///< The first edge's holds for the rest. A space stands for tabs too.
  Columns columns_;
  std::size_t named_fields_ = 0;  ///< Of a header that names the source and the target.
  unsigned headings_ = 0;
  std::vector<std::string> skipped_;  ///< The headings that are neither a header nor above one.
  std::string first_heading_;
  std::uint64_t first_heading_line_ = 0;
  std::uint64_t first_line_ = 0;  ///< Of the edges.
  bool has_weights_ = false;
  bool has_decimal_point_ = false;
  std::string unclear_weight_;  ///< The first.
  std::uint64_t unclear_weight_line_ = 0;
  std::vector<Edge> edges_;
  std::vector<std::uint64_t> ids_;  ///< Of the first `counted_edges_`: ascending, and each once.
  std::size_t counted_edges_ = 0;
};

}  // namespace

SparseMatrix parse_edge_list(LineReader& lines, std::vector<std::string>& warnings,
                             std::uint64_t most_vertices) {
  return Parser(lines, warnings, most_vertices).parse();
}

}  // namespace weft::input
