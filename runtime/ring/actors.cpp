#include "weft/ring/actors.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <mutex>

#include "host_port.h"
#include "supervisor.h"
#include "weft/system/error.h"

namespace weft::ring {
namespace {

using detail::Supervisor;
using detail::Wiring;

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
  std::string why;
  try {
    tables = wiring.emplace(graph, with_defaults(pe, options), pe.size(), pe.topology())
                 .compile(graph.tables, pe.rank());
    why = Supervisor::why_not_resident(pe, *wiring);
  } catch (const InputError& error) {
    why = error.what();
  }
  if (!why.empty()) why += '\0';
  const std::vector<char> reasons = pe.all_gather(std::vector(why.begin(), why.end()));
  if (!reasons.empty()) throw InputError(reasons.data());

  const std::vector<std::uint32_t> prints = pe.all_gather(std::vector{wiring->fingerprint()});
  if (const auto odd = std::ranges::adjacent_find(prints, std::not_equal_to());
      odd != prints.end()) {
    throw InputError(
        fmt::format("PE 0 and PE {} have different graphs or options; every PE must "
                    "describe all of the job's actors",
                    odd - prints.begin() + 1));
  }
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
    throw RunError(fmt::format("the host of PE {} has waited {:.0f} us (timeout_us) for {}{}",
                               pe.rank(), timeout_us(), what, supervisor.describe_stalls()));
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
    const auto await_count = [&](Signal word, std::uint64_t count) {
      await([] { return "the other hosts to call drain() or stop()"; },
            [&](std::uint64_t now) {
              port.make_room(now);
              return pe.atomic(AtomicOp::kOr, word, 0, pe.rank()) >= count;
            });
    };
    const Signal word = memory.in_heap<std::uint64_t>(0);
    ++meetings;
    if (pe.rank() != 0) {
      pe.signal(word, SignalOp::kAdd, 1, 0);
      return await_count(word, meetings);
    }
    await_count(word, meetings * (pe.size() - 1));
    for (int other = 1; other < pe.size(); ++other) pe.signal(word, SignalOp::kAdd, 1, other);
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
  int exceptions = std::uncaught_exceptions();
};

Actors::Actors(Pe& pe, const Graph& graph, const ActorOptions& options)
    : state_(std::make_unique<State>(pe, graph, options)) {}

Actors::~Actors() {
  if (!state_->supervisor.is_running()) return;
  try {
    // A job that is failing may not be able to wait any more.
    if (std::uncaught_exceptions() == state_->exceptions) halt();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the job's end reports a kernel that runs on.
  }
  if (!state_->supervisor.is_running()) return;
  state_->supervisor.dismiss();
  keep_for_good(state_->memory.host());
}

void Actors::start() {
  State& self = *state_;
  self.check_running("start", /*must_run=*/false);
  self.pe.synchronize();
  self.supervisor.launch_all(self.now_ns());
  const double limit_us = static_cast<double>(self.wiring->options().health->stale_ns) / 1000;
  const Wiring::Actor* silent = nullptr;
  self.poll(limit_us,
            [&](std::uint64_t) { return (silent = self.supervisor.find_silent()) == nullptr; });
  if (silent == nullptr) return supervise();
  self.supervisor.dismiss();
  if (self.poll(limit_us, [&](std::uint64_t) { return self.supervisor.have_all_ended(); })) {
    self.supervisor.clean_up();
  }
  throw InputError(
      fmt::format("{} on PE {} has not become resident in {:.0f} us (stale_ns); do "
                  "other kernels fill the GPU?",
                  self.wiring->describe(silent->address), self.pe.rank(), limit_us));
}

// Mattern's four counters: if one wave finds as many messages handled as the next finds sent, there
// was none under way between the two.
void Actors::drain() {
  struct Tally {
    Supervisor::Answers answers;
    std::uint64_t is_late;
  };
  State& self = *state_;
  self.check_running("drain");
  self.meet();
  const std::uint64_t start_ns = self.now_ns();
  std::optional<std::uint64_t> handled_before;
  self.supervisor.ask(self.generation);
  for (std::uint64_t asked_ns = start_ns;;) {
    const std::uint64_t now = self.now_ns();
    self.supervisor.look(now);
    self.port.make_room(now);
    Tally own{self.supervisor.answers(),
              static_cast<double>(now - start_ns) > 1000 * self.timeout_us() ? 1U : 0U};
    own.answers.sent += self.port.sent();
    own.answers.handled += self.port.taken();
    Tally all{};
    for (const auto& [answers, is_late] : self.pe.all_gather(std::vector{own})) {
      all = {{all.answers.missing + answers.missing, all.answers.sent + answers.sent,
              all.answers.handled + answers.handled},
             all.is_late + is_late};
    }
    if (all.answers.missing == 0) {
      if (handled_before == all.answers.sent) return;
      handled_before = all.answers.handled;
      self.supervisor.ask(self.generation);
      asked_ns = now;
    }
    if (all.is_late != 0) self.time_out("the rings to drain");
    self.pe.pause(static_cast<double>(now - asked_ns) / 1000);
  }
}

void Actors::stop() {
  drain();
  halt();
}

void Actors::halt() {
  State& self = *state_;
  if (!self.supervisor.is_running()) return;
  self.supervisor.dismiss();
  if (!self.poll(self.timeout_us(),
                 [&](std::uint64_t) { return self.supervisor.have_all_ended(); })) {
    self.time_out("its kernels to end; a handler that never returns cannot be ended");
  }
  self.supervisor.clean_up();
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
