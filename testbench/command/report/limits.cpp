#include "limit.h"
#include "report/sections.h"
#include "table.h"

namespace weft::testbench::report {
namespace {

Html limit_cells(const Row& row) {
  const Outcome& outcome = row.result->outcome;
  const std::string& binds = outcome.labels.at(kBindsKey);
  Html cells("<td>{}</td><td>{}</td>", row.craft, binds);
  for (const Limit& limit : kLimits) {
    const std::string share = percent(outcome.figures.at(limit.key));
    cells += binds == limit.name ? Html("<td><b>{}</b></td>", share) : Html("<td>{}</td>", share);
  }
  return cells;
}

}  // namespace

Html limit_section(const Study& study) {
  Html rule;
  std::vector<std::string> titles{"craft", "limit"};
  for (const Limit& limit : kLimits) {
    rule += Html("<li><b>{}.</b> {}</li>\n", limit.name, limit.meaning);
    titles.emplace_back(limit.name);
  }
  Html tables;
  for (const Group& group : groups_of(study)) {
    Html rows;
    for (const Row* row : group.rows) rows += Html("<tr>{}</tr>\n", limit_cells(*row));
    const Row& first = *group.rows.front();
    const std::string summary = fmt::format(
        "{}: {} (craft {})", group.title, first.result->outcome.labels.at(kBindsKey), first.craft);
    tables += fold(summary, table(titles, rows), group.is_open);
  }
  if (tables.markup().empty()) return {};
  return Html(
      "<p>The first of the top three shares to reach {} names the limit, or else the first of all "
      "to reach {}. If none does, it is "
      "<b>{}</b>.</p>\n<ol>{}</ol>\n{}",
      percent(kFullShare), percent(kBindingShare), kNoLimit, rule, tables);
}

}  // namespace weft::testbench::report
