#pragma once
// Work stealing, as tasks see it. docs/tasks.md is the manual.
//
// A worker is a block. In each round it takes a task for each of its threads, which all call
//   WEFT_DEVICE void operator()(ring::Worker& worker, const ring::Task& task);
// on their own copies of the program's body, and at the end, if the body has it,
//   WEFT_DEVICE void finish();
#include "weft/device/ring/agenda.h"
#include "weft/device/ring/thief.h"

namespace weft::ring {
namespace detail {

/// In the block's shared memory.
struct WorkerState {
  OwnDeque own;
  Agenda agenda;
  Search search;
  TaskCounts counts;
  Clock clock;
  std::uint64_t offset_ns;  ///< From the GPU's clock to the physical time of that.
  OwnDeque::Run run;
  unsigned room;
  unsigned staged;  ///< It counts on past `room`.
  unsigned refused;
  unsigned rounds;
  std::uint16_t number;
};

WEFT_DEVICE WorkerState& worker_state() {
  struct alignas(WorkerState) Room {       // Shared memory can have no constructor, and handles do.
    std::byte bytes[sizeof(WorkerState)];  // NOLINT(modernize-avoid-c-arrays): device code
  };
  return reinterpret_cast<WorkerState&>(shared<Room>());
}

}  // namespace detail

/// What a task has of its worker. It keeps this round's facts in registers.
class Worker {
 public:
  WEFT_DEVICE explicit Worker(const detail::WorkerState& state)
      : own_(state.own),
        clock_(state.clock),
        room_(state.room),
        number_(state.number),
        has_ageing_(state.agenda.ageing_ns != 0) {}

  /// Makes a task, with at most 40 bytes of arguments. It runs once, on any worker of the job, and
  /// sees what the caller wrote before.  Thieves see it no sooner than this round's end.
  template <class T>
  [[nodiscard]] WEFT_DEVICE Spawn spawn(const T& arguments, unsigned priority = 0,
                                        const TaskData& data = {}) const {
    namespace layer = device::layer;
    detail::WorkerState& state = detail::worker_state();
    Spawn outcome = detail::check_task(priority, data);
    const unsigned place = outcome == Spawn::kQueued ? layer::block_add(state.staged, 1) : 0;
    if (outcome == Spawn::kQueued && place >= room_) outcome = Spawn::kNoRoom;
    if (outcome != Spawn::kQueued) {
      layer::block_add(state.refused, 1);
      return outcome;
    }
    Clock clock = clock_;
    // Only ageing needs a truer time than the start of the round.
    if (has_ageing_) clock.tick(layer::now_ns() + state.offset_ns);
    own_.stage(place, {detail::words_of<kTaskArgumentBytes / 8>(arguments), clock.last + 1 + place,
                       detail::place_of(data, layer::heap_address(0), my_pe()),
                       static_cast<std::uint32_t>(data.bytes), static_cast<std::uint16_t>(priority),
                       number_});
    return outcome;
  }

  /// In the job: PE p has those from p times the pool's `workers` on.
  [[nodiscard]] WEFT_DEVICE unsigned number() const { return number_; }

