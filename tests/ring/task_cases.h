#pragma once
#include <algorithm>
#include <bit>
#include <numeric>

#include "rig.h"

namespace weft::conformance {

using ring::Spawn;
using ring::Task;
using ring::TaskOrder;
using ring::Worker;

/// Task `first` spawns all others up to `end`, through a few children of uneven size. Each sets its
/// bit where it runs, and counts a bit that is set already.
struct Marker {
  struct Range {
    Word first;
    Word end;
  };

  WEFT_DEVICE void operator()(Worker& worker, const Task& task) const {
    const auto [first, end] = task.as<Range>();
    const Word bit = Word{1} << first % 64;
    if ((marks.fetch_or(1 + first / 64, bit) & bit) != 0) marks.fetch_add(0, 1);
    for (Word next = first + 1, left = fan; next < end; --left) {
      const Word size = left == 1 ? end - next : 1 + pattern(0, next) % ((end - next) / left + 1);
      if (worker.spawn(Range{next, next + size}, pattern(1, next) % 1001) != Spawn::kQueued) return;
      next += size;
    }
  }

  Symmetric<Word> marks;  ///< The first word is the count.
  Word fan;
};

template <class Steal = ring::detail::StealOneByOne>
void check_each_task_runs_once(Pe& pe, Word count, Word fan, const ring::PoolOptions& options) {
  const std::size_t words = 2 + count / 64;
  const Marker marker{pe.allocate<Word>(words), fan};
  ring::TaskPool pool(pe, options);
  if (pe.rank() == 0) pool.submit(Marker::Range{0, count});
  const ring::TaskCounts counts = pool.run(ring::detail::run_worker<Marker, Steal>, marker);

  const std::vector<Word> marks = pe.all_gather(pe.copy_out(marker.marks, words));
  Word twice = 0;
  Word distinct = 0;
  for (std::size_t word = 0; word < words; ++word) {
    Word all = 0;
    for (std::size_t at = word; at < marks.size(); at += words) {
      twice += word == 0 ? marks[at] : std::popcount(all & marks[at]);
      all |= marks[at];
    }
    if (word != 0) distinct += std::popcount(all);
  }
  expect(pe, counts.refused == 0, "every task is queued");
  expect(pe, twice == 0, "no task runs twice");
  expect(pe, distinct == count, "every task runs");
  pe.free(pool.memory());
}

/// Small deques, which wrap often and are robbed down to their last task.
inline void few_tasks_run_once(Pe& pe) {
  check_each_task_runs_once(pe, 60, 5, {.workers = 2, .threads = 1, .capacity = 32});
}

inline void few_tasks_run_once_in_batches(Pe& pe) {
  check_each_task_runs_once(pe, 80, 4, {.workers = 2, .threads = 3, .capacity = 64});
}

inline void few_tasks_run_once_by_priority(Pe& pe) {
  check_each_task_runs_once(
      pe, 40, 5, {.workers = 2, .threads = 2, .capacity = 64, .order = TaskOrder::kPriority});
}

/// The mistake that Deque::steal() warns of.
struct StealHalfWithOneSwap {
  template <class Keep>
  WEFT_DEVICE void operator()(const ring::detail::Deque& victim, unsigned /*most*/,
                              Keep keep) const {
    const Word top = ring::detail::read_word(victim.top_address());
    victim.order();
    const unsigned size = victim.size_from(top);
    const unsigned count = size < 4 ? ring::detail::smaller(size, 1U) : 2;
    victim.order();
    const Task first = victim.task_at(top);
    const Task second = victim.task_at(top + 1);
    victim.order();
    if (count == 0 || !victim.claim(top, count)) return;
    keep(first);
    if (count == 2) keep(second);
  }
};

inline void half_is_stolen_with_one_swap(Pe& pe) {
  check_each_task_runs_once<StealHalfWithOneSwap>(pe, 60, 5,
                                                  {.workers = 2, .threads = 1, .capacity = 32});
}

inline void many_tasks_run_once(Pe& pe) {
  const Topology& machine = pe.topology();
  // With a network, each mark is a round trip to the NIC.
  const bool has_network = std::ranges::count(machine.clique_of, 0) < std::ssize(machine.clique_of);
  const Word count = has_network || machine.is_simulated ? 3000
                     : machine.runs_cuda                 ? 100'000'000
                                                         : 100'000;
  const unsigned workers = count == 3000 ? 3 : 0;
  check_each_task_runs_once(pe, count, 4, {.workers = workers, .capacity = 4096});
  check_each_task_runs_once(
      pe, count / 100, 3,
      {.workers = workers, .threads = 5, .capacity = 2048, .order = TaskOrder::kPriority});
}

/// Notes which tasks worker 0 runs. Each worker's first task is a gate, behind which all the others
/// wait until worker 0 has run `total` tasks.
struct Diary {
  static constexpr Word kGate = UINT64_MAX;

