#include <algorithm>
#include <cmath>
#include <set>

#include "report/sections.h"
#include "table.h"

namespace weft::testbench::report {
namespace {

constexpr std::string_view kPrefix = "latency_cycles.";

/// Logarithmic, between powers of ten.
struct Scale {
  int first_power = 1;
  int last_power = 2;

  [[nodiscard]] double place(double cycles) const {
    return (std::log10(std::max(cycles, 1.0)) - first_power) / (last_power - first_power);
  }

  void include(std::uint64_t cycles) {
    const double power = std::log10(std::max(static_cast<double>(cycles), 1.0));
    first_power = std::min(first_power, static_cast<int>(std::floor(power)));
    last_power = std::max(last_power, static_cast<int>(std::ceil(power)));
  }

  [[nodiscard]] std::vector<Tick> ticks() const {
    std::vector<Tick> ticks;
    for (int power = first_power; power <= last_power; ++power) {
      const char* const units[] = {"", "k", "M", "G"};
      ticks.push_back({place(std::pow(10, power)),
                       fmt::format("{:.0f}{}", std::pow(10, power % 3), units[power / 3])});
    }
    return ticks;
  }
};

Html box_line(const Row& row, const std::string& type, const Scale& scale) {
  const auto value = [&](const char* key) {
    return row.result->metric(fmt::format("{}{}.{}", kPrefix, type, key));
  };
  if (value("count") == 0) return {};
  const auto at = [&](const char* key) {
    return 100 * scale.place(static_cast<double>(value(key)));
  };
  const Html plot(
      "<div class=plot title='{} packets: least {}, quartiles {}, {} and {}, p99 {}, most {}'>"
      "<i class=whisker style='left:{:.1f}%;width:{:.1f}%'></i>"
      "<i class='box c1' style='left:{:.1f}%;width:{:.1f}%'></i>"
      "<i class=median style='left:{:.1f}%'></i><i class=most style='left:{:.1f}%'></i></div>",
      with_commas(value("count")), value("min"), value("p25"), value("p50"), value("p75"),
      value("p99"), value("max"), at("min"), at("p99") - at("min"), at("p25"),
      at("p75") - at("p25"), at("p50"), at("max"));
  return line(row.craft, plot, with_commas(value("p50")) + " / " + with_commas(value("p99")));
}

Html latency_cards(const Group& group) {
  Scale scale;
  std::set<std::string> types;
  for (const Row* row : group.rows) {
    for (const auto& [key, cycles] : row->result->metrics) {
      if (!key.starts_with(kPrefix) || key.ends_with(".count")) continue;
      types.insert(key.substr(kPrefix.size(), key.rfind('.') - kPrefix.size()));
      scale.include(cycles);
    }
  }
  if (types.empty()) return Html("<p>No packet entered the fabric.</p>");
  Html charts;
  for (const std::string& type : types) {
    Html lines;
    for (const Row* row : group.rows) lines += box_line(*row, type, scale);
    lines += axis(scale.ticks());
    charts += card(type, chart(lines));
  }
  return cards(charts);
}

}  // namespace

Html latency_section(const Study& study) {
  Html charts;
  for (const Group& group : groups_of(study)) {
    charts += fold(group.title, latency_cards(group), group.is_open);
  }
  if (charts.markup().empty()) return {};
  return Html(
      "<p>Cycles from entering the sender's queue to delivery, inside and between clusters, on a "
      "logarithmic scale. A box holds the middle half of the packets, with a bar at the median. "
      "Its "
      "line runs from the fastest to the 99th percentile, and the dot is the slowest. The figures "
      "are the median and the 99th percentile.</p>\n{}",
      charts);
}

}  // namespace weft::testbench::report
