// What a Pe queues: kernels, operations and events.
#include <fmt/core.h>

#include <bit>

#include "pe_state.h"
#include "weft/device/heap_layout.h"
#include "weft/system/error.h"

namespace weft {
namespace {

using detail::Operation;
using Kind = Operation::Kind;

LaunchShape checked_shape(const Launch& how, std::size_t most_shared_bytes) {
  if (how.grid.count() == 0 || how.block.count() == 0 || how.block.count() > kMaxBlockThreads ||
      how.dynamic_shared_bytes > most_shared_bytes) {
    throw InputError(fmt::format(
        "cannot launch {} blocks of {} threads with {} bytes of shared memory; a launch needs a "
        "block, of 1 to {} threads and at most {} bytes",
        how.grid.count(), how.block.count(), how.dynamic_shared_bytes, kMaxBlockThreads,
        kMaxSharedBytes));
  }
  return {how.grid, how.block, how.dynamic_shared_bytes};
}

/// CUDA has a limit for each kernel, which the program may have raised.
constexpr std::size_t kLeftToCuda = SIZE_MAX;

void check_residency(Platform& platform, void* function, const LaunchShape& shape) {
  const unsigned most = platform.largest_collective_grid(function, shape);
  if (shape.grid.count() <= most) return;
  throw InputError(
      fmt::format("a collective launch of {} blocks of {} threads could deadlock: only {} can be "
                  "resident at once",
                  shape.grid.count(), shape.block.count(), most));
}

void check_function(const void* function) {
  if (function == nullptr) {
    throw InputError("CUDA cannot load the kernel; was it built for this GPU's architecture?");
  }
}

const Event& checked(const Event& event) {
  if (!event) throw InputError("the event is empty; Pe::record() makes one");
  return event;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it at once.
}

std::uint64_t times(std::uint64_t left, std::uint64_t right) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? UINT64_MAX : product;
}

}  // namespace

void Pe::launch_cuda(void* function, const Launch& how, void** arguments) {
  Platform& platform = state_->started();
  const LaunchShape shape = checked_shape(how, kLeftToCuda);
  check_function(function);
  if (how.collective) check_residency(platform, function, shape);
  platform.start_cuda_kernel({shape, function, arguments, how.starts_early, how.persistent},
                             how.stream, how.collective);
  state_->launched(how);
}

void Pe::launch_body(std::function<void(device::Thread&)> body, const Launch& how) {
  Platform& platform = state_->started();
  const LaunchShape shape = checked_shape(how, kMaxSharedBytes);
  if (how.collective) check_residency(platform, nullptr, shape);
  platform.start_kernel({shape, std::move(body)}, how.stream);
  state_->launched(how);
}

void Pe::State::launched(const Launch& how) {
  if (how.persistent) {
    persistent_streams.insert(how.stream.handle);
  } else {
    platform.quiet(how.stream);
  }
}

void Pe::quiet(Stream stream) { state_->started().quiet(stream); }

void Pe::add_cubin(void* module) { state_->started().add_cubin(module); }
void Pe::remove_cubin(void* module) { state_->started().remove_cubin(module); }

unsigned Pe::resident_blocks(unsigned block_threads) {
  return state_->started().resident_blocks(block_threads);
}

unsigned Pe::largest_collective_grid(void* function, const Launch& how) {
  return state_->started().largest_collective_grid(
      function, checked_shape({1, how.block, how.dynamic_shared_bytes}, kLeftToCuda));
}

Stream Pe::create_stream() { return state_->started().create_stream(); }

void Pe::destroy(Stream stream) {
  if (stream.handle == nullptr) throw InputError("a PE's own stream cannot be destroyed");
  state_->started().destroy_stream(stream);
  state_->persistent_streams.erase(stream.handle);
}

void Pe::call(std::function<void()> function, Stream stream) {
  state_->started().call(std::move(function), stream);
}

Event Pe::record(Stream stream) { return state_->started().record(stream); }

void Pe::wait_for(const Event& event, Stream stream) {
  state_->started().wait_for(checked(event), stream);
}

bool Pe::reached(const Event& event) { return state_->started().reached(checked(event)); }

double Pe::elapsed_us(const Event& from, const Event& to) {
  if (!reached(from) || !reached(to)) {
    throw InputError("elapsed_us() needs two events that have been reached; synchronize first");
  }
  return state_->platform.elapsed_us(from, to);
}

void Pe::synchronize(Stream stream) { state_->started().synchronize(stream); }
void Pe::synchronize(const Event& event) { state_->started().synchronize_event(checked(event)); }

void Pe::synchronize_all_streams() {
  if (!state_->allocator) return;
  const double start_us = now_us();
  for (void* const handle : state_->persistent_streams) {
    while (!is_idle({handle})) {
      const double waited_us = now_us() - start_us;
      if (waited_us > topology().wait_limit_us) {
        throw RunError(fmt::format(
            "PE {} waits for all its streams, but a persistent kernel runs on; stop it first",
            rank()));
      }
      pause(waited_us);
    }
  }
  state_->platform.synchronize_all_streams();
}

bool Pe::is_idle(Stream stream) { return state_->started().is_idle(stream); }
void Pe::pause(double waited_us) { state_->started().pause(waited_us); }

void Pe::State::check(const Operation& operation) {
  const auto check_range = [&](std::uint64_t address, std::uint64_t elements) {
    if (elements != 0) heap_offset(address, times(elements, operation.element_bytes));
  };
  const auto check_strided = [&](std::uint64_t address, std::ptrdiff_t stride) {
    if (operation.element_bytes > 16 || !std::has_single_bit(operation.element_bytes)) {
      throw InputError(
          fmt::format("a strided copy takes elements of 1, 2, 4, 8 or 16 bytes, not {}",
                      operation.element_bytes));
    }
    if (operation.count == 0) return;
    check_range(address, 1);
    check_range(address + (operation.count - 1) * stride * operation.element_bytes, 1);
  };

  if (operation.kind < Kind::kBarrier) check_pe(operation.pe);
  const std::uint64_t count = operation.count;
  (void)members_of(operation.team);
  switch (operation.kind) {
    case Kind::kPutSignal:
      heap_offset(operation.word, sizeof(std::uint64_t));
      [[fallthrough]];
    case Kind::kPut:
      return check_range(operation.destination, count);
    case Kind::kGet:
      return check_range(operation.source, count);
    case Kind::kPutStrided:
      return check_strided(operation.destination, operation.strides.destination);
    case Kind::kGetStrided:
      return check_strided(operation.source, operation.strides.source);
    case Kind::kPutValue:
    case Kind::kSignal:
    case Kind::kWait:
    case Kind::kAtomic:
      return check_range(operation.word, 1);
    case Kind::kBarrier:
    case Kind::kAgree:
      return;
  }
}

void Pe::enqueue(const Operation& operation, Stream stream) {
  Platform& platform = state_->started();
  state_->check(operation);
  platform.enqueue(*this, operation, stream);
}

std::uint64_t Pe::run_atomic(Operation operation) {
  start();
  const std::uint64_t result = device::TeamSlot(0, size()).scratch();
  operation.source = state_->heap.address + result;
  enqueue(operation, {});
  synchronize();
  std::uint64_t old = 0;
  state_->platform.read_heap(result, std::as_writable_bytes(std::span(&old, 1)));
  return old;
}

}  // namespace weft