  WEFT_DEVICE void operator()(Worker& worker, const Task& task) {
    const bool is_gate = task.as<Word>() == kGate;
    if (is_gate) (void)barrier.wait(worker.number(), kAmpleNs);
    if (worker.number() == 0 && !is_gate) entries.store(count++, task.as<Word>());
    if (worker.number() == 0 ? count == total : is_gate)
      (void)barrier.wait(worker.number(), kAmpleNs);
  }

  ring::JobBarrier barrier;
  Symmetric<Word> entries;
  Word total;
  Word count = 0;
};

inline void thieves_take_half_from_the_nearest(Pe& pe) {
  constexpr Word kEach = 8;
  const auto workers = static_cast<unsigned>(2 * pe.size());
  const Diary diary{ring::make_barrier<ring::Reach::kJob>(pe, workers),
                    pe.allocate<Word>(workers * kEach), workers * kEach};
  ring::TaskPool pool(pe, {.workers = 2, .threads = 1});
  for (Word i = 0; i < 2 * kEach; ++i) pool.submit((2 * pe.rank() + i % 2) * kEach + i / 2);
  for (int i = 0; i < 2; ++i) pool.submit(Diary::kGate);
  const ring::TaskCounts counts = pool.run(diary);
  if (pe.rank() != 0) return;

  const std::vector<Word> order = pe.copy_out(diary.entries, diary.total);
  // Its own, newest first; then its neighbour's oldest four, two, one and one.
  expect_equal(pe, std::vector(order.begin(), order.begin() + 2 * kEach),
               {7, 6, 5, 4, 3, 2, 1, 0, 11, 10, 9, 8, 13, 12, 14, 15});
  const Word near = 2 * kEach * std::min(pe.cluster_size(), pe.size());
  expect(pe, std::ranges::is_partitioned(order, [&](Word task) { return task < near; }),
         "the cluster is robbed before the trunk is crossed");
  expect_equal(pe, std::vector(counts.stolen, counts.stolen + ring::kDistances),
               {kEach, near - 2 * kEach, diary.total - near});
}

/// Notes each task's number. Task 0 makes all others but the last, which comes after a sleep.
struct Planner {
  static constexpr unsigned kCount = 100;  // More than a worker offers to thieves.

  [[nodiscard]] WEFT_HOST_DEVICE static unsigned priority_of(unsigned number) {
    return number == kCount ? 1000 : pattern(0, number) % 5 * 200;
  }

  WEFT_DEVICE void operator()(Worker& worker, const Task& task) {
    const auto number = task.as<unsigned>();
    entries.store(count++, number);
    for (unsigned i = 1; number == 0 && i < kCount; ++i) (void)worker.spawn(i, priority_of(i));
    if (count == 2) sleep_ns(nap_ns);
    if (count == 3) (void)worker.spawn(unsigned{kCount}, priority_of(kCount));
  }

