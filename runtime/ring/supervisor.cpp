#include "supervisor.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "residency.h"
#include "weft/system/error.h"

namespace weft::ring::detail {
namespace {

using ActorList = std::vector<const Wiring::Actor*>;

/// One past the last actor of the same kind as number `first`.
std::size_t end_of_kind(const ActorList& actors, std::size_t first) {
  std::size_t end = first;
  while (end < actors.size() && actors[end]->kind.launch == actors[first]->kind.launch) ++end;
  return end;
}

Launch launch_of(const ActorList& actors, std::size_t first, std::size_t end) {
  std::uint64_t bytes = 0;
  for (std::size_t i = first; i < end; ++i) bytes = std::max(bytes, actors[i]->checkpoint_bytes());
  return {.grid = static_cast<unsigned>(end - first),
          .block = actors[first]->kind.threads,
          .dynamic_shared_bytes = sizeof(ActorState) + bytes,
          .persistent = true};
}

std::uint64_t headway_of(Report& report) { return acquire(report.handled) + acquire(report.sent); }

/// Until `stop`, shows the actors that their host's process lives, whatever its own thread does.
void beat_for_host(const std::stop_token& stop, std::span<Orders> orders, double period_us) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  for (std::uint64_t beats = 1; !stop.stop_requested(); ++beats) {
    for (Orders& each : orders) release(each.host_beats, beats);
    never.wait_for(lock, stop, std::chrono::duration<double, std::micro>(period_us),
                   [] { return false; });
  }
}

}  // namespace

Supervisor::Supervisor(Pe& pe, const Wiring& wiring, const RingMemory& memory)
    : pe_(pe),
      wiring_(wiring),
      memory_(memory),
      actors_(wiring.part(pe.rank()).actors),
      watches_(actors_.size()) {}

std::string Supervisor::why_not_resident(Pe& pe, const Wiring& wiring) {
  // For the successor of a kernel that has stalled, and for the hosts' own operations.
  constexpr unsigned kSpareBlocks = 2;
  const ActorList& actors = wiring.part(pe.rank()).actors;
  std::vector<Resident> kernels;
  for (std::size_t first = 0, end = 0; first < actors.size(); first = end) {
    end = end_of_kind(actors, first);
    kernels.push_back({wiring.describe(actors[first]->address), end - first,
                       actors[first]->kind.most_blocks(pe, launch_of(actors, first, end))});
  }
  return detail::why_not_resident(kernels, kSpareBlocks, pe.rank());
}

Pulse Supervisor::pulse_of(std::size_t index) const {
  return std::bit_cast<Pulse>(acquire(memory_.report(index).pulse));
}

void Supervisor::launch_all(std::uint64_t now_ns) {
  is_running_ = true;
  if (pe_.topology().runs_cuda && !actors_.empty()) {
    host_pulse_ = std::jthread(beat_for_host, std::span(&memory_.orders(0), actors_.size()),
                               pe_.topology().wait_limit_us / 8);
  }
  for (std::size_t first = 0, end = 0; first < actors_.size(); first = end) {
    end = end_of_kind(actors_, first);
    launch(first, end, now_ns, /*has_forerunner=*/false);
  }
}

void Supervisor::launch(std::size_t first, std::size_t end, std::uint64_t now_ns,
                        bool has_forerunner) {
  ++incarnations_;
  for (std::size_t i = first; i < end; ++i) {
    release(memory_.orders(i).incarnation,
            std::uint64_t{watches_[i].restarts} << 32U | incarnations_);
    watches_[i].record.expect(pulse_of(i), now_ns);
    watches_[i].beats_at_launch = watches_[i].record.seen.beats;
    announce(*actors_[i]);
  }
  const auto idle = std::ranges::find_if(streams_, [&](Stream each) { return pe_.is_idle(each); });
  Launch how = launch_of(actors_, first, end);
  how.stream = idle != streams_.end() ? *idle : streams_.emplace_back(pe_.create_stream());
  actors_[first]->kind.launch(pe_, how,
                              {memory_.setup(first), now_ns, incarnations_, has_forerunner});
}

const Wiring::Actor* Supervisor::find_silent() const {
  const auto found = std::ranges::find_if(actors_, [this](const Wiring::Actor* each) {
    return pulse_of(each->index).beats == watches_[each->index].beats_at_launch;
  });
  return found == actors_.end() ? nullptr : *found;
}

void Supervisor::dismiss() noexcept {
  for (std::size_t i = 0; i < actors_.size(); ++i) release(memory_.orders(i).incarnation, 0);
}

bool Supervisor::have_all_ended() {
  return std::ranges::all_of(streams_, [this](Stream each) { return pe_.is_idle(each); });
}

void Supervisor::clean_up() {
  host_pulse_ = {};
  retire(pe_, streams_);
  is_running_ = false;
  for (const Wiring::Actor* const actor : actors_) {
    watches_[actor->index].record.health = Health::kStopped;
    announce(*actor);
  }
}

