#include <algorithm>

#include "report/sections.h"
#include "table.h"

namespace weft::testbench::report {
namespace {

struct Dot {
  std::string label;
  double area_mm2;
  double speedup;
};

/// Each dot is numbered as its row of the table.
Html scatter(const std::vector<Dot>& dots) {
  const auto [least, most] = std::ranges::minmax(dots, {}, &Dot::area_mm2);
  const auto [slowest, fastest] = std::ranges::minmax(dots, {}, &Dot::speedup);
  const auto share = [](double value, double low, double high) {
    return high > low ? (value - low) / (high - low) : 0.5;
  };
  Html marks;
  for (const Dot& dot : dots) {
    const double x = 70 + (480 * share(dot.area_mm2, least.area_mm2, most.area_mm2));
    const double y = 230 - (210 * share(dot.speedup, slowest.speedup, fastest.speedup));
    marks += Html(
        "<circle class=c0 cx={0:.1f} cy={1:.1f} r=4><title>{2}</title></circle>"
        "<text x={0:.1f} y={1:.1f} dx=6 dy=-4>{3}</text>\n",
        x, y, dot.label, &dot - dots.data() + 1);
  }
  return Html(
      "<svg viewBox='0 0 600 280' style='width:100%;max-width:40rem' font-size=12 role=img>"
      "<title>Speed-up against area</title>"
      "<path d='M55 5V245H590' fill=none stroke=#778></path>"
      "<g text-anchor=end><text x=50 y=24>{:.2f}×</text><text x=50 y=234>{:.2f}×</text></g>"
      "<g text-anchor=middle><text x=70 y=262>{:.2f}</text><text x=550 y=262>{:.2f}</text>"
      "<text x=310 y=272>logic, mm²</text></g>\n{}</svg>\n",
      fastest.speedup, slowest.speedup, least.area_mm2, most.area_mm2, marks);
}

}  // namespace

Html area_section(const Study& study) {
  std::vector<Dot> dots;
  Html rows;
  for (const Mean& mean : study.means()) {
    const std::span<const Row> group = study.group(mean.point, 0);
    const Row& row = *std::ranges::find(group, mean.craft, &Row::craft);
    if (!row.cost || !group.front().cost) continue;
    const std::string point = study.points[mean.point].label();
    const Dot& dot = dots.emplace_back(Dot{mean.craft + (point.empty() ? "" : ", ") + point,
                                           row.cost->area_um2 / 1e6, mean.speedup});
    rows += Html(
        "<tr><td>{}. {}</td><td>{:.2f}×</td><td>{:.3f}</td><td>{:+.1f}%</td><td>{:.3f}</td>"
        "<td>{:.2f}</td></tr>\n",
        dots.size(), dot.label, dot.speedup, dot.area_mm2,
        100 * ((row.cost->area_um2 / group.front().cost->area_um2) - 1),
        row.cost->memory_area_um2 / 1e6, row.cost->period_ns);
  }
  if (dots.empty()) return {};
  return Html(
      "<p>The mean speed-up of each craft, in cycles, against a switch with only its logic. Areas "
      "and periods are synthesis estimates in the library {}, without wires. The chart leaves out "
      "the SRAM, whose area is assumed.</p>\n{}{}",
      study.library, scatter(dots),
      table({"craft", "speed-up", "logic, mm²", "against none", "SRAM, mm²", "period, ns"}, rows));
}

}  // namespace weft::testbench::report
