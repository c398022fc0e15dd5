#pragma once
// What the workers of a task pool and their host share.
#include "weft/device/ring/deque.h"

namespace weft::ring {

/// Where a victim is, as its thief sees it.
enum class Distance : std::uint8_t { kSameGpu, kSameCluster, kAcrossTrunk };
inline constexpr unsigned kDistances = 3;

/// What some workers did in one run.
struct TaskCounts {
  TaskCounts& operator+=(const TaskCounts& other) {
    run += other.run;
    refused += other.refused;
    for (unsigned i = 0; i < kDistances; ++i) stolen[i] += other.stolen[i];
    return *this;
  }

  std::uint64_t run;
  std::uint64_t refused;             ///< Calls of spawn() that did not queue their task.
  std::uint64_t stolen[kDistances];  // NOLINT(modernize-avoid-c-arrays): by Distance
};

namespace detail {

/// The host writes all of it before a run. Words that different parties write are a line apart.
struct alignas(128) WorkerRecord {
  std::uint64_t indices[Deque::kIndexBytes / 8];  // NOLINT(modernize-avoid-c-arrays): device code
  std::uint64_t seeds;                            ///< The tasks that the host has staged.
  TaskCounts counts;
};

/// The argument of a launch. Block b of PE p is worker p * workers + b.
struct Pool {
  [[nodiscard]] WEFT_HOST_DEVICE Symmetric<Task> slots_of(unsigned worker) const {
    return tasks + std::size_t{worker} * tasks_per_worker;
  }

  Symmetric<WorkerRecord> records;
  /// For each worker, its deque's slots. With priorities, its agenda and chosen tasks follow.
  Symmetric<Task> tasks;
  /// PE 0's counts the workers that have no task and claim none. When that is all, the run is over.
  Signal idle_workers;
  std::uint64_t host_time_ns;  ///< Where the workers' physical clocks start.
  std::uint64_t ageing_ns;     ///< Zero if the newest task goes first.
  std::uint64_t idle_limit_ns;
  std::uint32_t workers;
  std::uint32_t capacity;
  std::uint32_t tasks_per_worker;
  std::uint32_t steal_batch;
};

}  // namespace detail
}  // namespace weft::ring
