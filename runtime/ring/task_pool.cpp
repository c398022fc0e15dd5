#include "weft/ring/task_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "agreement.h"
#include "residency.h"
#include "weft/system/error.h"
#include "wiring.h"

namespace weft::ring {
namespace {

using detail::WorkerRecord;

PoolOptions checked(Pe& pe, PoolOptions options) {
  constexpr std::uint64_t kMostWorkers = 65'536;
  constexpr std::uint64_t kMostAgeingNs = 1'000'000'000'000'000;
  const auto check_range = [](const char* name, std::uint64_t value, std::uint64_t most) {
    if (value >= 1 && value <= most) return;
    throw InputError(fmt::format("{} is {}, but must be from 1 to {}", name, value, most));
  };
  check_range("threads", options.threads, kMaxBlockThreads);
  if (options.workers == 0) {
    options.workers = pe.topology().runs_cuda ? pe.resident_blocks(options.threads)
                                              : std::min(8U, pe.resident_blocks(options.threads));
  }
  check_range("the number of workers in the job", std::uint64_t{options.workers} * pe.size(),
              kMostWorkers);
  detail::check_power_of_two("capacity", options.capacity, 16);
  check_range("steal_batch", options.steal_batch, UINT16_MAX);
  check_range("ageing_ns", options.ageing_ns, kMostAgeingNs);
  return options;
}

/// Collective: checked(), on every PE.
PoolOptions agreed(Pe& pe, PoolOptions options) {
  const auto check = [&] {
    options = checked(pe, options);
    return fmt::format("workers {}, threads {}, capacity {}, steal_batch {}, {}", options.workers,
                       options.threads, options.capacity, options.steal_batch,
                       options.order == TaskOrder::kPriority
                           ? fmt::format("by priority with ageing_ns {}", options.ageing_ns)
                           : "newest first");
  };
  detail::agree(pe, check, "give their pool different options", "give every PE the same");
  return options;
}

}  // namespace

struct [[gnu::visibility("hidden")]] TaskPool::State {
  /// The physical time of every Clock. All PEs made theirs at about one moment.
  std::uint64_t now_ns() { return static_cast<std::uint64_t>((pe.now_us() - origin_us) * 1000); }

  Pe& pe;
  PoolOptions options;
  Symmetric<std::byte> memory{};
  detail::Pool pool{};
  double origin_us = 0;
  Clock clock{};
  std::vector<Task> submitted{};
};

TaskPool::TaskPool(Pe& pe, const PoolOptions& options)
    : state_(std::make_unique<State>(pe, agreed(pe, options))) {
  State& self = *state_;
  const auto [workers, threads, capacity, steal_batch, order, ageing_ns] = self.options;
  const bool by_priority = order == TaskOrder::kPriority;
  const std::uint32_t tasks_per_worker = by_priority ? 2 * capacity + threads : capacity;
  // The first record has only the count of idle workers.
  const std::uint64_t record_bytes = (std::uint64_t{workers} + 1) * sizeof(WorkerRecord);
  self.memory = pe.allocate<std::byte>(record_bytes + sizeof(Task) * workers * tasks_per_worker);
  self.pool = {.records = Symmetric<WorkerRecord>(self.memory.address()) + 1,
               .tasks = Symmetric<Task>(self.memory.address(record_bytes)),
               .idle_workers = Signal(self.memory.address()),
               .host_time_ns = 0,
               .ageing_ns = by_priority ? ageing_ns : 0,
               .idle_limit_ns = static_cast<std::uint64_t>(pe.topology().wait_limit_us * 1000),
               .workers = workers,
               .capacity = capacity,
               .tasks_per_worker = tasks_per_worker,
               .steal_batch = steal_batch};
  self.origin_us = pe.now_us();
}

TaskPool::~TaskPool() = default;

unsigned TaskPool::workers() const { return state_->options.workers; }
Symmetric<std::byte> TaskPool::memory() const { return state_->memory; }
Pe& TaskPool::own_pe() const { return state_->pe; }
Launch TaskPool::shape() const { return {workers(), state_->options.threads}; }

void TaskPool::submit_words(const detail::Words<kTaskArgumentBytes / 8>& arguments,
                            unsigned priority, const TaskData& data) {
  State& self = *state_;
  const Spawn verdict = detail::check_task(priority, data);
  if (verdict == Spawn::kPriorityTooHigh) {
    throw InputError(
        fmt::format("a task's priority is {}, but {} is the highest", priority, kMostTaskPriority));
  }
  if (verdict == Spawn::kDataTooLarge) {
    throw InputError(fmt::format("a task has {} bytes of data, but {} is the most; split it",
                                 data.bytes, kMostTaskDataBytes));
  }
  if (self.submitted.size() == std::size_t{workers()} * self.options.capacity) {
    throw InputError(
        fmt::format("no room for a further task: PE {} has {} workers with {} each; "
                    "raise the capacity, or let tasks spawn the rest",
                    self.pe.rank(), workers(), self.options.capacity));
  }
  if (data.bytes != 0) self.pe.check(Symmetric<std::byte>(data.address), data.bytes);
  const std::size_t worker = self.submitted.size() % workers();
  self.submitted.push_back({arguments, self.clock.tick(self.now_ns()),
                            detail::place_of(data, self.pe.heap().address(), self.pe.rank()),
                            static_cast<std::uint32_t>(data.bytes),
                            static_cast<std::uint16_t>(priority),
                            static_cast<std::uint16_t>(self.pe.rank() * workers() + worker)});
}

TaskCounts TaskPool::run_kernel(unsigned most_blocks,
                                const std::function<void(const detail::Pool&)>& launch) {
  State& self = *state_;
  Pe& pe = self.pe;
  const std::vector<unsigned> room = pe.all_gather(std::vector{most_blocks});
  const auto least = std::ranges::min_element(room);
  const detail::Resident kernel{"the workers", workers(), *least};
  if (const std::string why =
          detail::why_not_resident({&kernel, 1}, 0, static_cast<int>(least - room.begin()));
      !why.empty()) {
    throw InputError(why);
  }

  std::vector<WorkerRecord> records(workers() + 1);
  for (unsigned worker = 0; worker < workers() && worker < self.submitted.size(); ++worker) {
    std::vector<Task> seeds;
    for (std::size_t i = worker; i < self.submitted.size(); i += workers()) {
      seeds.push_back(self.submitted[i]);
    }
    pe.copy_in(self.pool.slots_of(worker), seeds);
    records[worker + 1].seeds = seeds.size();
  }
  self.submitted.clear();
  pe.copy_in(Symmetric<WorkerRecord>(self.memory.address()), records);
  pe.barrier();
  // Later than any stamp that this host has made.
  self.pool.host_time_ns =
      std::max(self.now_ns(), Clock::time_ns(self.clock.last)) + (1U << Clock::kTickBits);
  launch(self.pool);
  pe.barrier();

  TaskCounts all{};
  for (const WorkerRecord& each : pe.copy_out(self.pool.records, workers())) all += each.counts;
  return all;
}

}  // namespace weft::ring
