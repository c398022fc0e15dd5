#include <algorithm>
#include <cmath>

#include "report/sections.h"
#include "table.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench::report {
namespace {

std::string times(double speedup) { return fmt::format("{:.2f}×", speedup); }

/// The logarithmic scale that all bars share.
struct Scale {
  double least = 1;
  double most = 1.1;

  [[nodiscard]] double place(double speedup) const {
    return std::log(speedup / least) / std::log(most / least);
  }
};

using Speedup = std::function<std::optional<double>(std::size_t point, std::size_t craft)>;

Html bar(const Scale& scale, double speedup, bool is_ideal) {
  const double one = 100 * scale.place(1);
  const double end = 100 * scale.place(speedup);
  const char* const colour = speedup < 1 ? "c5" : "c0";
  return Html(
      "<div class=plot><i class={} style='left:{:.2f}%;width:{:.2f}%'></i>"
      "<i class=rule style='left:{:.2f}%'></i></div>",
      is_ideal ? "ideal" : colour, std::min(one, end), std::abs(end - one), one);
}

/// The keys or the values.
std::string list(const Overrides& varied, std::string Overrides::value_type::* part) {
  std::vector<std::string> parts;
  parts.reserve(varied.size());
  for (const auto& each : varied) parts.push_back(each.*part);
  return join(parts);
}

Html bars(const Study& study, const Scale& scale, const Speedup& speedup_of) {
  const Overrides& varied = study.points.front().overrides;
  const bool is_sweep = !varied.empty();
  Html lines;
  for (std::size_t craft = 1; craft < study.crafts.size(); ++craft) {
    const std::string& name = study.crafts[craft];
    if (is_sweep) lines += heading(name + ", by " + list(varied, &Overrides::value_type::first));
    for (std::size_t point = 0; point < study.points.size(); ++point) {
      const std::string label =
          is_sweep ? list(study.points[point].overrides, &Overrides::value_type::second) : name;
      const std::optional<double> speedup = speedup_of(point, craft);
      lines += speedup ? line(label, bar(scale, *speedup, name == kIdeal), times(*speedup))
                       : line(label, Html("<span></span>"), "failed");
    }
  }
  return chart(lines);
}

/// Tinted by its distance from 1.
Html cell(const Scale& scale, const std::optional<double>& speedup) {
  if (!speedup) return Html("<td>failed</td>");
  const double strength = std::min(std::abs(std::log(*speedup) / std::log(scale.most)), 1.0);
  return Html("<td style='background:rgba({},{:.2f})'>{}</td>",
              *speedup < 1 ? "230,159,0" : "86,180,233", 0.75 * strength, times(*speedup));
}

const Mean* find_mean(const std::vector<Mean>& means, std::size_t point, const std::string& craft) {
  const auto here = std::ranges::equal_range(means, point, {}, &Mean::point);
  const auto found = std::ranges::find(here, craft, &Mean::craft);
  return found == here.end() ? nullptr : &*found;
}

Html gap_row(const Study& study, const std::vector<Mean>& means, std::size_t point) {
  const Mean* const baseline = find_mean(means, point, kBaseline);
  if (baseline == nullptr || !baseline->gap_closed) return {};
  Html cells;
  for (const std::string& craft : std::span(study.crafts).subspan(1)) {
    const Mean* const mean = find_mean(means, point, craft);
    cells += Html("<td>{}</td>", mean == nullptr ? "failed" : percent(*mean->gap_closed));
  }
  return Html("<tr><td>gap closed</td>{}</tr>\n", cells);
}

}  // namespace

Html speedup_section(const Study& study) {
  if (study.crafts.size() < 2) return {};
  Scale scale;
  for (const Row& row : study.rows) {
    scale.least = std::min(scale.least, row.speedup.value_or(1));
    scale.most = std::max(scale.most, row.speedup.value_or(1));
  }
  const std::vector<Mean> means = study.means();
  std::vector<std::pair<std::string, Speedup>> subjects;
  subjects.reserve(study.workloads.size() + 1);
  for (std::size_t workload = 0; workload < study.workloads.size(); ++workload) {
    subjects.emplace_back(study.workloads[workload], [&, workload](auto point, auto craft) {
      const Row& row = study.group(point, workload)[craft];
      return row.error.empty() ? row.speedup : std::nullopt;
    });
  }
  if (subjects.size() > 1) {
    subjects.emplace_back("geometric mean", [&](auto point, auto craft) {
      const Mean* const mean = find_mean(means, point, study.crafts[craft]);
      return mean == nullptr ? std::nullopt : std::optional(mean->speedup);
    });
  }

  Html rows;
  for (std::size_t point = 0; point < study.points.size(); ++point) {
    if (const std::string label = study.points[point].label(); !label.empty()) {
      rows += Html("<tr class=point><th colspan={}>{}</th></tr>\n", study.crafts.size(), label);
    }
    for (std::size_t index = 0; index < subjects.size(); ++index) {
      const auto& [name, speedup_of] = subjects[index];
      Html cells;
      for (std::size_t craft = 1; craft < study.crafts.size(); ++craft) {
        cells += cell(scale, speedup_of(point, craft));
      }
      rows += Html("<tr{}><td>{}</td>{}</tr>\n",
                   index < study.workloads.size() ? "" : " class=mean", name, cells);
    }
    rows += gap_row(study, means, point);
  }
  Html charts;
  for (const auto& [name, speedup_of] : subjects) {
    charts += card(name, bars(study, scale, speedup_of));
  }
  std::vector<std::string> titles = study.crafts;
  titles.front() = "workload";
  return Html(
      "<p>The cycles of the baseline, <code>none</code>, over those of each craft on the same "
      "machine. <code>all</code> is NetCrafter: {}. <code>best</code> is {}.{} Bars start at "
      "1× and share one logarithmic scale.</p>\n{}{}",
      join(mechanisms_of(Craft::all())), join(mechanisms_of(Craft::best())),
      std::ranges::count(study.crafts, kIdeal) == 0
          ? Html()
          : Html(" <code>ideal</code> has no crafting, and a trunk as fast as the local links; the "
                 "gap closed is the share of its gain."),
      table(titles, rows), cards(charts));
}

}  // namespace weft::testbench::report
