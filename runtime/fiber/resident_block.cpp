#include "resident_block.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "weft/device/host_words.h"
#include "weft/system/error.h"

namespace weft::fiber {
namespace {

/// Fills fresh shared memory, so that a kernel that counts on zeros fails here as it would on a
/// GPU.
constexpr std::byte kGarbage{0xa5};

Dim3 position(std::uint64_t number, Dim3 extent) {
  return {static_cast<unsigned>(number % extent.x),
          static_cast<unsigned>(number / extent.x % extent.y),
          static_cast<unsigned>(number / extent.x / extent.y)};
}

template <class Visit>
void for_each_lane(std::uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

bool has_lane(std::uint32_t lanes, unsigned lane) { return ((lanes >> lane) & 1U) != 0; }

}  // namespace

ResidentBlock::ResidentBlock(Scheduler& scheduler, const device::Kernel& kernel,
                             std::uint64_t number, std::function<void()> on_end)
    : scheduler_(scheduler),
      kernel_(kernel),
      number_(number),
      on_end_(std::move(on_end)),
      tasks_(kernel.shape.block.count()),
      warps_((tasks_.size() + kWarpSize - 1) / kWarpSize),
      unfinished_(tasks_.size()),
      dynamic_shared_(kernel.shape.dynamic_shared_bytes, kGarbage),
      shared_bytes_(dynamic_shared_.size()) {
  shape = kernel.shape;
  index = position(number, shape.grid);
  for (unsigned rank = 0; rank < tasks_.size(); ++rank) {
    Task& task = tasks_[rank];
    task.block = this;
    task.rank = rank;
    task.index = rank < shape.block.x ? Dim3(rank, 0, 0) : position(rank, shape.block);
    warps_[task.warp()].unfinished |= 1U << task.lane();
    scheduler_.make_ready(task);
  }
}

void ResidentBlock::run_thread(Task& task) {
  auto& self = static_cast<ResidentBlock&>(*task.block);
  self.kernel_.body(task);
  self.end_thread(task);
}

// As on a GPU, a thread that has ended no longer holds up a barrier or a shuffle.
void ResidentBlock::end_thread(const Task& task) {
  Warp& warp = warps_[task.warp()];
  warp.unfinished &= ~(1U << task.lane());
  for_each_lane(warp.exchanging, [&](unsigned lane) {
    if (has_lane(warp.exchanging, lane)) try_exchange(task.warp(), warp.offers[lane]->mask);
  });
  if (--unfinished_ == 0) {
    on_end_();
  } else if (at_barrier_ == unfinished_) {
    release_barrier();
  }
}

void ResidentBlock::sync_block(device::Thread& thread) {
  if (tasks_.size() == 1) return;
  warps_[thread.warp()].at_barrier |= 1U << thread.lane();
  if (++at_barrier_ == unfinished_) release_barrier();
  scheduler_.suspend(static_cast<Task&>(thread));
}

void ResidentBlock::release_barrier() {
  at_barrier_ = 0;
  for (std::size_t w = 0; w < warps_.size(); ++w) {
    for_each_lane(std::exchange(warps_[w].at_barrier, 0),
                  [&](unsigned lane) { scheduler_.make_ready(tasks_[w * kWarpSize + lane]); });
  }
}

device::WarpResult ResidentBlock::exchange(device::Thread& thread, std::uint32_t mask,
                                           std::uint64_t value, unsigned source_lane) {
  if (!has_lane(mask, thread.lane())) {
    throw RunError(fmt::format("PE {} (block {}, thread {}) is not in its own warp mask {:#010x}",
                               pe.rank, number_, thread.rank, mask));
  }
  Offer offer{mask, source_lane, value, {}};
  Warp& warp = warps_[thread.warp()];
  warp.offers[thread.lane()] = &offer;
  warp.exchanging |= 1U << thread.lane();
  try_exchange(thread.warp(), mask);
  scheduler_.suspend(static_cast<Task&>(thread));
  warp.offers[thread.lane()] = nullptr;
  return offer.result;
}

std::uint32_t ResidentBlock::match(device::Thread& thread, std::uint32_t key) {
  Warp& warp = warps_[thread.warp()];
  warp.matches[thread.lane()] = key;
  warp.matching |= 1U << thread.lane();
  scheduler_.make_ready(static_cast<Task&>(thread));
  scheduler_.suspend(static_cast<Task&>(thread));
  if (has_lane(warp.matching, thread.lane())) {
    std::uint32_t lanes = 0;
    for_each_lane(warp.matching, [&](unsigned lane) {
      if (warp.matches[lane] == key) lanes |= 1U << lane;
    });
    for_each_lane(lanes, [&](unsigned lane) { warp.matches[lane] = lanes; });
    warp.matching &= ~lanes;
  }
  return warp.matches[thread.lane()];
}

void ResidentBlock::try_exchange(unsigned warp_index, std::uint32_t mask) {
  Warp& warp = warps_[warp_index];
  const std::uint32_t lanes = mask & warp.unfinished;
  if ((warp.exchanging & lanes) != lanes) return;

  bool same_call = true;
  std::uint32_t ballot = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    same_call = same_call && (warp.offers[lane]->mask & warp.unfinished) == lanes;
    if (warp.offers[lane]->value != 0) ballot |= 1U << lane;
  });
  if (!same_call) return;

  warp.exchanging &= ~lanes;
  for_each_lane(lanes, [&](unsigned lane) {
    Offer& offer = *warp.offers[lane];
    const unsigned source = has_lane(lanes, offer.source_lane) ? offer.source_lane : lane;
    offer.result = {warp.offers[source]->value, ballot};
    scheduler_.make_ready(tasks_[warp_index * kWarpSize + lane]);
  });
}

void* ResidentBlock::shared(const void* key, std::size_t bytes) {
  for (SharedObject& object : shared_) {
    if (object.key == key) return object.bytes.data();
  }
  shared_bytes_ += bytes;
  if (shared_bytes_ > kMaxSharedBytes) {
    throw RunError(fmt::format("a block of PE {} uses {} bytes of shared memory; the limit is {}",
                               pe.rank, shared_bytes_, kMaxSharedBytes));
  }
  shared_.push_back({key, std::vector(bytes, kGarbage)});
  return shared_.back().bytes.data();
}

void ResidentBlock::fail(device::Thread& thread, const device::Fault& fault) {
  throw RunError(fmt::format("PE {} (block {}, thread {}) {}", pe.rank, number_, thread.rank,
                             describe_fault(fault, pe.size)));
}

void ResidentBlock::describe(StallReport& causes, StallReport& others) const {
  for (const Task& task : tasks_) {
    const Warp& warp = warps_[task.warp()];
    if (!has_lane(warp.unfinished, task.lane())) continue;
    if (task.wait != nullptr) {
      causes.add_wait(
          number_, task.rank, *task.wait,
          device::acquire_integer(hooks->own_heap + task.wait->offset, task.wait->bytes));
    } else if (task.network_peer >= 0) {
      causes.add_network_wait(number_, task.rank, task.network_peer);
    } else if (task.polling) {
      causes.add_poll(number_, task.rank);
    } else if (has_lane(warp.at_barrier, task.lane())) {
      others.add(number_, task.rank, "waits in __syncthreads()");
    } else if (has_lane(warp.exchanging, task.lane())) {
      others.add(
          number_, task.rank,
          fmt::format("waits for lanes {:#010x} of its warp", warp.offers[task.lane()]->mask));
    } else {
      others.add(number_, task.rank, "is running or waits for memory");
    }
  }
}

}  // namespace weft::fiber
