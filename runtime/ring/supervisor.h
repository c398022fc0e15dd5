#pragma once
// Starts, watches and restarts one PE's actors.
#include <thread>
#include <vector>

#include "ring_memory.h"

namespace weft::ring::detail {

class Supervisor {
 public:
  Supervisor(Pe& pe, const Wiring& wiring, const RingMemory& memory);

  /// Empty if the PE's actors are sure to be resident at once.
  [[nodiscard]] static std::string why_not_resident(Pe& pe, const Wiring& wiring);

  [[nodiscard]] bool is_running() const { return is_running_; }
  void launch_all(std::uint64_t now_ns);
  /// One that has yet to beat since then, or null.
  [[nodiscard]] const Wiring::Actor* find_silent() const;

  /// Tells every kernel to end. It uses neither the Pe nor CUDA.
  void dismiss() noexcept;
  [[nodiscard]] bool have_all_ended();
  /// Once they have.
  void clean_up();

  /// Restarts those that have failed, looking at most once a heartbeat unless `at_once`. Throws
  /// RunError for one that cannot go on.
  void look(std::uint64_t now_ns, bool at_once = false);

  /// Has each actor take a checkpoint with these tables, and count its messages.
  void ask(std::uint32_t tables);
  struct Answers {
    std::uint64_t missing = 0;
    std::uint64_t sent = 0;  ///< With one for each start().
    std::uint64_t handled = 0;
  };
  [[nodiscard]] Answers answers() const;

  /// It changes for as long as any actor handles or sends messages.
  [[nodiscard]] std::uint64_t headway() const;
  [[nodiscard]] ActorStatus status(const Wiring::Actor& actor) const;
  /// A line for each actor that waits for room or is not healthy, each after a line break.
  [[nodiscard]] std::string describe_stalls() const;

 private:
  struct Watch {
    HealthRecord record;
    unsigned restarts = 0;
    unsigned fruitless_restarts = 0;
    std::uint64_t furthest = 0;  ///< The most that it had handled and sent at any failure.
    std::uint32_t beats_at_launch = 0;
  };

  [[nodiscard]] Pulse pulse_of(std::size_t index) const;
  /// Actors `first` to `end` - 1, which are of one kind.
  void launch(std::size_t first, std::size_t end, std::uint64_t now_ns, bool has_forerunner);
  void restart(const Wiring::Actor& actor, std::uint64_t now_ns);
  void check_trouble(const Wiring::Actor& actor) const;
  void announce(const Wiring::Actor& actor) const;

  Pe& pe_;
  const Wiring& wiring_;
  const RingMemory& memory_;
  const std::vector<const Wiring::Actor*>& actors_;
  std::vector<Watch> watches_;
  std::vector<Stream> streams_;
  std::uint32_t incarnations_ = 0;
  std::uint64_t question_ = 0;
  std::uint64_t next_look_ns_ = 0;
  bool is_running_ = false;
  std::jthread host_pulse_;
};

}  // namespace weft::ring::detail
