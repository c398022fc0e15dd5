// The sections on the trunk: what it carried, and when.
#include <algorithm>
#include <map>

#include "limit.h"
#include "report/sections.h"
#include "table.h"
#include "weft/wire/layout.h"

namespace weft::testbench::report {
namespace {

std::string bytes_key(std::string_view type) { return fmt::format("trunk.types.{}.bytes", type); }

std::string in_bytes(double bytes) {
  if (bytes < 999.5) return fmt::format("{:.0f} B", bytes);
  std::size_t unit = 0;
  for (bytes /= 1000; bytes >= 999.5; bytes /= 1000) ++unit;
  return fmt::format("{:.3g} {}B", bytes, std::string_view("kMGTPE").at(unit));
}

std::vector<Part> slot_legend() {
  return {{"payloads", "c0"}, {"headers", "c1"}, {"padding", "c2"}, {"idle", "idle"}};
}

Html slots_line(const Row& row) {
  const System& system = row.trial.system;
  const double sent = row.result->real("trunk.flits") * system.flit_bytes;
  const double useful = row.result->real("trunk.useful_bytes");
  const double payloads = row.result->real("trunk.payload_bytes");
  const double capacity = std::max({row.result->real("cycles") * trunk_bytes_per_cycle(system) *
                                        system.clusters * (system.clusters - 1),
                                    sent, 1.0});
  const double bytes[] = {payloads, useful - payloads, sent - useful, capacity - sent};
  std::vector<Part> parts = slot_legend();
  for (std::size_t index = 0; index < parts.size(); ++index) {
    parts[index].share = bytes[index] / capacity;
    parts[index].name +=
        fmt::format(": {}, {}", in_bytes(bytes[index]), percent(parts[index].share));
  }
  return line(row.craft, stacked_bar(parts), percent(sent / capacity));
}

/// The types that crossed a trunk in any row. A type has the same colour in every report.
std::vector<Part> type_legend(const Study& study) {
  std::vector<Part> types;
  for (unsigned code = 1; code <= wire::kNumTypes; ++code) {
    const std::string name(wire::kTypes.at(code).name);
    const auto has_type = [&](const Row& row) {
      return row.result && row.result->metric(bytes_key(name)) != 0;
    };
    if (std::ranges::any_of(study.rows, has_type)) types.push_back({name, fill(code - 1)});
  }
  return types;
}

Html types_chart(const Group& group, const std::vector<Part>& types) {
  double most = 1;
  for (const Row* row : group.rows) most = std::max(most, row->result->real("trunk.useful_bytes"));
  Html lines;
  for (const Row* row : group.rows) {
    std::vector<Part> parts = types;
    for (Part& part : parts) {
      const double bytes = row->result->real(bytes_key(part.name));
      part.share = bytes / most;
      part.name += ": " + in_bytes(bytes);
    }
    lines +=
        line(row->craft, stacked_bar(parts), in_bytes(row->result->real("trunk.useful_bytes")));
  }
  return chart(lines);
}

/// The area under one of the intervals' shares, in a box of 1000 by 100 that spans `span_cycles`.
Html area(const TrunkUse& use, double TrunkUse::Interval::* share, const char* colour,
          double span_cycles) {
  std::string path = "M0 100";
  double cycle = 0;
  for (const TrunkUse::Interval& interval : use.intervals) {
    cycle += interval.cycles;
    path += fmt::format("V{:.0f}H{:.0f}", 100 * (1 - std::min(interval.*share, 1.0)),
                        1000 * cycle / span_cycles);
  }
  return Html("<path class={} d='{}V100Z'/>", colour, path);
}

Html timeline_line(const Row& row, const TrunkUse& use, double span_cycles) {
  const double cycles = std::max(row.result->real("cycles"), 1.0);
  double busy_cycles = 0;
  for (const TrunkUse::Interval& each : use.intervals) busy_cycles += each.busy * each.cycles;
  const Html plot(
      "<svg viewBox='0 0 1000 100' preserveAspectRatio=none role=img aria-label='{0} over time'>"
      "{1}{2}<path fill='#fff' d='M{3:.0f} 0H1000V100H{3:.0f}Z'/></svg>",
      row.craft, area(use, &TrunkUse::Interval::busy, "c2", span_cycles),
      area(use, &TrunkUse::Interval::useful, "c0", span_cycles), 1000 * cycles / span_cycles);
  return line(row.craft, plot, percent(std::min(busy_cycles / cycles, 1.0)));
}

Html timeline_cards(const Group& group) {
  std::uint64_t longest = 1;
  for (const Row* row : group.rows) longest = std::max(longest, row->result->metric("cycles"));
  std::map<std::pair<unsigned, unsigned>, Html> lines_of;
  for (const Row* row : group.rows) {
    for (const TrunkUse& use : trunk_use(*row->result, row->trial.system)) {
      lines_of[{use.from, use.to}] += timeline_line(*row, use, static_cast<double>(longest));
    }
  }
  Html directions;
  for (auto& [ends, lines] : lines_of) {
    lines += axis({{0, "0"}, {0.5, "cycles"}, {1, with_commas(longest)}});
    directions += card(fmt::format("cluster {} to {}", ends.first, ends.second), chart(lines));
  }
  return Html("<div class=wide>{}</div>", cards(directions));
}

}  // namespace

Html bytes_section(const Study& study) {
  const std::vector<Group> groups = groups_of(study);
  if (groups.empty()) return {};
  const std::vector<Part> types = type_legend(study);
  Html slots;
  Html by_type;
  for (const Group& group : groups) {
    Html lines;
    for (const Row* row : group.rows) lines += slots_line(*row);
    slots += card(group.title, chart(lines));
    by_type += card(group.title, types_chart(group, types));
  }
  return Html(
      "<h3>Flit slots</h3>\n<p>All that the trunks could have carried during each run, in both "
      "directions. Padding includes the IDs and sizes of stitched pieces. The figure is the share "
      "that was not idle.</p>\n{}{}"
      "<h3>Headers and payloads, by packet type</h3>\n<p>Each chart has its own scale.</p>\n{}{}",
      legend(slot_legend()), cards(slots), legend(types), cards(by_type));
}

Html timeline_section(const Study& study) {
  Html charts;
  for (const Group& group : groups_of(study)) {
    charts += fold(group.title, timeline_cards(group), group.is_open);
  }
  if (charts.markup().empty()) return {};
  return Html(
      "<p>A strip's height is what that direction can carry, and it ends where its run ends. Bytes "
      "count when they are delivered. Where packets share flits, the run's padding is spread over "
      "time by estimate. The figure is the share that was not idle.</p>\n{}{}",
      legend({{"headers and payloads", "c0"}, {"padding", "c2"}, {"idle", "idle"}}), charts);
}

}  // namespace weft::testbench::report