 private:
  detail::OwnDeque own_;
  Clock clock_;
  unsigned room_;
  std::uint16_t number_;
  bool has_ageing_;
};

namespace detail {

WEFT_DEVICE void begin_work(const Pool& pool) {
  const unsigned worker = layer::block_number();
  const unsigned number = static_cast<unsigned>(my_pe()) * pool.workers + worker;
  const Symmetric<Task> agenda = pool.slots_of(worker) + pool.capacity;
  WorkerState& self = worker_state();
  self = {};
  self.own.deque = deque_of(pool, my_pe(), worker);
  self.agenda = {agenda, agenda + pool.capacity, pool.ageing_ns, 0};
  self.search.random = (number + 1) * 0x9e3779b9U;
  self.offset_ns = pool.host_time_ns - layer::now_ns();
  self.room = pool.capacity;
  self.staged = static_cast<unsigned>(
      read_word((pool.records + worker).address() + offsetof(WorkerRecord, seeds)));
  self.number = static_cast<std::uint16_t>(number);
  // The host's stamps, of which each worker has some, are all from before this launch.
  self.clock.tick(pool.host_time_ns);
}

/// Out of line, since most pools never need it.
WEFT_OUTLINED unsigned take_by_priority(unsigned staged) {
  WorkerState& self = worker_state();
  return self.agenda.take(self.own, layer::block_threads(), staged);
}

/// For the leader, between rounds.
WEFT_DEVICE void plan_round(const Pool& pool) {
  constexpr unsigned kRoundsPerRest = 64;
  WorkerState& self = worker_state();
  const unsigned staged = smaller(self.staged, self.room);
  const unsigned wanted = layer::block_threads();
  if (pool.ageing_ns == 0 && staged >= wanted && staged - wanted <= self.own.size()) {
    // While thieves see half of its tasks or more, the rest stay staged, which takes no fence.
    self.staged = staged - wanted;
    self.run = {self.own.bottom + self.staged, wanted};
  } else {
    self.staged = 0;
    if (staged != 0) device::finish_requests();  // The fence that publishes them covers the rest.
    self.run = pool.ageing_ns == 0 ? self.own.take(wanted, staged)
                                   : OwnDeque::Run{0, take_by_priority(staged)};
  }
  self.clock.tick(layer::now_ns() + self.offset_ns);
  self.clock.last += staged;
  self.counts.run += self.run.count;
  if (++self.rounds % kRoundsPerRest == 0) layer::relax(0);  // So that thieves' fibers run.
}

/// `Steal` is how one deque is robbed.
template <class Steal>
WEFT_DEVICE unsigned rob(const Deque& victim, Distance distance, unsigned most) {
  WorkerState& self = worker_state();
  unsigned staged = 0;
  Steal{}(victim, most, [&](const Task& task) {
    self.clock.last = larger(self.clock.last, task.clock);
    self.own.stage(staged++, task);
  });
  self.counts.stolen[static_cast<unsigned>(distance)] += staged;
  if (staged != 0 && device::has_network()) fence();  // For what came to this PE by its NIC.
  self.staged = staged;
  return staged;
}

struct StealOneByOne {
  template <class Keep>
  WEFT_DEVICE void operator()(const Deque& victim, unsigned most, Keep keep) const {
    victim.steal(most, keep);
  }
};

template <class Body, class Steal = StealOneByOne>
__global__ void run_worker(Pool pool, Body body) {
  WorkerState& self = worker_state();
  const unsigned rank = layer::thread_rank();
  const auto rob_one = [&](const Deque& victim, Distance distance) {
    return rob<Steal>(victim, distance, pool.steal_batch);
  };
  if (rank == 0) begin_work(pool);
  for (;;) {
    if (rank == 0) plan_round(pool);
    __syncthreads();
    const OwnDeque::Run run = self.run;
    if (run.count == 0 && find_tasks(pool, self.search, rob_one) == 0) break;
    // Beside the tasks, so that it takes no time of its own.
    const std::uint64_t top = rank == 0 ? read_near<1>(self.own.deque.top_address()).at[0] : 0;
    Task task;
    if (rank < run.count) {
      task =
          value_of<Task>(read_near<8>(pool.ageing_ns == 0 ? self.own.deque.slot(run.first + rank)
                                                          : (self.agenda.chosen + rank).address()));
    }
    if (rank == 0) {
      self.own.top = top;
      self.room = self.own.room() - self.agenda.size;
    }
    __syncthreads();  // New tasks go to the same slots.
    if (Worker worker(self); rank < run.count) body(worker, task);
    __syncthreads();
  }
  if constexpr (requires { body.finish(); }) body.finish();
  if (rank != 0) return;
  self.counts.refused = self.refused;
  Symmetric<TaskCounts>((pool.records + layer::block_number()).address() +
                        offsetof(WorkerRecord, counts))
      .store(0, self.counts);
}

}  // namespace detail
}  // namespace weft::ring
