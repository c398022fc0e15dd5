#include "tables.h"

#include <fmt/core.h>

#include <map>

#include "weft/system/error.h"

namespace weft::ring::detail {
namespace {

bool is_wildcard(std::string_view pattern) { return pattern == "*" || pattern.ends_with(".*"); }

/// What a subscription's hash is of.
std::string_view key_of(std::string_view pattern) {
  return pattern.substr(0, pattern.size() - (is_wildcard(pattern) ? 1 : 0));
}

/// The start of each part. Empty unless all are plain, but for a last star if that is allowed.
std::vector<std::size_t> parts_of(std::string_view text, bool may_be_wild) {
  std::vector<std::size_t> starts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find('.', start), text.size());
    const std::string_view part = text.substr(start, end - start);
    const bool is_star = may_be_wild && part == "*" && end == text.size();
    if (!is_star && (part.empty() || part.find_first_of("* \t\r\n") != std::string_view::npos)) {
      return {};
    }
    starts.push_back(start);
    start = end + 1;
  }
  if (starts.size() > Topic::kMostLevels) starts.clear();
  return starts;
}

void check_room(std::size_t entries, unsigned slots, std::string_view table,
                std::string_view option) {
  if (entries <= slots / 2) return;
  throw InputError(
      fmt::format("{} is full: {} entries need more than {} slots, of which half stay "
                  "empty; raise {}",
                  table, entries, slots, option));
}

}  // namespace

std::uint32_t hash_name(std::string_view name) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char each : name) hash = (hash ^ static_cast<std::uint8_t>(each)) * 0x01000193;
  return hash;
}

std::vector<std::string_view> prefixes_of(std::string_view name) {
  std::vector<std::string_view> prefixes;
  for (const std::size_t start : parts_of(name, false)) prefixes.push_back(name.substr(0, start));
  if (!prefixes.empty()) return prefixes;
  throw InputError(
      fmt::format("'{}' is no topic: a name has 1 to {} parts between dots, with no space or star",
                  name, Topic::kMostLevels));
}

void check_pattern(std::string_view pattern) {
  if (!parts_of(pattern, true).empty()) return;
  throw InputError(
      fmt::format("cannot subscribe to '{}': a pattern has 1 to {} parts between dots, "
                  "with no space, and only the last may be a star",
                  pattern, Topic::kMostLevels));
}

bool matches(std::string_view pattern, std::string_view name) {
  return is_wildcard(pattern) ? name.starts_with(key_of(pattern)) : name == pattern;
}

void check_hashes_differ(std::span<const std::string> names,
                         std::span<const Tables::Subscription> subscriptions) {
  std::map<std::pair<bool, std::uint32_t>, std::string_view> seen;
  const auto note = [&](bool is_prefix, std::string_view key) {
    const std::string_view other = seen.try_emplace({is_prefix, hash_name(key)}, key).first->second;
    if (other == key) return;
    throw InputError(fmt::format("the topics '{0}{2}' and '{1}{2}' have the same hash; rename one",
                                 other, key, is_prefix ? "*" : ""));
  };
  for (const std::string& name : names) {
    note(false, name);
    for (const std::string_view prefix : prefixes_of(name)) note(true, prefix);
  }
  for (const auto& each : subscriptions) note(is_wildcard(each.pattern), key_of(each.pattern));
}

std::vector<std::uint32_t> make_route_table(std::span<const Route> routes, unsigned slots,
                                            std::string_view owner) {
  check_room(routes.size(), slots, fmt::format("the routing table of {}", owner), "route_slots");
  std::vector<std::uint32_t> table(slots, Router::kEmpty);
  for (const Route& route : routes) {
    std::uint32_t slot = Router::first_slot(route.address, slots);
    while (table[slot] != Router::kEmpty) slot = (slot + 1) % slots;
    table[slot] = Router::entry(route.address, route.queue);
  }
  return table;
}

std::vector<Subscription> make_subscription_table(
    std::span<const Tables::Subscription> subscriptions, unsigned slots) {
  check_room(subscriptions.size(), slots, "the table of subscriptions", "subscription_slots");
  std::vector<Subscription> table(slots);
  for (const auto& [address, pattern, priority] : subscriptions) {
    const std::uint32_t hash = hash_name(key_of(pattern));
    std::uint32_t slot = Subscriptions::first_slot(hash, slots);
    while (table[slot].flags != 0) slot = (slot + 1) % slots;
    table[slot] = {hash, address,
                   Subscription::kInUse | (is_wildcard(pattern) ? Subscription::kWildcard : 0) |
                       (priority == Priority::kHigh ? Subscription::kHighPriority : 0)};
  }
  return table;
}

}  // namespace weft::ring::detail
