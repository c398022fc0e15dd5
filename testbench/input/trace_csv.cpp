// A trace as a table, however a spreadsheet saved it.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "cells.h"
#include "trace_file.h"
#include "weft/system/spelling.h"
#include "weft/system/whole_number.h"

namespace weft::input {
namespace {

using Op = TraceAccess::Op;

enum Column : std::uint8_t { kGpu, kOp, kAddress, kBytes, kCycle, kUnit, kOwner, kColumns };
constexpr std::size_t kRequiredColumns = kCycle;
constexpr std::array<std::string_view, kColumns> kColumnNames{"gpu",   "op",   "address", "bytes",
                                                              "cycle", "unit", "owner"};
constexpr std::size_t kAbsent = std::numeric_limits<std::size_t>::max();
constexpr std::uint64_t kMostTitleLines = 100;
constexpr std::size_t kMostQuotedBytes = 1U << 20U;
constexpr std::uint64_t kMostRowBytes = 1U << 30U;
constexpr std::uint64_t kLineBytes = 64;
constexpr std::string_view kGroupMarks = ".,' ";

constexpr std::array<std::pair<std::string_view, Op>, 13> kOps{{{"read", Op::kRead},
                                                                {"write", Op::kWrite},
                                                                {"atomic", Op::kAtomic},
                                                                {"signal", Op::kSignal},
                                                                {"fresh_read", Op::kFreshRead},
                                                                {"refresh", Op::kRefresh},
                                                                {"walk", Op::kWalk},
                                                                {"load", Op::kRead},
                                                                {"store", Op::kWrite},
                                                                {"ld", Op::kRead},
                                                                {"st", Op::kWrite},
                                                                {"r", Op::kRead},
                                                                {"w", Op::kWrite}}};

/// Whether `text` is like 1.4E+14.
bool is_scientific(std::string_view text) {
  const std::size_t e = text.find_first_of("eEdD");
  return e != text.npos && e != 0 && text.find_first_not_of("0123456789.,") == e &&
         text.find_first_of(".,+") != text.npos &&
         text.find_first_not_of("+0123456789", e + 1) == text.npos;
}

/// The digits of a number such as 1,234,567 or 64.00; empty if it is not of that form.
std::string without_formatting(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (const std::size_t point = text.find_last_of(".,");
      point != text.npos && text.size() - point != 4 && text.find(text[point]) == point &&
      text.find_first_not_of('0', point + 1) == text.npos) {
    text = text.substr(0, point);
  }
  std::string digits;
  for (std::size_t mark = 0; (mark = text.find_last_of(kGroupMarks)) != text.npos;) {
    if (text.size() - mark != 4 || mark == 0 || text[0] == '0') return {};
    if (text[mark] != text[text.find_first_of(kGroupMarks)]) return {};
    digits.insert(0, text.substr(mark + 1));
    text = text.substr(0, mark);
  }
  return digits.empty() || text.size() <= 3 ? std::string(text) + digits : "";
}

class CsvReader {
 public:
  CsvReader(TraceFile& file, Trace& trace) : file_(file), trace_(trace) {}

  void read() {
    find_header();
    trace_.has_units = places_[kUnit] != kAbsent;
    trace_.has_owners = places_[kOwner] != kAbsent;
    trace_.first_cycle = std::numeric_limits<std::uint64_t>::max();
    while (file_.next()) {
      if (may_have_comments_ && file_.line().words().front() == "#") continue;
      read_cells();
      if (std::ranges::all_of(cells_, is_blank) || is_header_again()) continue;
      add(read_row());
    }
    if (trace_.accesses.size() == 0) file_.fail("the trace is empty: no row follows the header");
  }

 private:
  using Places = std::array<std::size_t, kColumns>;

  static bool is_blank(const std::string& cell) { return trim(cell).empty(); }

  static std::size_t column_named(std::string_view cell) {
    if (cell.starts_with('#')) cell.remove_prefix(1);
    return std::ranges::find(kColumnNames, lower(trim(cell))) - kColumnNames.begin();
  }

  /// Splits the line at `delimiter`, and returns the required columns that it does not name.
  std::vector<std::string> try_as_header(char delimiter) {
    delimiter_ = delimiter;
    cells_.assign(1, {});
    split_cells(file_.line().text(), delimiter, false, cells_);
    std::vector<std::string> missing;
    for (std::size_t column = 0; column < kRequiredColumns; ++column) {
      if (std::ranges::count(cells_, column, column_named) == 0) {
        missing.emplace_back(kColumnNames[column]);
      }
    }
    return missing;
  }

