#include "weft/ring/actors.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <mutex>

#include "agreement.h"
#include "host_port.h"
#include "supervisor.h"
#include "weft/system/error.h"

namespace weft::ring {
namespace {

using detail::Supervisor;
using detail::Wiring;

struct Tally {
  Supervisor::Answers answers;
  std::uint64_t headway;
  std::uint64_t late_hosts;
};

ActorOptions with_defaults(Pe& pe, ActorOptions options) {
  const bool is_simulated = pe.topology().is_simulated;
  if (options.checkpoint_interval == 0) options.checkpoint_interval = options.depth / 2;
  if (options.heartbeat_ns == 0) options.heartbeat_ns = is_simulated ? 5'000 : 1'000'000;
  if (!options.health) options.health = default_health_rules(pe);
  if (!(options.timeout_us > 0)) options.timeout_us = pe.topology().wait_limit_us;

  const std::uint64_t least_ns = is_simulated ? 2'000 : 50'000;
  const HealthRules& rules = *options.health;
  if (options.heartbeat_ns < least_ns ||
      options.heartbeat_ns > std::min(rules.grace_ns, rules.stale_ns) / 4) {
    throw InputError(
        fmt::format("heartbeat_ns is {}, but must be at least {} here, and at most a "
                    "quarter of grace_ns ({}) and of stale_ns ({})",
                    options.heartbeat_ns, least_ns, rules.grace_ns, rules.stale_ns));
  }
  if (rules.error_window_ns == 0 || rules.degraded_errors == 0 ||
      rules.failed_errors < rules.degraded_errors) {
    throw InputError(
        "the health rules need an error window, and 1 <= degraded_errors <= failed_errors");
  }
  return options;
}

/// Collective: makes `wiring`, and this PE's first tables. If any PE cannot, all throw its reason.
Wiring::Compiled agree_on(Pe& pe, const Graph& graph, const ActorOptions& options,
                          std::optional<Wiring>& wiring) {
  Wiring::Compiled tables;
  const auto check = [&] {
    tables = wiring.emplace(graph, with_defaults(pe, options), pe.size(), pe.topology())
                 .compile(graph.tables, pe.rank());
    const std::string why = Supervisor::why_not_resident(pe, *wiring);
    if (!why.empty()) throw InputError(why);
    return fmt::format("depth {}, layout {:08x}", options.depth, wiring->fingerprint());
  };
  detail::agree(pe, check, "have different graphs or options",
                "every PE must describe all of the job's actors");
  return tables;
}

/// For memory that kernels which could not be waited for may still use.
void keep_for_good(std::shared_ptr<std::byte> memory) {
  static std::mutex mutex;
  static auto& kept = *new std::vector<std::shared_ptr<std::byte>>;
  const std::scoped_lock lock(mutex);
  kept.push_back(std::move(memory));
}

}  // namespace

HealthRules default_health_rules(Pe& pe) {
  if (!pe.topology().is_simulated) return {};
  return {.grace_ns = 100'000, .stale_ns = 2'000'000, .error_window_ns = 1'000'000};
}

class [[gnu::visibility("hidden")]] Actors::State {
 public:
  State(Pe& own_pe, const Graph& graph, const ActorOptions& options)
      : pe(own_pe),
        memory([&] {
          const Wiring::Compiled tables = agree_on(pe, graph, options, wiring);
          return detail::RingMemory(pe, *wiring, tables);
        }()),
        port(*wiring, memory, pe.rank()),
        supervisor(pe, *wiring, memory),
        routes(graph.tables.routes),
        origin_us(pe.now_us()) {}

  /// The physical time of every Clock. All PEs made theirs at about one moment.
  std::uint64_t now_ns() { return static_cast<std::uint64_t>((pe.now_us() - origin_us) * 1000); }

  /// Calls done(now) until it is true, or `limit_us` has passed.
  template <class Done>
  bool poll(double limit_us, Done done) {
    const std::uint64_t start_ns = now_ns();
    for (std::uint64_t now = start_ns; !done(now); now = now_ns()) {
      const double waited_us = static_cast<double>(now - start_ns) / 1000;
      if (waited_us > limit_us) return false;
      pe.pause(waited_us);
    }
    return true;
  }

  /// The same while it supervises. `what` is called only for the error.
  template <class What, class Done>
  void await(What what, Done done) {
    const auto tend = [&](std::uint64_t now) {
      supervisor.look(now);
      return done(now);
    };
    if (!poll(timeout_us(), tend)) time_out(what());
  }

  [[noreturn]] void time_out(const std::string& what) const {
    time_out(what, supervisor.describe_stalls());
  }
  [[noreturn]] void time_out(const std::string& what, const std::string& stalls) const {
    throw RunError(
        fmt::format("the host of PE {} has waited in vain for {} (timeout_us is {:.0f}; unless "
                    "set, {} gives it){}",
                    pe.rank(), what, timeout_us(),
                    pe.topology().is_simulated ? "limits.simulated_time" : "limits.wait", stalls));
  }

  void await_answers(const char* what) {
    await([&] { return what; },
          [&](std::uint64_t now) {
            port.make_room(now);
            return supervisor.answers().missing == 0;
          });
  }

  /// A barrier in which the host goes on supervising: another may wait for one of its actors.
  void meet() {
    if (pe.size() == 1) return;
    // It lasts longer than other waits, so that a host which is stuck says why, and goes on for as
    // long as this PE's actors work.
    const auto await_count = [&](Signal word, std::uint64_t count) {
      const auto have_come = [&](std::uint64_t now) {
        supervisor.look(now);
        port.make_room(now);
        return pe.atomic(AtomicOp::kOr, word, 0, pe.rank()) >= count;
      };
      for (std::uint64_t headway = supervisor.headway(); !poll(1.5 * timeout_us(), have_come);) {
        const std::uint64_t before = std::exchange(headway, supervisor.headway());
        if (headway == before) {
          time_out("the other hosts to call drain() or stop()");
        }
      }
    };
    const Signal word = memory.in_heap<std::uint64_t>(0);
    // A call that timed out has arrived already.
    if (!std::exchange(has_arrived, true) && pe.rank() != 0) pe.signal(word, SignalOp::kAdd, 1, 0);
    await_count(word, (meetings + 1) * (pe.rank() == 0 ? pe.size() - 1 : 1));
    for (int other = 1; pe.rank() == 0 && other < pe.size(); ++other)
      pe.signal(word, SignalOp::kAdd, 1, other);
    ++meetings;
    has_arrived = false;
  }

  /// Collective: one turn of drain(), summed over all PEs.
  Tally tally(std::uint64_t now, bool is_late) {
    supervisor.look(now);
    port.make_room(now);
    Tally own{supervisor.answers(), supervisor.headway(), is_late ? 1U : 0U};
    own.answers.sent += port.sent();
    own.answers.handled += port.taken();
    Tally all{};
    for (const auto& [answers, headway, late_hosts] : pe.all_gather(std::vector{own})) {
      all = {{all.answers.missing + answers.missing, all.answers.sent + answers.sent,
              all.answers.handled + answers.handled},
             all.headway + headway,
             all.late_hosts + late_hosts};
    }
    return all;
  }

  void halt(double limit_us) {
    supervisor.dismiss();
    if (!poll(limit_us, [this](std::uint64_t) { return supervisor.have_all_ended(); })) {
      time_out("its kernels to end; a handler that never returns cannot be ended");
    }
    supervisor.clean_up();
  }

  /// Ample for kernels to start, or to hear of an order, however strict the rules of health are.
  double launch_limit_us() {
    return static_cast<double>(
               std::max(wiring->options().health->stale_ns, default_health_rules(pe).stale_ns)) /
           1000;
  }

  void check_running(const char* call, bool must_run = true) const {
    if (supervisor.is_running() == must_run) return;
    throw InputError(fmt::format(
        "{}() needs actors that {}", call,
        must_run ? "run; start() them first" : "do not run; stop() or halt() them first"));
  }

  const Wiring::Actor& own_actor(Address address) const {
    const Wiring::Actor* const actor = wiring->find(address);
    if (actor != nullptr && actor->pe == pe.rank()) return *actor;
    throw InputError(fmt::format("{} is no actor of PE {}", wiring->describe(address), pe.rank()));
  }

  [[nodiscard]] double timeout_us() const { return wiring->options().timeout_us; }

  Pe& pe;
  std::optional<Wiring> wiring;
  detail::RingMemory memory;
  detail::HostPort port;
  Supervisor supervisor;
  std::map<Address, Address> routes;
  double origin_us;
  std::uint32_t generation = 0;
  std::uint64_t meetings = 0;
  bool has_arrived = false;
  int exceptions = std::uncaught_exceptions();
};

Actors::Actors(Pe& pe, const Graph& graph, const ActorOptions& options)
    : state_(std::make_unique<State>(pe, graph, options)) {}

Actors::~Actors() noexcept(false) {
  State& self = *state_;
  if (!self.supervisor.is_running()) return;
  const bool is_unwinding = std::uncaught_exceptions() != self.exceptions;
  try {
    // The error may be that they did not end, which is not worth a second time-out.
    self.halt(is_unwinding ? self.launch_limit_us() : self.timeout_us());
  } catch (...) {
    keep_for_good(self.memory.host());
    if (!is_unwinding) throw;
  }
}

void Actors::start() {
  State& self = *state_;
  self.check_running("start", /*must_run=*/false);
  self.pe.synchronize();
  self.supervisor.launch_all(self.now_ns());
  const double limit_us = self.launch_limit_us();
  const Wiring::Actor* silent = nullptr;
  self.poll(limit_us,
            [&](std::uint64_t) { return (silent = self.supervisor.find_silent()) == nullptr; });
  if (silent == nullptr) return supervise();
  self.supervisor.dismiss();
  if (self.poll(limit_us, [&](std::uint64_t) { return self.supervisor.have_all_ended(); })) {
    self.supervisor.clean_up();
  }
  throw InputError(
      fmt::format("{} on PE {} has not become resident in {:.0f} us; do "
                  "other kernels fill the GPU?",
                  self.wiring->describe(silent->address), self.pe.rank(), limit_us));
}

// Mattern's four counters: if one wave finds as many messages handled as the next finds sent, there
// was none under way between the two.
void Actors::drain() {
  State& self = *state_;
  self.check_running("drain");
  self.meet();
  std::optional<std::uint64_t> handled_before;
  std::uint64_t headway = 0;
  std::uint64_t asked_ns = self.now_ns();
  std::uint64_t moved_ns = asked_ns;
  double notice_us = self.pe.now_us() + self.timeout_us();
  for (self.supervisor.ask(self.generation);;) {
    const std::uint64_t now = self.now_ns();
    const Tally all =
        self.tally(now, static_cast<double>(now - moved_ns) > 1000 * self.timeout_us());
    if (all.answers.missing == 0) {
      if (handled_before == all.answers.sent) return;
      handled_before = all.answers.handled;
      self.supervisor.ask(self.generation);
      asked_ns = now;
    }
    if (std::exchange(headway, all.headway) != all.headway) {
      moved_ns = now;
      if (self.pe.rank() == 0 && self.pe.now_us() > notice_us) {
        notice_us = HUGE_VAL;
        fmt::print(stderr,
                   "weft: messages still flow, so drain() goes on; actors that keep each other "
                   "busy need halt()\n");
      }
    } else if (all.late_hosts != 0) {
      const std::string own = self.supervisor.describe_stalls();
      const std::vector<char> stalls = self.pe.all_gather(std::vector(own.begin(), own.end()));
      self.time_out("the rings to drain", {stalls.begin(), stalls.end()});
    }
    self.pe.pause(static_cast<double>(now - asked_ns) / 1000);
  }
}

void Actors::stop() {
  state_->check_running("stop");
  drain();
  halt();
}

void Actors::halt() {
  if (state_->supervisor.is_running()) state_->halt(state_->timeout_us());
}

bool Actors::post(Address to, const Message& message, Priority priority, bool waits) {
  State& self = *state_;
  const Address actor = detail::follow(self.routes, to);
  const auto is_sent = [&](std::uint64_t now) {
    return self.port.try_send(actor, message, priority, now);
  };
  if (waits && self.supervisor.is_running()) {
    self.await([&] { return "room in its ring to " + self.wiring->describe(actor); }, is_sent);
    return true;
  }
  const std::uint64_t now = self.now_ns();
  self.supervisor.look(now);
  if (is_sent(now)) return true;
  if (!waits) return false;
  throw InputError(
      fmt::format("the ring to {} is full, with {} messages, and it does not run; "
                  "start() it first, or raise the depth",
                  self.wiring->describe(actor), self.wiring->options().depth));
}

Message Actors::receive() {
  State& self = *state_;
  std::optional<Message> message;
  self.await([] { return "a message"; },
             [&](std::uint64_t now) {
               message = self.port.try_receive(now);
               if (!message) self.check_running("with no message waiting, receive");
               return message.has_value();
             });
  return *message;
}

std::optional<Message> Actors::try_receive() {
  const std::uint64_t now = state_->now_ns();
  state_->supervisor.look(now);
  return state_->port.try_receive(now);
}

void Actors::replace(const Tables& tables) {
  constexpr const char* kWhat = "its actors to take new tables";
  State& self = *state_;
  self.check_running("replace");
  const Wiring::Compiled compiled = self.wiring->compile(tables, self.pe.rank());
  self.await_answers(kWhat);  // Only after a call that timed out can any be missing.
  self.memory.write_tables(compiled, self.generation + 1);
  self.routes = tables.routes;
  self.supervisor.ask(++self.generation);
  self.await_answers(kWhat);
}

void Actors::supervise() { state_->supervisor.look(state_->now_ns(), /*at_once=*/true); }

ActorStatus Actors::status(Address actor) {
  state_->supervisor.look(state_->now_ns());
  return state_->supervisor.status(state_->own_actor(actor));
}

void Actors::read_state(Address actor, std::span<std::byte> object) {
  state_->check_running("state", /*must_run=*/false);
  const Wiring::Actor& own = state_->own_actor(actor);
  if (object.size() != own.initial.size()) {
    throw InputError(fmt::format("{} has {} bytes, but the type given to state() has {}",
                                 state_->wiring->describe(actor), own.initial.size(),
                                 object.size()));
  }
  state_->memory.read_state(own, object);
}

Symmetric<std::byte> Actors::memory() const { return state_->memory.heap(); }

}  // namespace weft::ring
