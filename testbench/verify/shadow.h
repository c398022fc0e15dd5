#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "check.h"
#include "rules.h"
#include "weft/regs/map.h"

namespace weft::testbench::verify {

/// One switch's registers, as the writes on its bus have left them.
class Shadow {
 public:
  struct Policy {
    std::uint32_t craft = 0;
    unsigned window_cycles = regs::pool::kWindowCycles.reset;
    std::uint32_t urgent_types = regs::urgent::kTypes.reset;
    std::uint32_t sync_types = regs::urgent::kSyncTypes.reset;

    [[nodiscard]] bool stitch() const { return regs::craft::kStitch.get(craft) != 0; }
    [[nodiscard]] bool pool() const { return stitch() && regs::craft::kPool.get(craft) != 0; }
    [[nodiscard]] bool trim() const { return regs::craft::kTrim.get(craft) != 0; }
    [[nodiscard]] bool pack() const { return regs::craft::kPack.get(craft) != 0; }
    [[nodiscard]] bool adapt() const { return regs::craft::kAdapt.get(craft) != 0; }
    [[nodiscard]] bool is_sync(unsigned code) const {
      return regs::craft::kUrgent.get(craft) != 0 && has_bit(sync_types, code);
    }
    [[nodiscard]] bool marks_urgent(unsigned code) const {
      const bool sequenced =
          regs::craft::kSequencing.get(craft) != 0 && has_bit(urgent_types, code);
      return (sequenced || is_sync(code)) && wire::kTypes[code].may_be_urgent;
    }
  };

  /// What a question about the policy could have been answered during some stretch of time.
  struct Answers {
    bool yes = false;
    bool no = false;

    [[nodiscard]] bool allow(bool answer) const { return answer ? yes : no; }
  };

  void write(Time time, std::uint32_t address, std::uint32_t value);
  void reset(Time time);

  /// Asks each policy that may have been in force at some time from `first` to `last`.
  template <typename Question>
  [[nodiscard]] Answers ask(Time first, Time last, Question question) const {
    Answers answers;
    for (std::uint64_t n = changes_; changes_ - n < kHistory; --n) {
      const Change& change = history_[n % kHistory];
      if (change.time - kWriteCycles <= last) {
        (question(change.policy) ? answers.yes : answers.no) = true;
      }
      if (change.time + kSpreadCycles < first || (answers.yes && answers.no)) return answers;
    }
    return {.yes = true, .no = true};
  }

  [[nodiscard]] const Policy& policy() const { return history_[changes_ % kHistory].policy; }
  [[nodiscard]] std::uint32_t route(unsigned gpu) const { return routes_[gpu]; }
  [[nodiscard]] unsigned timeout_cycles() const { return timeout_cycles_; }
  /// How often `pack` has been turned on or off.
  [[nodiscard]] std::uint64_t pack_changes() const { return pack_changes_; }
  [[nodiscard]] Time reset_at() const { return reset_at_; }

  /// When the trunks were last started and stopped; a reset stops them.
  [[nodiscard]] Time enabled_at() const { return enabled_at_; }
  [[nodiscard]] Time disabled_at() const { return disabled_at_; }
  [[nodiscard]] bool enabled() const { return enabled_at_ > disabled_at_; }

  /// A write is reported up to this long after it took effect.
  static constexpr Time kWriteCycles = 3;

 private:
  /// Until the GPUs have heard of it.
  static constexpr Time kSpreadCycles = 2;
  static constexpr unsigned kHistory = 1024;

  struct Change {
    Time time = kLongAgo;
    Policy policy;
  };

  std::vector<Change> history_ = std::vector<Change>(kHistory);
  std::uint64_t changes_ = 0;
  std::uint64_t pack_changes_ = 0;
  std::array<std::uint32_t, regs::route::kCount> routes_{};
  unsigned timeout_cycles_ = regs::trunk::kTimeoutCycles.reset;
  Time reset_at_ = kLongAgo;
  Time enabled_at_ = kLongAgo;
  Time disabled_at_ = kLongAgo;
};

/// What all the checkers of a run share.
struct Machine {
  explicit Machine(const System& system)
      : shape(system), faults(system.faults), switches(shape.clusters) {}

  sim::Shape shape;
  System::Faults faults;
  bool faults_stopped = false;
  std::vector<Shadow> switches;
};

}  // namespace weft::testbench::verify
