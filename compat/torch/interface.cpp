#include "interface.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <future>
#include <mutex>

#include "weft/collectives/communicator.h"
#include "weft/runtime/init.h"
#include "weft/runtime/names.h"
#include "weft/system/error.h"

namespace weft {
namespace {

struct Slot {
  Communicator::Workspace workspace;
  Stream stream;
  std::unique_ptr<Communicator> communicator;
};

struct Job {
  Pe& pe;
  std::vector<Slot> slots;
  Event start;  ///< Long since reached. Asking for it reports a failure.
  unsigned most_blocks = 0;
};

struct Process {
  std::mutex mutex;  ///< A Pe takes one thread at a time.
  std::shared_ptr<Job> job;
  pid_t owner = 0;  ///< A child of fork() is no PE.
};

/// Never destroyed: Python's threads may outlive the static objects.
Process& this_process() {
  static auto* const instance = new Process;
  return *instance;
}

std::string& last_error() {
  thread_local std::string message;
  return message;
}

template <class Action>
int status_of(Action action) {
  try {
    action();
    return 0;
  } catch (const Error& error) {
    last_error() = error.what();
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    last_error() = error.what();
    return static_cast<int>(ExitStatus::kRunFailed);
  }
}

template <class Action>
int with_job(Action action) {
  return status_of([&] {
    Process& process = this_process();
    if (process.owner != 0 && process.owner != getpid()) {
      throw InputError("a child of fork() cannot use its parent's process groups");
    }
    const std::scoped_lock lock(process.mutex);
    if (!process.job) throw InputError("this process is in no job");
    action(*process.job);
  });
}

Slot& slot_at(Job& job, int slot) {
  if (static_cast<std::size_t>(slot) >= job.slots.size()) {
    throw InputError(fmt::format("there is no slot {} among {}", slot, job.slots.size()));
  }
  return job.slots[static_cast<std::size_t>(slot)];
}

Slot& open_slot_at(Job& job, int slot) {
  Slot& found = slot_at(job, slot);
  if (!found.communicator) throw InputError(fmt::format("slot {} holds no group", slot));
  return found;
}

template <class Enumeration, std::size_t Count>
Enumeration named(const std::array<std::string_view, Count>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InputError(fmt::format("Weft has nothing called '{}'", name));
  return static_cast<Enumeration>(found - names.begin());
}

std::shared_ptr<Job> set_up(Pe& pe, int slots) {
  auto job = std::make_shared<Job>(Job{pe, {}, pe.record()});
  // While a call waits for a peer, a kernel that needs a whole multiprocessor cannot start beside
  // it. That may be what the peer waits for, so a group gets about a quarter of them.
  job->most_blocks =
      std::ranges::min(pe.all_gather<unsigned>({pe.resident_blocks(kMaxBlockThreads) / 8}));
  const std::uint64_t share =
      std::bit_floor(pe.topology().heap_limit_bytes / 2 / std::max(slots, 1));
  const std::uint64_t bytes = std::max(std::min(Communicator::default_workspace_bytes(pe), share),
                                       Communicator::least_workspace_bytes(pe.size()));
  for (int i = 0; i < slots; ++i) {
    job->slots.push_back({{pe.allocate<std::byte>(bytes), bytes}, pe.create_stream(), nullptr});
  }
  return job;
}

/// Many programs never destroy their process group. The PE that ends first must not count as dead
/// while another still writes a checkpoint, but one that fails must not keep the others waiting.
void leave_at_exit(int status, void* /*unused*/) {
  if (status != 0 || this_process().owner != getpid() || weft_torch_leave() == 0) return;
  fmt::print(stderr, "weft: {}\n", last_error());
  std::fflush(nullptr);
  _exit(static_cast<int>(ExitStatus::kRunFailed));
}

}  // namespace
}  // namespace weft

using weft::Job;

int weft_torch_version() { return 1; }

const char* weft_torch_error() { return weft::last_error().c_str(); }

int weft_torch_make_id(void* id) {
  return weft::status_of([&] {
    const weft::UniqueId made = weft::make_unique_id();
    std::memcpy(id, &made, sizeof made);
  });
}

int weft_torch_join(const void* id, int rank, int size, int on_gpu, int slots) {
  return weft::status_of([&] {
    weft::Process& process = weft::this_process();
    const std::scoped_lock lock(process.mutex);
    if (weft::current_pe() != nullptr) throw weft::InputError("this process is in a job already");
    weft::UniqueId unique_id;
    std::memcpy(&unique_id, id, sizeof unique_id);
    weft::Pe& pe =
        weft::init({.unique_id = &unique_id, .rank = rank, .size = size, .on_gpu = on_gpu != 0});
    try {
      process.job = weft::set_up(pe, slots);
    } catch (const weft::Error&) {
      weft::finalize();  // Every PE has the same error.
      throw;
    }
    process.owner = getpid();
    // After init(), so that it runs before the handler that init() has added.
    on_exit(weft::leave_at_exit, nullptr);
  });
}

int weft_torch_leave() {
  return weft::status_of([] {
    weft::Process& process = weft::this_process();
    const std::scoped_lock lock(process.mutex);
    if (!process.job) return;
    process.job.reset();
    weft::finalize();
  });
}

int weft_torch_open(int slot, const int* members, int count) {
  return weft::with_job([&](Job& job) {
    weft::Slot& place = weft::slot_at(job, slot);
    if (place.communicator) throw weft::InputError(fmt::format("slot {} is taken", slot));
    place.communicator = std::make_unique<weft::Communicator>(
        job.pe, std::span(members, static_cast<std::size_t>(count)), place.workspace);
    if (job.pe.topology().runs_cuda) place.communicator->limit_blocks(job.most_blocks);
  });
}

int weft_torch_close(int slot) {
  return weft::with_job([&](Job& job) {
    weft::Slot& place = weft::open_slot_at(job, slot);
    place.communicator->wipe();
    place.communicator.reset();
  });
}

int weft_torch_enqueue(int slot, const char* collective, void* destination, const void* source,
                       std::uint64_t count, const char* type, const char* reduction, int root,
                       void* stream) {
  return weft::with_job([&](Job& job) {
    const weft::Slot& place = weft::open_slot_at(job, slot);
    place.communicator->enqueue(
        {.collective = weft::named<weft::Collective>(weft::kCollectiveNames, collective),
         .destination = destination,
         .source = source,
         .count = count,
         .type = weft::named<weft::DataType>(weft::kDataTypeNames, type),
         .reduction = weft::named<weft::Reduction>(weft::kReductionNames, reduction),
         .root = root},
        stream == nullptr ? place.stream : weft::Stream{stream});
  });
}

int weft_torch_wait(int slot) {
  // Pe::synchronize() would hold the lock. A job that has failed never runs the function.
  constexpr std::chrono::milliseconds kCheckPeriod{20};
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> end = done->get_future();
  std::weak_ptr<Job> own_job;
  int status = weft::with_job([&](Job& job) {
    own_job = weft::this_process().job;
    job.pe.call([done] { done->set_value(); }, weft::open_slot_at(job, slot).stream);
  });
  while (status == 0 && end.wait_for(kCheckPeriod) != std::future_status::ready) {
    status = weft::with_job([&](Job& job) {
      if (own_job.expired()) throw weft::RunError("the job ended before the collective did");
      [[maybe_unused]] const bool reached = job.pe.reached(job.start);
    });
  }
  return status;
}

int weft_torch_check() {
  return weft::with_job(
      [](Job& job) { [[maybe_unused]] const bool reached = job.pe.reached(job.start); });
}