  void find_header() {
    std::uint64_t nearest_line = file_.line().number();
    const std::uint64_t last_line = nearest_line + kMostTitleLines;
    std::vector<std::string> fewest_missing(kRequiredColumns - 1);
    do {
      for (const char delimiter : {',', ';', '\t', '|', ' '}) {
        std::vector<std::string> missing = try_as_header(delimiter);
        // A title may well list the columns, but then it has other words too.
        const bool is_prose = delimiter == ' ' && std::ranges::any_of(cells_, [](const auto& cell) {
                                return !is_blank(cell) && column_named(cell) == kColumns;
                              });
        if (is_prose) continue;
        if (missing.empty()) return take_header();
        if (missing.size() >= fewest_missing.size()) continue;
        fewest_missing = std::move(missing);
        nearest_line = file_.line().number();
      }
    } while (file_.line().number() < last_line && file_.next());
    file_.fail_at(
        nearest_line,
        fewest_missing.front().empty()
            ? "this is neither an Accel-Sim trace nor a CSV whose header has the columns "
              "gpu, op, address and bytes"
            : fmt::format("the header lacks the column {}; it needs gpu, op, address and bytes",
                          join(fewest_missing, " and ")));
  }

  /// Where the current row, as a header, has each column.
  [[nodiscard]] Places named_places() const {
    Places places;
    places.fill(kAbsent);
    for (std::size_t place = 0; place < cells_.size(); ++place) {
      const std::size_t column = column_named(cells_[place]);
      if (column == kColumns) continue;
      if (places[column] != kAbsent) {
        file_.fail(fmt::format("the header has the column {} twice", kColumnNames[column]));
      }
      places[column] = place;
    }
    return places;
  }

  /// Such a column is not read: `cycles` may as well be a duration.
  void warn_of_near_misses() {
    for (std::size_t column = kRequiredColumns; column < kColumns; ++column) {
      if (places_[column] != kAbsent) continue;
      const std::string known(kColumnNames[column]);
      for (const std::string& cell : cells_) {
        const std::string name = lower(trim(cell));
        if (name.find(known) == name.npos && suggest(name, {known}).empty()) continue;
        trace_.warnings.push_back(
            fmt::format("{}:{}: the column {} is ignored; to have it read, name it '{}'",
                        file_.path(), file_.line().number(), in_quotes(trim(cell)), known));
      }
    }
  }

  void take_header() {
    places_ = named_places();
    header_cells_ = cells_.size();
    warn_of_near_misses();
    // A first column of the user's own may hold anything.
    may_have_comments_ = column_named(cells_.front()) != kColumns;
  }

  void read_cells() {
    row_line_ = file_.line().number();
    cells_.assign(1, {});
    std::size_t row_bytes = 0;
    for (bool quoted = false;
         (quoted = split_cells(file_.line().text(), delimiter_, quoted, cells_));) {
      row_bytes += file_.line().text().size() + 1;
      if (row_bytes > kMostQuotedBytes || !file_.next()) {
        fail("a quote is never closed; is the file truncated?");
      }
      cells_.back() += '\n';
    }
  }

  /// As in files that were joined end to end. Refuses one whose columns differ from the first's.
  [[nodiscard]] bool is_header_again() const {
    if (places_[kGpu] < cells_.size() && whole_number(cells_[places_[kGpu]])) return false;
    const auto names = [&](std::size_t column) {
      return std::ranges::count(cells_, column, column_named) != 0;
    };
    if (!names(kOp) || !names(kAddress)) return false;
    const Places places = named_places();
    for (std::size_t column = 0; column < kColumns; ++column) {
      if (places[column] == places_[column]) continue;
      fail(
          fmt::format("this header differs from the first in the column {}; give files that are "
                      "joined the same columns in the same order",
                      kColumnNames[column]));
    }
    return true;
  }

  [[noreturn]] void fail(const std::string& cause) const { file_.fail_at(row_line_, cause); }

  [[noreturn]] void refuse(Column column, std::string_view why) const {
    fail(fmt::format("{} is {}, {}", kColumnNames[column], in_quotes(cell(column)), why));
  }

  [[nodiscard]] std::string_view cell(Column column) const {
    if (places_[column] >= cells_.size()) {
      fail(fmt::format("the row is truncated: it ends before its {}", kColumnNames[column]));
    }
    std::string_view text = trim(cells_[places_[column]]);
    if (text.starts_with('\'')) text.remove_prefix(1);  // A spreadsheet's mark for text.
    if (text.empty()) fail(fmt::format("the row's {} is empty", kColumnNames[column]));
    return text;
  }

  /// Whether the one mark in a number such as 12.500 may be this file's decimal mark.
  [[nodiscard]] bool may_have_decimals(std::string_view text) const {
    const std::size_t mark = text.find_first_of(kGroupMarks);
    if (mark == text.npos || text.size() - mark != 4) return false;
    const bool is_whole = text.ends_with("000");
    if (text[mark] == '.') return is_whole || delimiter_ == ',';
    return text[mark] == ',' && (delimiter_ == ';' || (is_whole && delimiter_ != ','));
  }

