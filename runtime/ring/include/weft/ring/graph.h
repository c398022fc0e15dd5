#pragma once
// Which actors there are, and which rings join them. Every PE describes the whole graph alike.
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "weft/device/ring/actor.h"
#include "weft/runtime/pe.h"

namespace weft::ring {

namespace detail {
class Wiring;

/// The kernel of one type of actor, as the program's own compiler built it.
struct ActorKind {
  unsigned threads;
  unsigned (*most_blocks)(Pe&, const Launch&);
  void (*launch)(Pe&, const Launch&, Incarnation);
};

struct ActorPlan {
  std::string name;
  int pe;
  ActorKind kind;
  std::vector<std::byte> initial;
};

/// One ring.
struct Edge {
  Address from;
  Address to;
  Priority priority;
  friend auto operator<=>(const Edge&, const Edge&) = default;
};
}  // namespace detail

/// What Actors::replace() can change while messages flow.
struct Tables {
  struct Subscription {
    Address address;
    /// A topic's name, or "physics.*" for all at any depth below "physics", or "*".
    std::string pattern;
    Priority priority = Priority::kNormal;
  };

  /// Leads an address to an actor, or to kHost. An actor's own address leads to it unless it is
  /// here. Routes are not followed twice.
  std::map<Address, Address> routes{};
  std::vector<Subscription> subscriptions{};
};

class [[gnu::visibility("default")]] Graph {
 public:
  /// `name` is for reports. Throws InputError if the address is taken.
  template <class Actor>
  void add(Address address, std::string name, int pe, const Actor& initial) {
    static_assert(std::is_trivially_copyable_v<Actor> && alignof(Actor) <= 16);
    const auto bytes = std::as_bytes(std::span(&initial, 1));
    const detail::ActorKind kind{detail::kThreadsOf<Actor>,
                                 [](Pe& on, const Launch& how) {
                                   return on.largest_collective_grid(detail::run_actor<Actor>, how);
                                 },
                                 [](Pe& on, const Launch& how, detail::Incarnation incarnation) {
                                   on.launch(detail::run_actor<Actor>, how, incarnation);
                                 }};
    add_plan(address, {std::move(name), pe, kind, {bytes.begin(), bytes.end()}});
  }

  /// Asks for a ring between two actors, or between one and kHost. An actor may have one to itself.
  void connect(Address from, Address to, Priority priority = Priority::kNormal) {
    edges_.insert({from, to, priority});
  }

  /// Says that an actor publishes on a topic, whose name has up to six parts between dots. It gets
  /// a ring to each subscriber in `tables`.
  [[nodiscard]] Topic topic(Address publisher, std::string_view name);

  Tables tables;  ///< Those in use at first.

 private:
  friend class detail::Wiring;

  void add_plan(Address address, detail::ActorPlan plan);

  std::map<Address, detail::ActorPlan> actors_;
  std::set<detail::Edge> edges_;
  std::set<std::pair<Address, std::string>> topics_;
};

}  // namespace weft::ring
