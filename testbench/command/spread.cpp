#include "spread.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "installation.h"
#include "launcher.h"

namespace weft::testbench {
namespace {

constexpr int kPollMs = 10;

/// What is set aside for a run: one of the default machine takes about 400 MB.
constexpr std::uint64_t kBytesPerJob = std::uint64_t{1} << 30U;

unsigned default_jobs(unsigned neighbours) {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
    bytes = std::min(bytes, limit);
  }
  return std::clamp<std::uint64_t>(bytes / neighbours / kBytesPerJob, 1,
                                   usable_processors(neighbours));
}

volatile std::sig_atomic_t stop_signal = 0;

/// Notes requests to stop while it lasts.
class StopRequests {
 public:
  StopRequests() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      before_[signal] = std::signal(signal, [](int number) { stop_signal = number; });
      if (before_[signal] == SIG_IGN) std::signal(signal, SIG_IGN);
    }
  }
  ~StopRequests() {
    for (const auto& [signal, handler] : before_) std::signal(signal, handler);
  }
  StopRequests(const StopRequests&) = delete;
  StopRequests& operator=(const StopRequests&) = delete;

  static void throw_if_any() {
    if (stop_signal != 0) throw Interrupted{stop_signal};
  }

 private:
  std::map<int, void (*)(int)> before_;
};

// A rank with room for a task asks rank 0, with the line "FINGERPRINT", or with "FINGERPRINT TASK
// KIND WALL_S" and the text of the task that made room. The answer is a task, or empty at the end.

void follow(const Work& work, unsigned jobs, Team& team) {
  Workers workers(work.run, work.timeout_s, Workers::Output::kShown);
  const auto ask = [&](const std::string& news) {
    const std::string task = team.ask(work.fingerprint + news);
    if (!task.empty()) workers.start(std::stoull(task));
    return !task.empty();
  };
  while (workers.running() < jobs && ask("\n")) {
  }
  while (workers.running() != 0) {
    if (const std::optional<Workers::Ended> ended = workers.wait(-1)) {
      const Ending& ending = ended->ending;
      ask(fmt::format(" {} {} {}\n{}", ended->index, static_cast<int>(ending.kind), ending.wall_s,
                      ending.text));
    }
  }
}

void lead(const Work& work, unsigned jobs, Team* team) {
  const StopRequests stop_requests;
  Workers workers(work.run, work.timeout_s, Workers::Output::kShown);
  auto next = work.tasks.begin();
  std::size_t unfinished = work.tasks.size();
  std::set<unsigned> dismissed;

  const auto answer = [&](unsigned rank, const std::string& question) {
    const std::size_t line_end = question.find('\n');
    std::istringstream line(question.substr(0, line_end));
    if (std::string fingerprint; !(line >> fingerprint) || fingerprint != work.fingerprint) {
      throw InputError(fmt::format(
          "rank {} has other flags, files or another build than rank 0; give every host the same",
          rank));
    }
    std::size_t task = 0;
    int kind = 0;
    if (Ending ending; line >> task >> kind >> ending.wall_s) {
      ending.kind = static_cast<Ending::Kind>(kind);
      ending.text = question.substr(line_end + 1);
      work.ended(task, ending, rank);
      --unfinished;
    }
    if (next != work.tasks.end()) return std::to_string(*next++);
    dismissed.insert(rank);
    return std::string();
  };

  while (unfinished != 0 || (team != nullptr && dismissed.size() + 1 < team->size())) {
    while (next != work.tasks.end() && workers.running() < jobs) workers.start(*next++);
    const std::optional<Workers::Ended> ended = workers.wait(kPollMs);
    // A terminal signals the workers too, and that is no failure of theirs.
    StopRequests::throw_if_any();
    if (ended) {
      work.ended(ended->index, ended->ending, 0);
      --unfinished;
    }
    if (team != nullptr) team->answer(answer);
    work.meanwhile();
  }
}

}  // namespace

void spread(const Work& work) {
  Team* const team = launched_rank().value_or(Rank{}).count > 1 ? &join_team() : nullptr;
  const unsigned jobs =
      work.jobs != 0 ? work.jobs : default_jobs(team == nullptr ? 1 : team->size_on_this_host());
  if (team == nullptr || team->rank() == 0) {
    lead(work, jobs, team);
  } else {
    follow(work, jobs, *team);
  }
  if (team != nullptr) team->gather("");
}

}  // namespace weft::testbench