  Symmetric<unsigned> entries;
  Word nap_ns;
  unsigned count = 0;
};

inline void priorities_age_and_equals_go_in_clock_order(Pe& pe) {
  std::vector<unsigned> expected(Planner::kCount);
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_sort(expected.begin() + 1, expected.end(), std::greater(),
                           Planner::priority_of);
  // The last task is the most urgent, unless the others have aged by 1,000 steps meanwhile.
  for (const Word ageing_ns : {Word{1'000'000'000}, Word{10}}) {
    const Planner planner{pe.allocate<unsigned>(Planner::kCount + 1), 20'000};
    ring::TaskPool pool(
        pe, {.workers = 1, .threads = 1, .order = TaskOrder::kPriority, .ageing_ns = ageing_ns});
    pool.submit(0U);
    pool.run(planner);
    const std::vector<unsigned> found = pe.copy_out(planner.entries, Planner::kCount + 1);
    if (ageing_ns == 10) return expect(pe, found.back() == Planner::kCount, "older tasks go first");
    expected.insert(expected.begin() + 3, Planner::kCount);
    expect_equal(pe, found, expected);
  }
}

/// A task with an empty TaskData tries what is refused, and then fills data for its children.
struct Porter {
  static constexpr std::size_t kMostWords = ring::kMostTaskDataBytes / sizeof(Word);

  WEFT_DEVICE void operator()(Worker& worker, const Task& task) const {
    if (task.data_bytes != 0) {
      const Global<Word> own = task.data<Word>();
      const Word last = task.data_bytes / sizeof(Word) - 1;
      sleep_ns(nap_ns);
      const bool is_right = own.load_fresh(last) == task.as<Word>();
      right.on(0).fetch_add(0, is_right ? 1 : 0);
      return;
    }
    bool is_right = worker.spawn(0, 0, {data, kMostWords + 1}) == Spawn::kDataTooLarge;
    is_right &= worker.spawn(0, 1001) == Spawn::kPriorityTooHigh;
    for (Word i = 0; i < 17; ++i) {
      data.store(kMostWords - 1 - i, pattern(0, i));
      is_right &= worker.spawn(pattern(0, i), 0, {data, kMostWords - i}) ==
                  (i < 16 ? Spawn::kQueued : Spawn::kNoRoom);
    }
    right.on(0).fetch_add(0, is_right ? 1 : 0);
  }

  Symmetric<Word> data;
  Symmetric<Word> right;
  Word nap_ns;
};

inline void tasks_carry_a_mebibyte_and_no_more(Pe& pe) {
  const Porter porter{pe.allocate<Word>(Porter::kMostWords + 1), pe.allocate<Word>(1),
                      scaled_ns(pe, 2000)};
  if (pe.size() > 1) {
    const bool is_odd = pe.rank() == 1;
    expect_refusal(pe, "capacity is 17, but must be a power of two",
                   [&] { const ring::TaskPool odd(pe, {.capacity = is_odd ? 17U : 16U}); });
    expect_refusal(pe, "PE 0 and PE 1 give their pool different options",
                   [&] { const ring::TaskPool odd(pe, {.steal_batch = is_odd ? 2U : 4U}); });
  }
  ring::TaskPool pool(pe, {.workers = 1, .threads = 1, .capacity = 16});
  expect_refusal(pe, "1048584 bytes of data, but 1048576 is the most",
                 [&] { pool.submit(0, 0, {porter.data, Porter::kMostWords + 1}); });
  expect_refusal(pe, "priority is 1001, but 1000 is the highest", [&] { pool.submit(0, 1001); });
  if (pe.rank() == pe.size() - 1) pool.submit(0);
  ring::TaskCounts all{};
  for (const auto& each : pe.all_gather(std::vector{pool.run(porter)})) all += each;
  expect(pe, all.run == 17 && all.refused == 3, "what is refused is counted, and the rest runs");

  // The pool serves again, with a task of the host's.
  pe.copy_in(porter.data, std::vector{pattern(pe.rank(), 1)});
  for (int i = 0; i < 16; ++i) pool.submit(pattern(pe.rank(), 1), 0, {porter.data, 1});
  expect_refusal(pe, "no room for a further task", [&] { pool.submit(0); });
  pool.run(porter);
  if (pe.rank() == 0) expect_equal(pe, pe.copy_out(porter.right, 1), {17 + Word{16} * pe.size()});
}

/// Task 0 fills under half of its deque, and task 1 spawns itself until thieves have run all of
/// those. Then task 2 fills all of the deque.
struct Refiller {
  static constexpr unsigned kCapacity = 16;

  WEFT_DEVICE void operator()(Worker& worker, const Task& task) const {
    const auto step = task.as<unsigned>();
    const unsigned leaves = step == 0 ? 7 : (step == 2 ? kCapacity : 0);
    for (unsigned i = 0; i < leaves; ++i) (void)worker.spawn(3U);
    if (step < 2) (void)worker.spawn(done.atomic_load() == 7 ? 2U : 1U);
    if (step == 3) done.fetch_add(0, 1);
  }

  Global<Word> done;
};

inline void thefts_make_room(Pe& pe) {
  ring::TaskPool pool(pe, {.workers = 2, .threads = 1, .capacity = Refiller::kCapacity});
  pool.submit(0U);
  expect(pe, pool.run(Refiller{pe.allocate<Word>(1)}).refused == 0, "an empty deque takes all");
}

inline void workers_that_cannot_all_be_resident_are_refused(Pe& pe) {
  ring::TaskPool pool(pe, {.workers = 5000, .threads = 512, .capacity = 16});
  expect_refusal(pe, "cannot all be resident: they have 5000 blocks", [&] { pool.run(Marker{}); });
}

}  // namespace weft::conformance
