#pragma once
// Chase and Lev's deque, with the fences of Le, Pop, Cohen and Zappa Nardelli. Tasks top to
// bottom - 1 are in it. Only the owner moves `bottom`; `top` only ever rises, by one for each
// compare-and-swap.
#include "weft/device/ring/task.h"

namespace weft::ring::detail {

/// A deque on any PE, as a thief sees it.
struct Deque {
  /// `top` starts the first line, and `bottom` the second.
  static constexpr unsigned kIndexBytes = 256;

  [[nodiscard]] WEFT_DEVICE std::uint64_t top_address() const { return indices; }
  [[nodiscard]] WEFT_DEVICE std::uint64_t bottom_address() const { return indices + 128; }
  [[nodiscard]] WEFT_DEVICE std::uint64_t slot(std::uint64_t index) const {
    return slots + (index & (capacity - 1)) * sizeof(Task);
  }
  /// A thief may read a slot as it changes. Its claim then fails.
  [[nodiscard]] WEFT_DEVICE Task task_at(std::uint64_t index) const {
    return value_of<Task>(read<8>(slot(index)));
  }

  /// Accesses by the network are done when they return, and need no more than this.
  WEFT_DEVICE void order() const { spans_pes ? layer::fence() : layer::gpu_fence(); }

  [[nodiscard]] WEFT_DEVICE bool claim(std::uint64_t top, unsigned count = 1) const {
    if (!spans_pes) return layer::gpu_compare_exchange(top_address(), top, top + count) == top;
    return Global<std::uint64_t>(top_address()).compare_exchange(0, top, top + count) == top;
  }

  /// It may be out of date at once.
  [[nodiscard]] WEFT_DEVICE unsigned size() const {
    const std::uint64_t top = read_word(top_address());
    return size_from(top);
  }
  [[nodiscard]] WEFT_DEVICE unsigned size_from(std::uint64_t top) const {
    // Where a NIC's writes may linger, only a read through it is sure to follow the last claim.
    const std::uint64_t address =
        layer::network().needs_flush ? device::atomic_place(bottom_address(), 8) : bottom_address();
    const auto size = static_cast<std::int64_t>(read_word(address) - top);
    return size < 0 ? 0 : static_cast<unsigned>(smaller<std::int64_t>(size, capacity));
  }

  /// Takes up to half of the tasks, and at most `most`, oldest first. It calls keep(task) for each,
  /// and returns how many.
  ///
  /// One swap for all would be wrong: the owner takes any but the last task without a swap, so it
  /// can get through the second half and into the first while the thief is on its way.
  template <class Keep>
  WEFT_DEVICE unsigned steal(unsigned most, Keep keep) const {
    const std::uint64_t first = read_word(top_address());
    unsigned count = 0;
    WEFT_ROLLED
    for (; count < most; ++count) {
      order();  // With the owner's, in OwnDeque::take(): one of the two sees the other.
      const unsigned size = size_from(first + count);
      if (size == 0) break;
      if (count == 0) most = smaller(most, larger(size / 2, 1U));
      order();  // With the one in OwnDeque::publish().
      const Task task = task_at(first + count);
      order();
      if (!claim(first + count)) break;
      keep(task);
    }
    return count;
  }

  std::uint64_t indices;
  std::uint64_t slots;
  std::uint32_t capacity;  ///< A power of two.
  bool spans_pes;          ///< Other PEs have thieves too.
};

/// The owner's side, for one thread at a time. New tasks are first staged, in the slots from
/// `bottom` on, where no thief looks.
struct OwnDeque {
  /// Slots whose tasks are the caller's. It must read them before it stages others.
  struct Run {
    std::uint64_t first;
    unsigned count;
  };

  /// Thieves may have taken some since the last look.
  [[nodiscard]] WEFT_DEVICE unsigned size() const { return static_cast<unsigned>(bottom - top); }
  /// How many may be staged.
  [[nodiscard]] WEFT_DEVICE unsigned room() const { return deque.capacity - size(); }
  WEFT_DEVICE void look_at_top() { top = read_near<1>(deque.top_address()).at[0]; }

  [[nodiscard]] WEFT_DEVICE Task task_at(std::uint64_t index) const {
    return value_of<Task>(read_near<8>(deque.slot(index)));
  }
  /// Any thread of the owner's block may, before a __syncthreads().
  WEFT_DEVICE void stage(unsigned place, const Task& task) const {
    write_near(deque.slot(bottom + place), words_of<8>(task));
  }

  WEFT_DEVICE void publish(unsigned staged) {
    deque.order();
    set_bottom(bottom + staged);
  }

  /// Takes the newest tasks, at most `wanted`, of the deque and the `staged` ones together. The
  /// staged ones that are left over join the deque.
  [[nodiscard]] WEFT_DEVICE Run take(unsigned wanted, unsigned staged = 0) {
    if (staged >= wanted) {
      if (staged > wanted) publish(staged - wanted);
      return {bottom, wanted};
    }
    const std::uint64_t old_bottom = bottom;
    if (old_bottom == top) return {old_bottom, staged};
    set_bottom(old_bottom - smaller(wanted - staged, size()));
    deque.order();
    look_at_top();
    std::uint64_t first = bottom;
    if (top >= bottom) {  // A thief that saw the old bottom can still claim the top one, no more.
      first = top;
      if (top < old_bottom) {
        if (!deque.claim(top)) ++first;
        ++top;
      }
      set_bottom(top);
    }
    return {first, static_cast<unsigned>(old_bottom + staged - first)};
  }

  Deque deque;
  std::uint64_t bottom;
  std::uint64_t top;  ///< As last seen.

 private:
  WEFT_DEVICE void set_bottom(std::uint64_t index) {
    bottom = index;
    write_near<1>(deque.bottom_address(), {{index}});
  }
};

}  // namespace weft::ring::detail
