#include "wiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tables.h"
#include "weft/system/error.h"

namespace weft::ring::detail {
namespace {

constexpr std::uint64_t kLineBytes = 128;

/// Sets aside whole lines at `end`.
std::uint64_t take(std::uint64_t& end, std::uint64_t bytes) {
  return std::exchange(end, end + (bytes + kLineBytes - 1) / kLineBytes * kLineBytes);
}

void check_options(const ActorOptions& options) {
  check_power_of_two("depth", options.depth, 2);
  check_power_of_two("route_slots", options.route_slots, 16);
  check_power_of_two("subscription_slots", options.subscription_slots, 16);
  if (options.checkpoint_interval > options.depth / 2) {
    throw InputError(
        fmt::format("checkpoint_interval is {}, but can be at most {}, half the depth: "
                    "a ring keeps its messages until a checkpoint",
                    options.checkpoint_interval, options.depth / 2));
  }
}

}  // namespace

void check_power_of_two(std::string_view name, unsigned value, unsigned least) {
  constexpr unsigned kMost = 65'536;
  if (std::has_single_bit(value) && value >= least && value <= kMost) return;
  throw InputError(
      fmt::format("{} is {}, but must be a power of two from {} to {}", name, value, least, kMost));
}

Address follow(const std::map<Address, Address>& routes, Address address) {
  const auto found = routes.find(address);
  return found == routes.end() ? address : found->second;
}

Wiring::Wiring(const Graph& graph, const ActorOptions& options, int pes, const Topology& machine)
    : options_(options), topics_(graph.topics_), parts_(static_cast<std::size_t>(pes)) {
  check_options(options);
  for (const auto& [address, plan] : graph.actors_) {
    if (plan.pe < 0 || plan.pe >= pes) {
      throw InputError(fmt::format("actor '{}' is placed on PE {}, but the job has {} PEs",
                                   plan.name, plan.pe, pes));
    }
    parts_[plan.pe].actors.push_back(&actors_.emplace(address, Actor{plan, address}).first->second);
  }
  for (const auto& [publisher, name] : topics_) {
    if (find(publisher) != nullptr) continue;
    throw InputError(
        fmt::format("the publisher of '{}' is {}, which is no actor", name, describe(publisher)));
  }
  check_tables(graph.tables);
  for (const Edge& edge : graph.edges_) add_ring(edge);
  for (const auto& [edge, topic] : topic_rings(graph.tables)) add_ring(edge);
  for (const auto& [address, actor] : actors_) check_actor(actor);
  for (auto& [edge, place] : rings_) {
    if (machine.runs_cuda && edge.from == kHost) place.pair_stride = kSpread;
  }
  for (Part& part : parts_) lay_out(part);
}

const Wiring::Actor* Wiring::find(Address address) const {
  const auto found = actors_.find(address);
  return found == actors_.end() ? nullptr : &found->second;
}

std::string Wiring::describe(Address address) const {
  if (const Actor* const actor = find(address)) return fmt::format("actor '{}'", actor->name);
  return address == kHost ? "the host" : fmt::format("address {}", address);
}

void Wiring::check_tables(const Tables& tables) const {
  const auto exists = [this](Address address) {
    return address == kHost || find(address) != nullptr;
  };
  for (const auto& [address, target] : tables.routes) {
    if (address >= kHost) {
      throw InputError(fmt::format("cannot route address {}; the last is {}", address, kHost - 1));
    }
    if (exists(target)) continue;
    throw InputError(
        fmt::format("address {} is routed to address {}, which is no actor", address, target));
  }
  for (const auto& [address, pattern, priority] : tables.subscriptions) {
    check_pattern(pattern);
    if (exists(follow(tables.routes, address))) continue;
    throw InputError(fmt::format("address {} subscribes to '{}', but is no actor and has no route",
                                 address, pattern));
  }
  std::vector<std::string> names;
  names.reserve(topics_.size());
  for (const auto& [publisher, name] : topics_) names.push_back(name);
  check_hashes_differ(names, tables.subscriptions);
}

std::map<Edge, std::string> Wiring::topic_rings(const Tables& tables) const {
  std::map<Edge, std::string> rings;
  for (const auto& [publisher, name] : topics_) {
    std::map<Address, Priority> targets;
    for (const auto& [address, pattern, priority] : tables.subscriptions) {
      if (!matches(pattern, name)) continue;
      Priority& highest = targets[follow(tables.routes, address)];
      highest = std::max(highest, priority);
    }
    for (const auto& [target, priority] : targets) rings[{publisher, target, priority}] = name;
  }
  return rings;
}

void Wiring::add_ring(const Edge& edge) {
  const auto is_end = [this](Address end, Address other) {
    return find(end) != nullptr || (end == kHost && other != kHost);
  };
  if (!is_end(edge.from, edge.to) || !is_end(edge.to, edge.from)) {
    throw InputError(
        fmt::format("cannot connect {} to {}: a ring joins two actors, or one and kHost",
                    describe(edge.from), describe(edge.to)));
  }
  if (!rings_.try_emplace(edge).second) return;
  if (edge.to != kHost) {
    std::vector<Edge>& inputs = actors_.at(edge.to).inputs;
    inputs.insert(edge.priority == Priority::kHigh ? inputs.begin() : inputs.end(), edge);
  }
  if (edge.from != kHost) {
    std::vector<Address>& queues = actors_.at(edge.from).queues;
    if (std::ranges::count(queues, edge.to) == 0) queues.push_back(edge.to);
  }
}

void Wiring::check_actor(const Actor& actor) const {
  if (actor.queues.size() > kMostQueues) {
    throw InputError(
        fmt::format("{} has rings to {} receivers, but {} is the most; relay through "
                    "further actors",
                    describe(actor.address), actor.queues.size(), kMostQueues));
  }
  if (sizeof(ActorState) + actor.checkpoint_bytes() > kMaxSharedBytes) {
    throw InputError(
        fmt::format("{} is too large: its {} bytes, and {} for its rings, must fit in {} "
                    "of shared memory",
                    describe(actor.address), actor.initial.size(),
                    sizeof(ActorState) + actor.own_state_offset(), kMaxSharedBytes));
  }
}

void Wiring::lay_out(Part& part) {
  // By each kind's first address, since its kernel lies elsewhere in every process.
  std::map<decltype(ActorKind::launch), Address> firsts;
  for (const Actor* const each : part.actors) firsts.try_emplace(each->kind.launch, each->address);
  std::ranges::stable_sort(part.actors, {},
                           [&](const Actor* each) { return firsts[each->kind.launch]; });

  const std::size_t count = part.actors.size();
  const std::uint64_t ring_pairs = std::uint64_t{options_.depth} * kSlotPairs;
  std::uint64_t& heap = part.heap_bytes;
  take(heap, kMeetingBytes + count * sizeof(Setup));
  take(part.host_bytes, count * (sizeof(Orders) + sizeof(Report)));
  part.routes = take(heap, 2 * count * options_.route_slots * sizeof(std::uint32_t));
  part.subscriptions = take(heap, 2 * sizeof(Subscription) * options_.subscription_slots);
  for (std::size_t index = 0; index < count; ++index) {
    Actor& actor = actors_.at(part.actors[index]->address);
    actor.index = index;
    actor.checkpoints = take(heap, 16 + 2 * actor.checkpoint_bytes());
  }
  part.written_bytes = heap;
  for (const Actor* const actor : part.actors) {
    actors_.at(actor->address).log = take(heap, options_.depth * sizeof(LogEntry));
    for (const Edge& edge : actor->inputs) {
      Place& place = rings_.at(edge);
      place.ring =
          take(edge.from == kHost ? part.host_bytes : heap, ring_pairs * place.pair_stride);
      if (edge.from == kHost) place.credit = take(part.host_bytes, sizeof place.credit);
    }
    for (auto ring = rings_.lower_bound({actor->address, 0, Priority::kNormal});
         ring != rings_.end() && ring->first.from == actor->address; ++ring) {
      auto& [edge, place] = *ring;
      place.credit = take(edge.to == kHost ? part.host_bytes : heap, sizeof place.credit);
      if (edge.to == kHost) place.ring = take(part.host_bytes, ring_pairs * place.pair_stride);
    }
  }
}

std::uint64_t Wiring::heap_bytes() const {
  return std::ranges::max(parts_, {}, &Part::heap_bytes).heap_bytes;
}

std::uint32_t Wiring::fingerprint() const {
  std::string text = fmt::format("{} {}", options_.depth, heap_bytes());
  for (const auto& [address, actor] : actors_) text += fmt::format(" {}@{}", address, actor.pe);
  for (const auto& [edge, place] : rings_) {
    text += fmt::format(" {}>{}:{}:{}:{}", edge.from, edge.to, static_cast<int>(edge.priority),
                        place.ring, place.credit);
  }
  return hash_name(text);
}

Wiring::Compiled Wiring::compile(const Tables& tables, int pe) const {
  check_tables(tables);
  for (const auto& [edge, topic] : topic_rings(tables)) {
    if (find(edge.from)->pe != pe || rings_.contains(edge)) continue;
    throw InputError(
        fmt::format("{} would get '{}' from {}, but they have no ring of {} priority; connect() "
                    "them in the graph",
                    describe(edge.to), topic, describe(edge.from), name_of(edge.priority)));
  }
  std::multimap<Address, Address> names;  // Of each target, besides its own.
  for (const auto& [address, target] : tables.routes) names.emplace(target, address);

  Compiled compiled{{}, make_subscription_table(tables.subscriptions, options_.subscription_slots)};
  for (const Actor* const actor : part(pe).actors) {
    std::vector<Route> routes;
    for (unsigned queue = 0; queue < actor->queues.size(); ++queue) {
      const Address target = actor->queues[queue];
      if (!tables.routes.contains(target)) routes.push_back({target, queue});
      for (auto [name, end] = names.equal_range(target); name != end; ++name) {
        routes.push_back({name->second, queue});
      }
    }
    const auto table = make_route_table(routes, options_.route_slots, describe(actor->address));
    compiled.routes.insert(compiled.routes.end(), table.begin(), table.end());
  }
  return compiled;
}

}  // namespace weft::ring::detail
