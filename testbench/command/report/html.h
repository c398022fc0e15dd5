#pragma once
// Markup that is safe by its type, and the few shapes that the report's charts are made of. Their
// looks are in style.h.
#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weft::testbench::report {

class Html {
 public:
  Html() = default;

  /// `markup` is a literal, in fmt's syntax. Of the values, every text is escaped.
  template <std::size_t Bytes, typename... Values>
  explicit Html(const char (&markup)[Bytes], const Values&... values)
      : markup_(fmt::format(fmt::runtime(markup), safe(values)...)) {}

  /// A literal with braces of its own.
  template <std::size_t Bytes>
  static Html verbatim(const char (&markup)[Bytes]) {
    Html html;
    html.markup_ = markup;
    return html;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }

  [[nodiscard]] const std::string& markup() const { return markup_; }

 private:
  static std::string escape(std::string_view text);

  template <typename Value>
  static auto safe(const Value& value) {
    if constexpr (std::is_same_v<Value, Html>) {
      return std::string_view(value.markup_);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else {
      return escape(value);
    }
  }

  std::string markup_;
};

/// One part of a stacked bar, or one entry of a legend.
struct Part {
  std::string name;
  std::string fill;  ///< Classes of the style sheet.
  double share = 0;  ///< Of the plot's width.
};

/// A colour that readers of any sight tell from the other numbers', with stripes past the seventh.
std::string fill(std::size_t number);

Html legend(const std::vector<Part>& parts);
Html stacked_bar(const std::vector<Part>& parts);

/// A chart is lines of a label, a plot and a value, with headings between them and an axis below.
Html chart(const Html& lines);
Html line(std::string_view label, const Html& plot, std::string_view value);
Html heading(std::string_view text);

struct Tick {
  double place;  ///< From 0 to 1.
  std::string label;
};
Html axis(const std::vector<Tick>& ticks);

/// Cards stand side by side as the window allows.
Html card(std::string_view title, const Html& content);
Html cards(const Html& each);

/// A part that the reader can open and close.
Html fold(std::string_view title, const Html& content, bool is_open);

/// Scrolls sideways in a narrow window.
Html table(const std::vector<std::string>& titles, const Html& rows);

}  // namespace weft::testbench::report
