#include "report/html.h"

#include <algorithm>

#include "record.h"

namespace weft::testbench::report {

std::string Html::escape(std::string_view text) {
  std::string escaped;
  for (const char each : text) {
    if (std::string_view("&<>\"'").find(each) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(each));
    } else if (static_cast<unsigned char>(each) < ' ' && each != '\n' && each != '\t') {
      escaped += "&#xfffd;";
    } else {
      escaped += each;
    }
  }
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char each) { return each < 0x80; });
  return is_ascii ? escaped : as_utf8(escaped);
}

std::string fill(std::size_t number) {
  constexpr std::size_t kColours = 7;
  return fmt::format("c{}{}", number % kColours, number < kColours ? "" : " striped");
}

Html legend(const std::vector<Part>& parts) {
  Html entries;
  for (const Part& part : parts) {
    entries += Html("<span><i class='{}'></i>{}</span> ", part.fill, part.name);
  }
  return Html("<p class=legend>{}</p>\n", entries);
}

Html stacked_bar(const std::vector<Part>& parts) {
  Html pieces;
  for (const Part& part : parts) {
    if (part.share <= 0) continue;
    pieces += Html("<i class='{}' style='width:{:.2f}%' title='{}'></i>", part.fill,
                   100 * part.share, part.name);
  }
  return Html("<div class=stack>{}</div>", pieces);
}

Html chart(const Html& lines) { return Html("<div class=chart>\n{}</div>", lines); }

Html line(std::string_view label, const Html& plot, std::string_view value) {
  return Html("<span>{}</span>{}<span class=value>{}</span>\n", label, plot, value);
}

Html heading(std::string_view text) { return Html("<b>{}</b>\n", text); }

Html axis(const std::vector<Tick>& ticks) {
  Html labels;
  for (const Tick& tick : ticks) {
    labels += Html("<span style='left:{:.1f}%'>{}</span>", 100 * tick.place, tick.label);
  }
  return line("", Html("<div class=axis>{}</div>", labels), "");
}

Html card(std::string_view title, const Html& content) {
  return Html("<figure><figcaption>{}</figcaption>{}</figure>\n", title, content);
}

Html cards(const Html& each) { return Html("<div class=cards>\n{}</div>\n", each); }

Html fold(std::string_view title, const Html& content, bool is_open) {
  return Html("<details{}><summary>{}</summary>\n{}</details>\n", is_open ? " open" : "", title,
              content);
}

Html table(const std::vector<std::string>& titles, const Html& rows) {
  Html head;
  for (const std::string& title : titles) head += Html("<th>{}</th>", title);
  return Html("<div class=scroll><table><thead><tr>{}</tr></thead>\n{}</table></div>\n", head,
              rows);
}

}  // namespace weft::testbench::report
