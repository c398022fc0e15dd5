#pragma once
// A checked graph: its rings, its tables, and where all of it lies in memory.
#include <map>
#include <string>
#include <vector>

#include "weft/ring/actors.h"

namespace weft::ring::detail {

/// Every PE works out the same for the whole job, so none needs to be told an address.
class Wiring {
 public:
  struct Actor : ActorPlan {
    [[nodiscard]] std::uint64_t own_state_offset() const {
      return sizeof(Progress) + sizeof(Link) * (inputs.size() + 2 * queues.size());
    }
    [[nodiscard]] std::uint64_t checkpoint_bytes() const {
      return own_state_offset() + (initial.size() + 15) / 16 * 16;
    }

    Address address = 0;
    std::vector<Edge> inputs{};     ///< Those of high priority first.
    std::vector<Address> queues{};  ///< Whom it has a ring to.
    std::size_t index = 0;          ///< Among its PE's, in which those of one kind are together.
    std::uint64_t checkpoints = 0;  ///< These are offsets in its PE's heap memory.
    std::uint64_t log = 0;
  };

  /// Offsets in the host's memory if either end is the host, and otherwise in heap memory: that of
  /// the receiver, and that of the sender.
  struct Place {
    std::uint64_t ring = 0;
    std::uint64_t credit = 0;
    std::uint16_t pair_stride = kPacked;
  };

  /// What a PE has. Its heap memory starts with kMeetingBytes, and then a Setup for each actor. Its
  /// host's starts with Orders for each, and then a Report for each.
  struct Part {
    std::vector<const Actor*> actors;
    std::uint64_t routes = 0;
    std::uint64_t subscriptions = 0;
    std::uint64_t written_bytes = 0;  ///< Heap memory past this starts as zeros.
    std::uint64_t heap_bytes = 0;
    std::uint64_t host_bytes = 0;
  };
  static constexpr std::uint64_t kMeetingBytes = 128;

  /// One copy of a PE's tables.
  struct Compiled {
    std::vector<std::uint32_t> routes;
    std::vector<Subscription> subscriptions;
  };

  /// `options` has its defaults filled in. Throws InputError for a graph that cannot run.
  Wiring(const Graph& graph, const ActorOptions& options, int pes, const Topology& machine);
  Wiring(const Wiring&) = delete;
  Wiring& operator=(const Wiring&) = delete;

  [[nodiscard]] const ActorOptions& options() const { return options_; }
  [[nodiscard]] const Part& part(int pe) const { return parts_[pe]; }
  [[nodiscard]] const std::map<Edge, Place>& rings() const { return rings_; }
  [[nodiscard]] std::uint64_t heap_bytes() const;  ///< The most of any PE.
  /// Differs between graphs that would lie differently in memory.
  [[nodiscard]] std::uint32_t fingerprint() const;

  /// Null if there is none.
  [[nodiscard]] const Actor* find(Address address) const;
  /// As in "actor 'sink'", "the host" or "address 7".
  [[nodiscard]] std::string describe(Address address) const;

  /// Throws InputError for tables that do not suit the rings.
  [[nodiscard]] Compiled compile(const Tables& tables, int pe) const;

 private:
  void check_tables(const Tables& tables) const;
  /// The rings that the topics' messages take under `tables`, each with a topic that needs it.
  [[nodiscard]] std::map<Edge, std::string> topic_rings(const Tables& tables) const;
  void add_ring(const Edge& edge);
  void check_actor(const Actor& actor) const;
  void lay_out(Part& part);

  ActorOptions options_;
  std::map<Address, Actor> actors_;
  std::set<std::pair<Address, std::string>> topics_;
  std::map<Edge, Place> rings_;
  std::vector<Part> parts_;
};

inline const char* name_of(Priority priority) {
  return priority == Priority::kHigh ? "high" : "normal";
}

/// Where `address` leads.
Address follow(const std::map<Address, Address>& routes, Address address);

/// Throws InputError unless `value` is a power of two from `least` to 65,536.
void check_power_of_two(std::string_view name, unsigned value, unsigned least);

}  // namespace weft::ring::detail