  [[nodiscard]] std::uint64_t formatted_number(Column column) const {
    const std::string_view text = cell(column);
    if (is_scientific(text)) {
      std::string pointed(text);
      std::ranges::replace(pointed, ',', '.');
      const std::optional<WholeReal> real = to_whole_real(pointed);
      if (real && real->has_every_digit) return real->value;
      refuse(column,
             "so a spreadsheet may have rounded it and lost its low digits; "
             "export again with that column formatted as text");
    }
    if (may_have_decimals(text)) {
      refuse(column, "which may mean thousands or decimals; write it with digits only");
    }
    const std::optional<std::uint64_t> value = whole_number(without_formatting(text));
    if (!value) refuse(column, "not a whole number of 64 bits in decimal, or in hex after 0x");
    return *value;
  }

  [[nodiscard]] std::uint64_t number(
      Column column, std::uint64_t least = 0,
      std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const {
    const std::string_view text = cell(column);
    const std::optional<std::uint64_t> plain = whole_number(text, has_hex_prefix(text) ? 16 : 10);
    const std::uint64_t value = plain ? *plain : formatted_number(column);
    if (value < least || value > most)
      refuse(column, fmt::format("not from {} to {}", least, most));
    return value;
  }

  std::uint8_t gpu(Column column) {
    const auto value = static_cast<std::uint8_t>(number(column, 0, 255));
    if (value > trace_.highest_gpu) {
      trace_.highest_gpu = value;
      trace_.highest_gpu_at = fmt::format("{}:{}", file_.path(), row_line_);
    }
    return value;
  }

  [[nodiscard]] Op op() const {
    const std::string name = lower(cell(kOp));
    for (const auto& [spelling, op] : kOps) {
      if (spelling == name) return op;
    }
    refuse(kOp, "not one of read, write, atomic, signal, fresh_read, refresh and walk");
  }

  TraceAccess read_row() {
    if (cells_.size() > header_cells_ &&
        !std::ranges::all_of(std::span(cells_).subspan(header_cells_), is_blank)) {
      fail(
          fmt::format("the row has {} cells, but the header has {}", cells_.size(), header_cells_));
    }
    TraceAccess row{.gpu = gpu(kGpu), .op = op()};
    if (row.op != Op::kRefresh) {
      row.address = number(kAddress);
      row.bytes = static_cast<std::uint32_t>(number(kBytes, 1, kMostRowBytes));
      if (row.address + row.bytes - 1 < row.address)
        refuse(kBytes, "which passes the last address");
    }
    // An empty cycle is no reason to wait, but a row that ends before it may have been cut.
    timed_ = places_[kCycle] != kAbsent &&
             (places_[kCycle] >= cells_.size() || !is_blank(cells_[places_[kCycle]]));
    if (timed_) row.cycle = number(kCycle);
    if (trace_.has_owners) row.owner = gpu(kOwner);
    if (trace_.has_units) {
      row.unit = lower(cell(kUnit)) == "port"
                     ? TraceAccess::kPort
                     : static_cast<std::uint16_t>(number(kUnit, 0, TraceAccess::kPort - 1));
    }
    if (row.unit != TraceAccess::kPort) {
      if (row.op == Op::kWalk) refuse(kOp, "which needs a unit of 'port'");
    } else if (!trace_.has_owners || row.owner == row.gpu || row.op == Op::kRefresh ||
               row.address % kLineBytes + row.bytes > kLineBytes) {
      refuse(kUnit, "which needs an access within one 64-byte line, and another GPU as its owner");
    }
    return row;
  }

  void add(TraceAccess row) {
    row.joins = timed_ && trace_.accesses.size() != 0 && row.unit != TraceAccess::kPort &&
                std::tie(row.gpu, row.op, row.cycle, row.unit, row.owner) ==
                    std::tie(last_.gpu, last_.op, last_.cycle, last_.unit, last_.owner) &&
                row.address > last_.address && row.bytes <= kLineBytes &&
                last_.bytes <= kLineBytes && row.address / kLineBytes == last_.address / kLineBytes;
    if (timed_) {
      trace_.has_cycles = true;
      trace_.first_cycle = std::min(trace_.first_cycle, row.cycle);
      trace_.last_cycle = std::max(trace_.last_cycle, row.cycle);
    }
    trace_.accesses.push(row);
    last_ = row;
  }

  TraceFile& file_;
  Trace& trace_;
  char delimiter_ = ',';
  Places places_{};
  std::size_t header_cells_ = 0;
  bool may_have_comments_ = false;
  std::vector<std::string> cells_;
  std::uint64_t row_line_ = 0;
  bool timed_ = false;  ///< The current row has a cycle.
  TraceAccess last_;
};

}  // namespace

void read_csv(TraceFile& file, Trace& trace) { CsvReader(file, trace).read(); }

}  // namespace weft::input
