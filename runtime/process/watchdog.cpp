#include "watchdog.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "weft/runtime/last_words.h"

namespace weft::process {
namespace {

constexpr std::chrono::milliseconds kPeriod{20};
/// For the host code to come to a call that throws. Below the time that a Board waits for reports.
constexpr std::chrono::seconds kGrace{3};
constexpr std::chrono::seconds kHaltTime{2};
/// A launcher's signal may overtake the news of the death that caused it.
constexpr std::chrono::milliseconds kNewsTime{100};

constexpr std::array kSignals{SIGTERM, SIGINT};

std::atomic<int> caught_signal = 0;
std::atomic<pid_t> watched_process = 0;

void note_signal(int signal) {
  if (getpid() == watched_process) {
    caught_signal = signal;
  } else {  // A child of fork() has no watchdog.
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int signal : kSignals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

Watchdog::Watchdog(Board& board, ProcessPlatform& platform, std::string error_file)
    : board_(board),
      platform_(platform),
      error_file_(std::move(error_file)),
      kernel_thread_([this] { watch_kernels(); }),
      job_thread_([this] { watch_job(); }) {
  watched_process = getpid();
  replace_handlers(SIG_DFL, note_signal);
}

Watchdog::~Watchdog() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  job_thread_.join();
  if (kernel_thread_.joinable()) kernel_thread_.join();
  if (board_.failed() && board_.failure().kind == Failure::Kind::kDeath) say(board_.failure());
  replace_handlers(note_signal, SIG_DFL);
  if (const int signal = caught_signal.exchange(0)) std::raise(signal);
}

void Watchdog::stand_down() {
  while (caught_signal != 0) ::pause();
  host_knows_ = true;
}

bool Watchdog::rest() {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, kPeriod, [this] { return ending_; });
}

void Watchdog::watch_kernels() {
  std::vector<std::string> waits;
  const auto check = [&] {
    try {
      platform_.check_kernels();
    } catch (...) {
      if (waits.empty()) waits = board_.absorb(std::current_exception());
    }
  };
  while (!board_.failed()) {
    if (!rest()) return;
    check();
  }
  platform_.halt();
  check();
  const std::scoped_lock lock(mutex_);
  waits_ = std::move(waits);
  halted_ = true;
  changed_.notify_all();
}

void Watchdog::watch_job() {
  std::optional<WallClock::time_point> end_of_grace;
  while (rest()) {
    board_.look_around();
    if (const int signal = caught_signal) end_process(signal);
    if (!board_.failed()) continue;
    const Failure failure = board_.failure();
    // The launcher is about to end this process, and may not wait for the host code to speak.
    if (failure.kind == Failure::Kind::kDeath) say(failure);
    if (!end_of_grace) end_of_grace = WallClock::now() + kGrace;
    const bool is_overdue = !host_knows_ && WallClock::now() > *end_of_grace;
    if (is_overdue || failure.kind == Failure::Kind::kExit) end_process(0);
  }
}

std::vector<std::string> Watchdog::await_halt() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kHaltTime, [this] { return halted_; });
  if (halted_ && kernel_thread_.joinable()) kernel_thread_.join();
  return waits_;
}

void Watchdog::say(const Failure& failure) {
  if (failure.kind == Failure::Kind::kExit || has_spoken_.exchange(true)) return;
  leave_last_words(error_file_, failure.status, failure.message);
}

void Watchdog::end_process(int signal) {
  if (signal != 0) {
    for (const Backoff backoff; !board_.failed() && backoff.waited() < kNewsTime; backoff.relax()) {
      board_.look_around();
    }
    if (!board_.failed() && board_.size() == 1) has_spoken_ = true;
    board_.fail({Failure::Kind::kDeath, fmt::format("PE {} was ended by {}", board_.rank(),
                                                    signal == SIGINT ? "SIGINT" : "SIGTERM")});
    say(board_.failure());
  }
  std::vector<std::string> waits = await_halt();
  if (waits.empty()) waits = {fmt::format("PE {} is busy in its own host code", board_.rank())};
  const Failure failure = signal == 0 ? board_.report(waits) : board_.failure();
  say(failure);
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  if (failure.kind == Failure::Kind::kExit) std::quick_exit(failure.status);
  if (signal != 0) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  _exit(static_cast<int>(ExitStatus::kRunFailed));
}

void Watchdog::desert() {
  if (board_.failed() && !host_knows_) say(board_.failure());
  has_spoken_ = true;
  host_knows_ = true;
  board_.fail(
      {Failure::Kind::kDeath, fmt::format("PE {} exited without finalize()", board_.rank())});
  await_halt();
}

}  // namespace weft::process
