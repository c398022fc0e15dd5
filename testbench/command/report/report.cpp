#include "report/report.h"

#include <algorithm>

#include "machine.h"
#include "report/sections.h"
#include "report/style.h"
#include "version.h"
#include "weft/system/keys.h"
#include "weft/system/spelling.h"

namespace weft::testbench::report {
namespace {

Html failure_section(const Study& study) {
  Html failures;
  for (const Row& row : study.rows) {
    if (!row.error.empty()) failures += Html("<pre>{}: {}</pre>\n", study.name_of(row), row.error);
  }
  return failures;
}

Html warning_section(const Study& study) {
  Html warnings;
  for (const std::string& text : study.warnings) warnings += Html("<p>{}</p>\n", text);
  return warnings;
}

Html system_section(const Study& study) {
  const Point& first = study.points.front();
  Html rows;
  for (const Setting& setting : settings_of(first.system)) {
    const bool is_varied =
        std::ranges::any_of(first.overrides, [&](auto& each) { return each.first == setting.key; });
    rows += Html("<tr><td>{}</td><td>{}</td></tr>\n", setting.key,
                 is_varied ? "varied" : to_string(setting));
  }
  return fold("Every key of the system file",
              Html("<div class=words>{}</div>", table({"key", "value"}, rows)), false);
}

struct Section {
  const char* id;
  const char* title;
  Html (*content)(const Study&);
};

constexpr Section kSections[] = {{"failures", "Rows that failed", failure_section},
                                 {"warnings", "Warnings", warning_section},
                                 {"speedup", "Speed-up", speedup_section},
                                 {"area", "Speed-up against area", area_section},
                                 {"limit", "The limit that binds", limit_section},
                                 {"bytes", "Where the trunk's bytes went", bytes_section},
                                 {"latency", "Latency by packet type", latency_section},
                                 {"timeline", "Use of the trunk over time", timeline_section},
                                 {"system", "System", system_section}};

/// Its values over the points, each once.
std::string values_of(const Study& study, const std::function<std::string(const Point&)>& value) {
  std::vector<std::string> values;
  for (const Point& point : study.points) {
    if (std::ranges::count(values, value(point)) == 0) values.push_back(value(point));
  }
  return join(values, " or ");
}

Html introduction(const Arguments& arguments, const Study& study) {
  const auto key = [&](std::string_view name) {
    return values_of(study, [&](const Point& point) {
      const std::vector<Setting> settings = settings_of(point.system);
      return to_string(*std::ranges::find(settings, name, &Setting::key));
    });
  };
  const auto right = std::ranges::count(study.rows, "", &Row::error);
  return Html(
      "<p><b>{}</b> The GPUs and their memory are models, and nothing here was measured on "
      "hardware. {} of {} rows {}.</p>\n"
      "<p>System {}: {} clusters of {} GPUs, local links of {}, a trunk of {}, and flits of {} "
      "bytes. "
      "Seed {}. Commit {}.</p>\n<pre>weft {}</pre>\n",
      arguments.on == "rtl" ? "The switches are simulated in RTL."
                            : "The switches are modelled in SystemC, not simulated in RTL.",
      right, study.rows.size(), arguments.program.empty() ? "were verified" : "ended with status 0",
      arguments.system.empty() ? "netcrafter" : arguments.system, key("clusters"),
      key("gpus_per_cluster"), key("local.bandwidth"), key("trunk.bandwidth"), key("flit_bytes"),
      values_of(study, [](const Point& point) { return std::to_string(point.seed); }), kCommit,
      join(arguments.as_typed, " "));
}

}  // namespace

std::vector<Group> groups_of(const Study& study) {
  constexpr std::size_t kMostOpen = 2;
  std::vector<Group> groups;
  for (std::size_t workload = 0; workload < study.workloads.size(); ++workload) {
    for (std::size_t point = 0; point < study.points.size(); ++point) {
      Group group{study.workloads[workload], {}, groups.size() < kMostOpen};
      if (!study.points[point].overrides.empty()) group.title += ", " + study.points[point].label();
      for (const Row& row : study.group(point, workload)) {
        if (row.result) group.rows.push_back(&row);
      }
      if (!group.rows.empty()) groups.push_back(std::move(group));
    }
  }
  return groups;
}

std::string to_html(const Arguments& arguments, const Study& study) {
  constexpr std::size_t kMostNamed = 4;
  const std::string title = study.workloads.size() <= kMostNamed
                                ? join(study.workloads)
                                : fmt::format("{} workloads", study.workloads.size());
  Html links;
  Html sections;
  for (const Section& section : kSections) {
    const Html content = section.content(study);
    if (content.markup().empty()) continue;
    links += Html("<a href='#{}'>{}</a>\n", section.id, section.title);
    sections +=
        Html("<section id={}><h2>{}</h2>\n{}</section>\n", section.id, section.title, content);
  }
  return Html(
             "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
             "<meta http-equiv=Content-Security-Policy "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
             "<title>Weft: {0}</title>\n<style>{1}</style></head>\n"
             "<body><h1>Weft: {0}</h1>\n{2}<nav>{3}</nav>\n{4}</body></html>\n",
             title, Html::verbatim(kStyle), introduction(arguments, study), links, sections)
      .markup();
}

}  // namespace weft::testbench::report
