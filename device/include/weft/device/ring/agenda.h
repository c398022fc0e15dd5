#pragma once
// A worker's tasks in the order of their priority.
#include "weft/device/ring/clock.h"
#include "weft/device/ring/deque.h"

namespace weft::ring::detail {

/// Inlined in Agenda::take(), it makes nvcc 13.0 run for ever.
WEFT_OUTLINED bool take_bottom(OwnDeque& own) { return own.take(1).count != 0; }

/// A binary heap that only its worker's leader touches. Thieves get what it offers them in the
/// worker's deque, which is therefore sorted too, with the most urgent task at the bottom.
struct Agenda {
  static constexpr unsigned kMostOffered = 64;

  /// A task gains one step of priority for each `ageing_ns` that it waits. All gain alike, so their
  /// order never changes: each counts as if it had been made that much earlier for each step.
  [[nodiscard]] WEFT_DEVICE bool goes_before(const Task& one, const Task& other) const {
    const auto due_ns = [this](const Task& task) {
      return Clock::time_ns(task.clock) + (kMostTaskPriority - task.priority) * ageing_ns;
    };
    if (due_ns(one) != due_ns(other)) return due_ns(one) < due_ns(other);
    return one.clock != other.clock ? one.clock < other.clock : one.origin < other.origin;
  }

  WEFT_DEVICE void add(const Task& task) {
    unsigned hole = size++;
    for (; hole > 0; hole = (hole - 1) / 2) {
      const Task parent = tasks.load((hole - 1) / 2);
      if (!goes_before(task, parent)) break;
      tasks.store(hole, parent);
    }
    tasks.store(hole, task);
  }

  WEFT_DEVICE Task remove_first() {
    const Task first = tasks.load(0);
    const Task last = tasks.load(--size);
    unsigned hole = 0;
    for (unsigned child = 1; child < size; child = 2 * hole + 1) {
      Task next = tasks.load(child);
      if (child + 1 < size) {
        if (const Task right = tasks.load(child + 1); goes_before(right, next)) {
          next = right;
          ++child;
        }
      }
      if (!goes_before(next, last)) break;
      tasks.store(hole, next);
      hole = child;
    }
    tasks.store(hole, last);
    return first;
  }

  /// As OwnDeque::take(), but the most urgent, which it leaves in `chosen`. Returns their number.
  WEFT_DEVICE unsigned take(OwnDeque& own, unsigned wanted, unsigned staged) {
    WEFT_ROLLED
    for (unsigned i = 0; i < staged; ++i) add(own.task_at(own.bottom + i));
    unsigned count = 0;
    WEFT_ROLLED
    for (; count < wanted; ++count) {
      // If that one has been stolen, so have all before it.
      const Task offered = own.task_at(own.bottom - 1);
      const bool from_deque =
          (size == 0 || !goes_before(tasks.load(0), offered)) && take_bottom(own);
      if (!from_deque && size == 0) break;
      const Task task = from_deque ? offered : remove_first();
      write_near((chosen + count).address(), words_of<8>(task));
    }
    own.look_at_top();
    if (own.top == own.bottom && size != 0) {
      const unsigned offers = smaller(size, kMostOffered);
      WEFT_ROLLED
      for (unsigned place = offers; place-- > 0;) own.stage(place, remove_first());
      own.publish(offers);
    }
    return count;
  }

  Symmetric<Task> tasks;
  Symmetric<Task> chosen;
  std::uint64_t ageing_ns;
  unsigned size;
};

}  // namespace weft::ring::detail
