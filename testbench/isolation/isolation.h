#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>

namespace weft::testbench {

/// How a task's process ended.
struct Ending {
  enum class Kind : std::uint8_t { kReturned, kCrashed, kTimedOut };

  Kind kind = Kind::kReturned;
  std::string text;    ///< What the task returned, or else how the process ended.
  std::string output;  ///< The last of what it printed, if that was captured.
  double wall_s = 0;
};

/// Tasks that are running, each in a fork of this process. None outlives this object or process.
class Workers {
 public:
  /// Called in a new process, which nothing else survives.
  using Run = std::function<std::string(std::size_t index)>;

  enum class Output : std::uint8_t { kCaptured, kShown };

  struct Ended {
    std::size_t index;
    Ending ending;
  };

  /// `timeout_s` is the wall time of each task; 0 for no limit.
  Workers(Run run, unsigned timeout_s, Output output);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  void start(std::size_t index);
  [[nodiscard]] std::size_t running() const;

  /// Waits for at most `timeout_ms`, or without limit for -1. It may return early with nothing.
  std::optional<Ended> wait(int timeout_ms);

 private:
  class Child;

  Run run_;
  unsigned timeout_s_;
  Output output_;
  std::list<Child> children_;
};

struct Tasks {
  std::size_t count = 0;
  unsigned jobs = 1;       ///< Processes at a time.
  unsigned timeout_s = 0;  ///< Wall time of each; 0 for no limit.
  Workers::Run run;

  /// Called in this process. If it returns false, the tasks still running are killed, unreported.
  std::function<bool(std::size_t index, const Ending& ending)> ended;
};

/// Starts the tasks in order, each in a fork of this process. None outlives the call.
void run_isolated(const Tasks& tasks);

/// This process's share of the processors, as one of `neighbours` on its host.
unsigned usable_processors(unsigned neighbours);

}  // namespace weft::testbench
