#include "bins.h"

#include <functional>
#include <set>
#include <string_view>

namespace weft::testbench::verify {
namespace {

constexpr auto kSingleNames = std::to_array<std::string_view>({
    "route.self",
    "route.local",
    "route.trunk",
    "route.later_trunk",
    "route.later_lane",
    "route.later_port",
    "order.overtaken",
    "trim.not_asked",
    "trim.off",
    "trim.local",
    "trim.at_change",
    "drop.type",
    "drop.urgent",
    "drop.route_off",
    "drop.no_link",
    "drop.trunk_to_trunk",
    "crossbar.contended",
    "crossbar.data_after_eight",
    "crossbar.turn_kept",
    "fault.corrupt",
    "fault.link_down",
    "fault.stall",
    "fault.policy",
    "fault.reset",
    "reset.lost_request",
    "reset.lost_response",
    "reset.lost_at_gpu",
    "lane.restart.survived",
    "lane.replay.asked",
    "lane.replay.timed_out",
    "lane.replay.buffer_full",
    "lane.restart.peer_reset",
    "lane.restart.mid_packet",
    "lane.choice.twin",
    "lane.choice.winner_rides",
    "lane.choice.several_partners",
    "lane.choice.urgent_first",
    "lane.choice.data_after_eight",
    "lane.choice.turn_kept",
    "lane.pool.partner_came",
    "lane.pool.twin_came",
    "lane.pool.window_ended",
    "lane.pool.queue_filled",
    "lane.pool.urgent",
    "lane.pool.exempt",
    "lane.pool.would_idle",
    "lane.pack.starts",
    "lane.pack.ends",
    "lane.pack.padded",
    "lane.pack.three_start",
    "adapt.cleared",
    "urgent.sync",
});
static_assert(kSingleNames.size() == static_cast<unsigned>(Bin::kCount));

std::string craft_name(unsigned bits) {
  std::string name;
  unsigned bit = 0;
  for (const char* mechanism : {"stitch", "pool", "trim", "sequence"}) {
    if (has_bit(bits, bit++)) name += fmt::format("{}{}", name.empty() ? "" : "+", mechanism);
  }
  return name.empty() ? "none" : name;
}

void for_each_bin(const Bins& bins, unsigned flit_bytes,
                  const std::function<void(const std::string&, std::uint64_t)>& visit) {
  for (unsigned n = 0; n < kSingleNames.size(); ++n) {
    visit(std::string(kSingleNames[n]), bins.single[n]);
  }
  for (unsigned n = 0; n < bins.craft.size(); ++n) visit("craft." + craft_name(n), bins.craft[n]);
  for (unsigned n = 0; n < bins.trim_sector.size(); ++n) {
    visit(fmt::format("trim.sector.{}", n), bins.trim_sector[n]);
  }
  for (unsigned n = 0; n < wire::kNumChannels; ++n) {
    visit(fmt::format("port.input_full.{}", n), bins.input_full[n]);
    visit(fmt::format("port.no_credit.{}", n), bins.output_blocked[n]);
    visit(fmt::format("lane.no_credit.{}", n), bins.lane_blocked[n]);
  }
  const FlitRules rules(flit_bytes);
  for (unsigned code = 1; code < kTypeCodes; ++code) {
    const wire::TypeInfo& type = wire::kTypes[code];
    visit(fmt::format("type.{}", type.name), bins.data[code]);
    if (type.may_be_urgent) visit(fmt::format("urgent.{}", type.name), bins.urgent[code]);
    visit(fmt::format("lane.queue_full.{}", type.name), bins.queue_full[code]);
    for (unsigned word = 0; word < rules.words(); ++word) {
      visit(fmt::format("pack.{}.{}.{}", flit_bytes, type.name, word), bins.packed[code][word]);
    }
    for (unsigned rider = 1; rider < kTypeCodes; ++rider) {
      if (!rules.may_carry(code, rider)) continue;
      visit(fmt::format("stitch.{}.{}+{}", flit_bytes, type.name, wire::kTypes[rider].name),
            bins.stitch[code][rider]);
    }
  }
}

}  // namespace

std::map<std::string, std::uint64_t> Bins::report(unsigned flit_bytes) const {
  std::map<std::string, std::uint64_t> hits;
  for_each_bin(*this, flit_bytes, [&](const std::string& name, std::uint64_t count) {
    if (count != 0) hits[name] = count;
  });
  return hits;
}

std::vector<std::string> Bins::names() {
  std::set<std::string> names;
  for (const unsigned flit_bytes : {8, 16, 32}) {
    for_each_bin({}, flit_bytes,
                 [&](const std::string& name, std::uint64_t) { names.insert(name); });
  }
  return {names.begin(), names.end()};
}

}  // namespace weft::testbench::verify
