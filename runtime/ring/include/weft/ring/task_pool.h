#pragma once
// The hosts' side of work stealing. docs/tasks.md is the manual.
#include <functional>
#include <memory>

#include "weft/device/ring/worker.h"
#include "weft/runtime/pe.h"

namespace weft::ring {

enum class TaskOrder : std::uint8_t {
  kNewestFirst,  ///< Depth first, in the least memory and time. Priorities do not count.
  kPriority,     ///< Each worker's most urgent task first, and equal ones in clock order.
};

/// The same on every PE.
struct PoolOptions {
  /// Blocks on each PE. Zero asks for Pe::resident_blocks() on a GPU, and otherwise for 8.
  unsigned workers = 0;
  unsigned threads = kWarpSize;  ///< Of each block, and so the tasks that it runs at a time.
  unsigned capacity = 1024;      ///< Tasks that wait at one worker: a power of two, 16 to 65,536.
  unsigned steal_batch = 16;     ///< The most that one theft takes, if that is under half.
  TaskOrder order = TaskOrder::kNewestFirst;
  /// With kPriority, a task gains one step for each time that it has waited so long.
  std::uint64_t ageing_ns = 1'000'000;
};

/// Workers on every PE, who run tasks until none is left anywhere.
class [[gnu::visibility("default")]] TaskPool {
 public:
  /// Collective.
  explicit TaskPool(Pe& pe, const PoolOptions& options = {});
  TaskPool(const TaskPool&) = delete;
  TaskPool& operator=(const TaskPool&) = delete;
  /// Frees nothing: Pe::free() takes memory().
  ~TaskPool();

  /// As Worker::spawn(), for the next run. This PE's workers get them in turn. Throws InputError
  /// for a task that is refused.
  template <class T>
  void submit(const T& arguments, unsigned priority = 0, const TaskData& data = {}) {
    submit_words(detail::words_of<kTaskArgumentBytes / 8>(arguments), priority, data);
  }

  /// Collective: runs `body` on the submitted tasks and all that they spawn, and returns what this
  /// PE's workers did. If they cannot all be resident, all PEs throw InputError and keep the tasks.
  template <class Body>
  TaskCounts run(const Body& body) {
    return run(detail::run_worker<Body>, body);
  }
  /// The same with a given instance of the workers' kernel.
  template <class Body>
  TaskCounts run(void (*kernel)(detail::Pool, Body), const Body& body) {
    Pe& pe = own_pe();
    return run_kernel(pe.largest_collective_grid(kernel, shape()),
                      [&](const detail::Pool& pool) { pe.launch(kernel, shape(), pool, body); });
  }

  [[nodiscard]] unsigned workers() const;  ///< On each PE.
  [[nodiscard]] Symmetric<std::byte> memory() const;

 private:
  struct State;

  [[nodiscard]] Pe& own_pe() const;
  [[nodiscard]] Launch shape() const;
  void submit_words(const detail::Words<kTaskArgumentBytes / 8>& arguments, unsigned priority,
                    const TaskData& data);
  TaskCounts run_kernel(unsigned most_blocks,
                        const std::function<void(const detail::Pool&)>& launch);

  std::unique_ptr<State> state_;
};

}  // namespace weft::ring
