#pragma once
// Names and routes, turned into the tables that kernels read.
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/ring/graph.h"

namespace weft::ring::detail {

std::uint32_t hash_name(std::string_view name);

/// What a wildcard may follow in a topic's name: "", "a.", "a.b.". Throws InputError if it is no
/// name.
std::vector<std::string_view> prefixes_of(std::string_view name);

/// Throws InputError if `pattern` is none.
void check_pattern(std::string_view pattern);
bool matches(std::string_view pattern, std::string_view name);

/// Throws InputError if kernels could take one name, or one prefix, for another.
void check_hashes_differ(std::span<const std::string> names,
                         std::span<const Tables::Subscription> subscriptions);

// These throw InputError if the table would be more than half full.

struct Route {
  Address address;
  unsigned queue;
};
std::vector<std::uint32_t> make_route_table(std::span<const Route> routes, unsigned slots,
                                            std::string_view owner);
std::vector<Subscription> make_subscription_table(
    std::span<const Tables::Subscription> subscriptions, unsigned slots);

}  // namespace weft::ring::detail
