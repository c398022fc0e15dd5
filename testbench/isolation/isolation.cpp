#include "isolation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <vector>

#include "weft/system/error.h"

namespace weft::testbench {
namespace {

constexpr off_t kKeptOutputBytes = 4096;

}  // namespace

/// A process that runs one task, and sends its text through a pipe.
class Workers::Child {
 public:
  Child(const Workers& workers, std::size_t index) : index_(index), timeout_s_(workers.timeout_s_) {
    std::array<int, 2> ends{};
    output_ = memfd_create("weft-output", MFD_CLOEXEC);
    if (output_ < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
    std::fflush(nullptr);
    const pid_t parent = getpid();
    process_ = fork();
    if (process_ < 0) fail_to_start();
    if (process_ == 0) serve(workers, parent, ends[1]);
    close(ends[1]);
    pipe_ = ends[0];
  }

  ~Child() {
    if (process_ > 0) {
      kill(process_, SIGKILL);
      reap();
    }
    close(pipe_);
    close(output_);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] int pipe() const { return pipe_; }

  /// Takes what is in the pipe. False once the process has closed it.
  bool receive() {
    std::array<char, 65'536> buffer{};
    const ssize_t bytes = read(pipe_, buffer.data(), buffer.size());
    if (bytes > 0) text_.append(buffer.data(), static_cast<std::size_t>(bytes));
    return bytes > 0 || (bytes < 0 && errno == EINTR);
  }

  Ending finish() {
    const int status = reap();
    Ending ending{Ending::Kind::kCrashed, "", read_output(),
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count()};
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
      ending.kind = Ending::Kind::kTimedOut;
      ending.text = fmt::format("still running after {} s", timeout_s_);
    } else if (WIFSIGNALED(status)) {
      ending.text = strsignal(WTERMSIG(status));
    } else if (status != 0 || !text_.ends_with(kReturned)) {
      ending.text = fmt::format("exit with status {}", WEXITSTATUS(status));
    } else {
      ending.kind = Ending::Kind::kReturned;
      ending.text = text_.substr(0, text_.size() - 1);
    }
    return ending;
  }

 private:
  /// Follows the text, so that a task which calls exit(0) is not taken to have returned.
  static constexpr char kReturned = '.';

  [[noreturn]] static void fail_to_start() {
    throw UnavailableError(
        fmt::format("cannot start a process: {}; lower --jobs", std::strerror(errno)));
  }

  /// An exception from the task is a crash: it must not unwind into the parent's code.
  // NOLINTNEXTLINE(bugprone-exception-escape)
  [[noreturn]] void serve(const Workers& workers, pid_t parent, int pipe) const noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);  // It died before it could be watched.
    if (workers.output_ == Output::kCaptured) {
      dup2(output_, STDOUT_FILENO);
      dup2(output_, STDERR_FILENO);
    }
    std::signal(SIGALRM, SIG_DFL);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {  // The parent's handlers are not ours.
      if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
    alarm(timeout_s_);
    const std::string text = workers.run_(index_) + kReturned;
    alarm(0);
    std::FILE* const stream = fdopen(pipe, "w");
    const bool sent = stream != nullptr && std::fwrite(text.data(), text.size(), 1, stream) == 1;
    _exit(std::fflush(nullptr) == 0 && sent ? 0 : 1);
  }

  int reap() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    return status;
  }

  [[nodiscard]] std::string read_output() const {
    const off_t first = std::max<off_t>(lseek(output_, 0, SEEK_END) - kKeptOutputBytes, 0);
    std::string text(kKeptOutputBytes, '\0');
    text.resize(std::max<ssize_t>(pread(output_, text.data(), text.size(), first), 0));
    return text;
  }

  std::size_t index_;
  unsigned timeout_s_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  pid_t process_ = 0;
  int pipe_ = -1;
  int output_ = -1;
  std::string text_;
};

Workers::Workers(Run run, unsigned timeout_s, Output output)
    : run_(std::move(run)), timeout_s_(timeout_s), output_(output) {
  std::signal(SIGCHLD, SIG_DFL);  // If whoever started us ignores it, statuses would be lost.
}

Workers::~Workers() = default;

void Workers::start(std::size_t index) { children_.emplace_back(*this, index); }

std::size_t Workers::running() const { return children_.size(); }

std::optional<Workers::Ended> Workers::wait(int timeout_ms) {
  std::vector<pollfd> pipes;
  pipes.reserve(children_.size());
  for (const Child& child : children_) pipes.push_back({child.pipe(), POLLIN, 0});
  if (poll(pipes.data(), pipes.size(), timeout_ms) <= 0) return std::nullopt;
  auto child = children_.begin();
  for (const pollfd& pipe : pipes) {
    if (pipe.revents != 0 && !child->receive()) {
      Ended ended{child->index(), child->finish()};
      children_.erase(child);
      return ended;
    }
    ++child;
  }
  return std::nullopt;
}

void run_isolated(const Tasks& tasks) {
  Workers workers(tasks.run, tasks.timeout_s, Workers::Output::kCaptured);
  for (std::size_t next = 0; next < tasks.count || workers.running() != 0;) {
    while (next < tasks.count && workers.running() < tasks.jobs) workers.start(next++);
    const std::optional<Workers::Ended> ended = workers.wait(-1);
    if (ended && !tasks.ended(ended->index, ended->ending)) return;
  }
}

unsigned usable_processors(unsigned neighbours) {
  cpu_set_t set;
  const unsigned allowed = sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
  const auto of_host = static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::clamp(of_host / neighbours, 1U, allowed);
}

}  // namespace weft::testbench