void Supervisor::look(std::uint64_t now_ns, bool at_once) {
  if (!is_running_ || (now_ns < next_look_ns_ && !at_once)) return;
  next_look_ns_ = now_ns + wiring_.options().heartbeat_ns;
  for (const Wiring::Actor* const actor : actors_) {
    check_trouble(*actor);
    HealthRecord& record = watches_[actor->index].record;
    const Health before = record.health;
    if (record.check(pulse_of(actor->index), now_ns, *wiring_.options().health) != before) {
      announce(*actor);
    }
    if (record.health == Health::kFailed) restart(*actor, now_ns);
  }
}

void Supervisor::restart(const Wiring::Actor& actor, std::uint64_t now_ns) {
  const ActorOptions& options = wiring_.options();
  Watch& watch = watches_[actor.index];
  Report& report = memory_.report(actor.index);
  const std::uint64_t reached = headway_of(report);
  const bool got_through_replay = watch.record.seen.beats != watch.beats_at_launch &&
                                  (acquire(report.doing) & Report::kReplaying) == 0;
  if (reached > watch.furthest || got_through_replay) watch.fruitless_restarts = 0;
  watch.furthest = std::max(watch.furthest, reached);
  const std::uint64_t silence_ns = now_ns - watch.record.heard_ns;
  const std::string what = fmt::format(
      "{} on PE {} has failed: {}", wiring_.describe(actor.address), pe_.rank(),
      silence_ns > std::min(options.health->grace_ns, options.health->stale_ns)
          ? fmt::format("no heartbeat for {} us", silence_ns / 1000)
          : fmt::format("{} errors or more in one window", options.health->failed_errors));
  if (watch.fruitless_restarts >= options.most_restarts) {
    throw RunError(
        fmt::format("{}, and {} restarts in a row (most_restarts) have got it no further; if a "
                    "handler is just slow, let it call beat(), or raise stale_ns",
                    what, watch.fruitless_restarts));
  }
  ++watch.fruitless_restarts;
  ++watch.restarts;
  if (!options.on_change) {
    fmt::print(stderr, "weft: {}; restarting it from its checkpoint\n", what);
  }
  launch(actor.index, actor.index + 1, now_ns, /*has_forerunner=*/true);
}

void Supervisor::check_trouble(const Wiring::Actor& actor) const {
  const std::uint64_t trouble = acquire(memory_.report(actor.index).trouble);
  if (trouble == 0) return;
  if (static_cast<Trouble>(trouble >> 16U) == Trouble::kNoTopic) {
    throw RunError(fmt::format("{} on PE {} publishes on an empty Topic; Graph::topic() makes one",
                               wiring_.describe(actor.address), pe_.rank()));
  }
  throw RunError(fmt::format(
      "{} on PE {} sends to {}, but {}", wiring_.describe(actor.address), pe_.rank(),
      wiring_.describe(static_cast<Address>(trouble)),
      static_cast<Trouble>(trouble >> 16U) == Trouble::kNoRing
          ? "has no ring of that priority to it; connect() them with both"
          : "has no ring to where that leads; connect() them, or give the address a route"));
}

void Supervisor::announce(const Wiring::Actor& actor) const {
  const auto& on_change = wiring_.options().on_change;
  if (on_change) on_change(actor.address, watches_[actor.index].record.health);
}

void Supervisor::ask(std::uint32_t tables) {
  question_ = std::uint64_t{tables} << 32U | static_cast<std::uint32_t>(question_ + 1);
  for (std::size_t i = 0; i < actors_.size(); ++i) release(memory_.orders(i).question, question_);
}

Supervisor::Answers Supervisor::answers() const {
  Answers all;
  for (std::size_t i = 0; i < actors_.size(); ++i) {
    Report& report = memory_.report(i);
    all.missing += acquire(report.answer) == question_ ? 0 : 1;
    all.sent += acquire(report.answer_sent) + 1;
    all.handled += acquire(report.answer_handled);
  }
  return all;
}

std::uint64_t Supervisor::headway() const {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < actors_.size(); ++i) sum += headway_of(memory_.report(i));
  return sum;
}

ActorStatus Supervisor::status(const Wiring::Actor& actor) const {
  Report& report = memory_.report(actor.index);
  const Watch& watch = watches_[actor.index];
  return {watch.record.health, watch.restarts,
          std::max<std::uint64_t>({acquire(report.handled), acquire(report.answer_handled), 1}) - 1,
          acquire(report.replayed), acquire(report.duplicates)};
}

std::string Supervisor::describe_stalls() const {
  constexpr unsigned kMostLines = 16;
  constexpr std::array kStates = {"", "is degraded", "has failed", "is recovering", "is stopped"};
  std::string lines;
  unsigned count = 0;
  for (const Wiring::Actor* const actor : actors_) {
    const std::uint64_t doing = acquire(memory_.report(actor->index).doing);
    const Health health = watches_[actor->index].record.health;
    if ((health == Health::kHealthy && (doing & Report::kBlocked) == 0) || ++count > kMostLines)
      continue;
    lines += fmt::format(
        "\n  {} on PE {} {}", wiring_.describe(actor->address), pe_.rank(),
        health != Health::kHealthy
            ? kStates[static_cast<unsigned>(health)]
            : "waits for room in its ring to " + wiring_.describe(static_cast<Address>(doing)));
  }
  if (count > kMostLines) lines += fmt::format("\n  and {} more", count - kMostLines);
  return lines;
}

}  // namespace weft::ring::detail
