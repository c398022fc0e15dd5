#pragma once
// The hosts' side of actors. docs/actors.md is the manual.
#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <optional>

#include "weft/ring/graph.h"

namespace weft::ring {

/// The same on every PE.
struct ActorOptions {
  unsigned depth = 64;                ///< Messages in a ring: a power of two from 2 to 65,536.
  unsigned checkpoint_interval = 0;   ///< In messages. At most half the depth, which zero asks for.
  unsigned route_slots = 256;         ///< For each actor: a power of two from 16 to 65,536.
  unsigned subscription_slots = 256;  ///< Likewise, for each PE. A table is full at half.
  /// How often an actor beats and takes orders. Zero asks for 1 ms, or 5 us in simulation.
  std::uint64_t heartbeat_ns = 0;
  std::optional<HealthRules> health{};  ///< Unless set, default_health_rules().
  unsigned most_restarts = 3;           ///< In a row, of one actor that gets no further.
  double timeout_us = 0;                ///< Of each call that waits. Zero asks for the PE's limit.
  /// Hears of each change in the health of this PE's actors, and must not call Actors. Unless it
  /// is set, failures are logged to stderr.
  std::function<void(Address, Health)> on_change{};
};

/// HealthRules' own defaults; in simulation, times that are 10,000 times shorter, and `stale_ns` of
/// 2 ms.
[[gnu::visibility("default")]] HealthRules default_health_rules(Pe& pe);

/// As of an actor's last heartbeat.
struct ActorStatus {
  Health health = Health::kStopped;
  unsigned restarts = 0;
  std::uint64_t handled = 0;
  std::uint64_t replayed = 0;    ///< Messages that were handled again after a restart.
  std::uint64_t duplicates = 0;  ///< Sends of those that were left out.
};

/// One PE's part of a graph. The host reaches only the actors of its own PE.
///
/// Failed actors are restarted from within these calls, so recovery waits while the host is
/// elsewhere. A wait that times out throws RunError, which says who waits for whom.
class [[gnu::visibility("default")]] Actors {
 public:
  /// Collective. Makes the rings, and starts nothing. If the graph cannot run, all PEs throw
  /// InputError.
  Actors(Pe& pe, const Graph& graph, const ActorOptions& options = {});
  Actors(const Actors&) = delete;
  Actors& operator=(const Actors&) = delete;
  /// As halt(), but it throws nothing while another exception unwinds. It frees nothing: Pe::free()
  /// takes memory().
  ~Actors() noexcept(false);

  /// Returns once this PE's actors all run. After stop() or halt() they go on where they were.
  void start();
  /// Collective: returns once no message is left in any ring, and every actor waits for one. Those
  /// for the host are kept for receive().
  void drain();
  /// Collective: drain(), and then halt().
  void stop();
  /// Ends this PE's kernels wherever they are. No message is lost.
  void halt();

  /// As Context::send(). It may come before start(), while there is room.
  template <class T>
  void send(Address to, const T& payload, std::uint32_t tag = 0,
            Priority priority = Priority::kNormal) {
    post(to, detail::message_of(payload, tag, false), priority, /*waits=*/true);
  }
  /// False, with nothing sent, if the ring is full.
  template <class T>
  [[nodiscard]] bool try_send(Address to, const T& payload, std::uint32_t tag = 0,
                              Priority priority = Priority::kNormal) {
    return post(to, detail::message_of(payload, tag, false), priority, /*waits=*/false);
  }
  /// The next message for kHost, of high priority if any waits.
  [[nodiscard]] Message receive();
  /// A loop around this or try_send() must call Pe::pause().
  [[nodiscard]] std::optional<Message> try_receive();

  /// Gives this PE's running actors and its host new tables. Each actor changes between two
  /// messages, and all have on return. Throws InputError, and changes nothing, if a table is full
  /// or a subscriber lacks a ring from some publisher.
  void replace(const Tables& tables);

  /// Restarts what has failed. The other calls do it by themselves.
  void supervise();
  [[nodiscard]] ActorStatus status(Address actor);

  /// The object of an actor that does not run: after stop() its last, and otherwise that of its
  /// last checkpoint.
  template <class Actor>
  [[nodiscard]] Actor state(Address actor) {
    std::array<std::byte, sizeof(Actor)> bytes{};
    read_state(actor, bytes);
    return std::bit_cast<Actor>(bytes);
  }

  [[nodiscard]] Symmetric<std::byte> memory() const;

 private:
  class State;

  bool post(Address to, const Message& message, Priority priority, bool waits);
  void read_state(Address actor, std::span<std::byte> object);

  std::unique_ptr<State> state_;
};

}  // namespace weft::ring
