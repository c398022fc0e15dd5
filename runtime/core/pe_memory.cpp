// A Pe's symmetric heap.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "pe_state.h"
#include "weft/system/dissenter.h"
#include "weft/system/error.h"

namespace weft {
namespace {

struct Request {
  std::uint64_t bytes;
  std::uint64_t alignment;
  friend bool operator==(const Request&, const Request&) = default;
};

void check_all_agree(const std::vector<Request>& requests, std::string_view verb) {
  const std::size_t pe = dissenter(requests);
  if (pe == 0) return;
  if (requests[pe].bytes == requests[0].bytes) {
    throw RunError(fmt::format("PE 0 aligns an array to {} bytes, but PE {} to {}",
                               requests[0].alignment, pe, requests[pe].alignment));
  }
  throw RunError(fmt::format("PE 0 {0} {1} bytes, but PE {2} {0} {3}; sizes must agree", verb,
                             requests[0].bytes, pe, requests[pe].bytes));
}

}  // namespace

std::uint64_t Pe::allocate_bytes(std::uint64_t bytes, std::uint64_t alignment) {
  State& state = *state_;
  Platform& platform = state.started();
  check_all_agree(state.meet_with(State::Meeting::kAllocate, Request{bytes, alignment}),
                  "allocates");
  if (!std::has_single_bit(alignment) || alignment > state.heap.alignment) {
    throw InputError(fmt::format("cannot align an array to {} bytes; use a power of two up to {}",
                                 alignment, state.heap.alignment));
  }
  const std::optional<std::uint64_t> offset = state.allocator->allocate(bytes, alignment);
  if (!offset) {
    throw InputError(
        fmt::format("no room for {} bytes in a symmetric heap of {} with {} in use; raise "
                    "limits.heap, or WEFT_HEAP for a program that starts itself",
                    bytes, state.heap.limit_bytes, state.allocator->used_bytes()));
  }
  const std::uint64_t end = *offset + std::max<std::uint64_t>(bytes, 1);
  try {
    platform.grow_heap(end);
  } catch (const InputError&) {
    state.allocator->free(*offset);
    throw;
  }
  if (*offset < state.untouched) {
    platform.clear_heap(*offset, std::min(end, state.untouched) - *offset);
    state.meet(State::Meeting::kAllocate);  // No peer may write to the array before it is cleared.
  }
  state.untouched = std::max(state.untouched, end);
  return state.heap.address + *offset;
}

std::uint64_t Pe::register_bytes(void* buffer, std::uint64_t bytes) {
  State& state = *state_;
  Platform& platform = state.started();
  check_all_agree(state.meet_with(State::Meeting::kRegister, Request{bytes, 1}), "registers");
  const std::uint64_t offset = platform.register_buffer(buffer, bytes);
  state.registered.emplace(offset, bytes);
  return state.heap.address + offset;
}

void Pe::free_bytes(std::uint64_t address) {
  State& state = *state_;
  Platform& platform = state.started();
  const std::uint64_t offset = address - state.heap.address;
  if (const std::size_t pe = dissenter(state.meet_with(State::Meeting::kFree, offset)); pe != 0) {
    throw RunError(fmt::format("PE 0 and PE {} free different arrays", pe));
  }
  if (state.registered.erase(offset) != 0) {
    platform.unregister_buffer(offset);
  } else if (!state.allocator->free(offset)) {
    throw RunError(fmt::format("free() of heap offset {:#x}, where no array starts", offset));
  }
}

void* Pe::pointer_to(std::uint64_t address, int pe) {
  state_->check_pe(pe);
  std::byte* const heap = state_->started().heap_pointer(pe);
  const std::uint64_t offset = state_->heap_offset(address, 0);
  return heap == nullptr ? nullptr : heap + offset;
}

std::uint64_t Pe::address_of(const void* pointer) {
  const auto bits = reinterpret_cast<std::uint64_t>(pointer);
  const auto base = reinterpret_cast<std::uint64_t>(state_->started().heap_pointer(rank()));
  // One that is outside the heap is reported when it is used for at least one byte.
  return pointer == nullptr ? 0 : state_->heap.address + (bits - base);
}

Symmetric<std::byte> Pe::heap() {
  start();
  return Symmetric<std::byte>(state_->heap.address);
}

std::shared_ptr<std::byte> Pe::map_host_memory(std::size_t bytes) {
  // None is freed before the job's end, since CUDA would then wait for every kernel.
  auto& mapped = state_->mapped;
  auto found = std::find_if(mapped.lower_bound(bytes), mapped.end(),
                            [](const auto& each) { return each.second.use_count() == 1; });
  if (found == mapped.end()) {
    found = mapped.emplace(bytes, state_->started().map_host_memory(bytes));
  }
  std::fill_n(found->second.get(), bytes, std::byte{});
  return found->second;
}

void Pe::check_bytes(std::uint64_t address, std::uint64_t bytes) {
  start();
  state_->heap_offset(address, bytes);
}

void Pe::clear_bytes(std::uint64_t address, std::uint64_t bytes) {
  synchronize();
  if (bytes != 0) state_->platform.clear_heap(state_->array_offset(address, bytes), bytes);
}

void Pe::copy_in_bytes(std::uint64_t address, std::span<const std::byte> bytes) {
  synchronize();
  if (!bytes.empty())
    state_->platform.write_heap(state_->array_offset(address, bytes.size()), bytes);
}

void Pe::copy_out_bytes(std::span<std::byte> bytes, std::uint64_t address) {
  synchronize();
  if (!bytes.empty())
    state_->platform.read_heap(state_->array_offset(address, bytes.size()), bytes);
}

std::uint64_t Pe::State::array_offset(std::uint64_t address, std::uint64_t bytes) const {
  const std::uint64_t offset = address - heap.address;
  if (!allocator->holds(offset, bytes) && !is_registered(offset, bytes)) {
    throw RunError(
        fmt::format("PE {} copies {} bytes at heap offset {:#x}, which no one array holds",
                    place.rank, bytes, offset));
  }
  return offset;
}

}  // namespace weft
