#pragma once
// How a worker with no task finds one, or finds that there are none left.
#include "weft/device/ring/pool_layout.h"

namespace weft::ring::detail {

WEFT_DEVICE Deque deque_of(const Pool& pool, int pe, unsigned worker) {
  return {(pool.records + worker).on(pe).address(),
          pool.slots_of(worker).on(pe, pool.capacity).address(), pool.capacity, n_pes() > 1};
}

/// Workers first to first + count - 1 of the job, less `hole_count` from `hole` on.
struct Victims {
  /// As the caller's block sees them.
  static WEFT_DEVICE Victims at(Distance distance, unsigned workers) {
    const auto pe = static_cast<unsigned>(my_pe());
    const auto pes = static_cast<unsigned>(n_pes());
    const unsigned first_pe = pe - pe % static_cast<unsigned>(cluster_size());
    const unsigned cluster_pes = smaller<unsigned>(cluster_size(), pes - first_pe);
    if (distance == Distance::kSameGpu) {
      return {pe * workers, workers, pe * workers + layer::block_number(), 1};
    }
    if (distance == Distance::kSameCluster) {
      return {first_pe * workers, cluster_pes * workers, pe * workers, workers};
    }
    return {0, pes * workers, first_pe * workers, cluster_pes * workers};
  }

  [[nodiscard]] WEFT_DEVICE unsigned size() const { return count - hole_count; }
  WEFT_DEVICE unsigned operator[](unsigned index) const {
    const unsigned worker = first + index % size();
    return worker < hole ? worker : worker + hole_count;
  }

  unsigned first;
  unsigned count;
  unsigned hole;
  unsigned hole_count;
};

/// A block's search, in its shared memory.
struct Search {
  std::uint32_t random;
  unsigned fullest;  ///< The most tasks that a look has found, above 16 bits for that worker.
  unsigned stolen;
  bool is_over;
};

WEFT_DEVICE void count_as_idle(const Pool& pool, bool is_idle) {
  const std::uint64_t change = is_idle ? 1 : UINT64_MAX;
  if (n_pes() > 1) {
    pool.idle_workers.on(0).fetch_add(0, change);
  } else {
    layer::gpu_add(pool.idle_workers.address(), change);
  }
}

/// For the whole block. It looks at all victims of its own GPU, and at a sample of those further
/// away, a thread each, and robs the fullest of the first group that has any.
template <class Rob>
WEFT_DEVICE unsigned rob_at(Distance distance, const Pool& pool, Search& search, Rob rob) {
  constexpr unsigned kFarLooks = 8;
  const Victims victims = Victims::at(distance, pool.workers);
  const unsigned looks =
      distance == Distance::kSameGpu ? victims.size() : smaller(victims.size(), kFarLooks);
  const unsigned rank = layer::thread_rank();
  const unsigned start = search.random >> 8U;
  for (unsigned done = 0; done < looks; done += layer::block_threads()) {
    if (done + rank < looks) {
      const unsigned victim = victims[start + done + rank];
      const unsigned size = deque_of(pool, victim / pool.workers, victim % pool.workers).size();
      if (size != 0) layer::block_raise(search.fullest, smaller(size, 0xffffU) << 16U | victim);
    }
    layer::sync_block();
    if (rank == 0 && search.fullest != 0) {
      const unsigned victim = search.fullest & 0xffffU;
      search.fullest = 0;
      count_as_idle(pool, false);  // First, or all could count as idle while it holds a task.
      search.stolen = rob(deque_of(pool, victim / pool.workers, victim % pool.workers), distance);
      if (search.stolen == 0) count_as_idle(pool, true);
    }
    layer::sync_block();
    if (search.stolen != 0) break;
  }
  return search.stolen;
}

/// For the whole block, once it has no task. Its leader calls rob(deque, distance), which returns
/// how many tasks it got. So does this, and zero once the worker may end.
template <class Rob>
WEFT_DEVICE unsigned find_tasks(const Pool& pool, Search& search, Rob rob) {
  const bool leads = layer::thread_rank() == 0;
  const std::uint64_t start_ns = layer::now_ns();
  if (leads) {
    count_as_idle(pool, true);
    search.stolen = 0;
  }
  for (unsigned sweeps = 0;; ++sweeps) {
    if (leads) search.random = search.random * 1664525U + 1013904223U;
    layer::sync_block();
    WEFT_ROLLED
    for (unsigned distance = 0; distance < kDistances; ++distance) {
      if (rob_at(static_cast<Distance>(distance), pool, search, rob) != 0) return search.stolen;
    }
    layer::sync_block();
    if (leads) {
      // A worker that ends too soon loses nothing: whoever holds a task runs it.
      search.is_over =
          read_word(pool.idle_workers.on(0).address()) == std::uint64_t{pool.workers} * n_pes() ||
          layer::now_ns() - start_ns > pool.idle_limit_ns || layer::job_has_failed();
      if (!search.is_over) relax(64 * sweeps);
    }
    layer::sync_block();
    if (search.is_over) return 0;
  }
}

}  // namespace weft::ring::detail
