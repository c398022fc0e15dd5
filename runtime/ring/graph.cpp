#include "weft/ring/graph.h"

#include <fmt/core.h>

#include "tables.h"
#include "weft/system/error.h"

namespace weft::ring {

void Graph::add_plan(Address address, detail::ActorPlan plan) {
  if (address >= kHost) {
    throw InputError(fmt::format("actor '{}' cannot have address {}; the last is {}", plan.name,
                                 address, kHost - 1));
  }
  if (const auto found = actors_.find(address); found != actors_.end()) {
    throw InputError(fmt::format("actor '{}' cannot have address {}, which is that of '{}'",
                                 plan.name, address, found->second.name));
  }
  actors_.emplace(address, std::move(plan));
}

Topic Graph::topic(Address publisher, std::string_view name) {
  Topic topic;
  topic.hashes_[0] = detail::hash_name(name);
  for (const std::string_view prefix : detail::prefixes_of(name)) {
    topic.hashes_[++topic.levels_] = detail::hash_name(prefix);
  }
  topics_.emplace(publisher, name);
  return topic;
}

}  // namespace weft::ring
