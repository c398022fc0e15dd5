#include "kernel_watch.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "weft/runtime/stall_report.h"

namespace weft::gpu {
namespace {

using device::Stall;

constexpr std::chrono::seconds kHaltTime{2};
/// Ample for a waiting thread to notice `stop` and finish its record.
constexpr std::chrono::milliseconds kSettleTime{20};

cudaError_t poll_for_a_while(const std::function<cudaError_t()>& query) {
  for (const process::Backoff backoff;; backoff.relax()) {
    const cudaError_t status = query();
    if (status != cudaErrorNotReady || backoff.waited() > kHaltTime) return status;
  }
}

}  // namespace

KernelWatch::KernelWatch(const Device& device, process::Board& board)
    : device_(device),
      board_(board),
      side_stream_(make_stream(/*urgent=*/true)),
      control_(allocate_on_device<device::CudaControl>()),
      pinned_(allocate_pinned<Pinned>()) {
  device.clear(control_.get(), sizeof(device::CudaControl));
}

void KernelWatch::add(cudaStream_t stream) {
  const std::scoped_lock lock(streams_mutex_);
  streams_.insert(stream);
}

void KernelWatch::remove(cudaStream_t stream) {
  const std::scoped_lock lock(streams_mutex_);
  streams_.erase(stream);
}

cudaError_t KernelWatch::query_streams() const {
  const std::scoped_lock lock(streams_mutex_);
  for (cudaStream_t stream : streams_) {
    if (const cudaError_t status = cudaStreamQuery(stream); status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

bool KernelWatch::gave_up() const {
  return std::atomic_ref(pinned_->gave_up).load(std::memory_order_acquire) != 0;
}

void KernelWatch::check() {
  if (gave_up()) report();
}

void KernelWatch::wait(const std::function<cudaError_t()>& query) {
  for (const process::Backoff backoff;;) {
    const cudaError_t status = query();
    check();
    if (status == cudaSuccess) return;
    if (status != cudaErrorNotReady) {
      gpu::check(status, fmt::format("finish a kernel on PE {}", board_.rank()));
    }
    if (board_.failed()) report();
    if (backoff.waited() > kSpinTime) backoff.relax();
  }
}

bool KernelWatch::copy(void* to, const void* from, std::size_t bytes) const {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, side_stream_.get()) == cudaSuccess &&
         poll_for_a_while([&] { return cudaStreamQuery(side_stream_.get()); }) == cudaSuccess;
}

void KernelWatch::halt() noexcept {
  const std::scoped_lock lock(halt_mutex_);
  if (std::exchange(halted_, true)) return;
  const Device::Scope scope(device_);
  const BesideCapture beside;
  if (!copy(&control_->stop, &pinned_->stop, sizeof pinned_->stop)) return;
  std::this_thread::sleep_for(kSettleTime);
  poll_for_a_while([&] { return query_streams(); });
}

bool KernelWatch::is_wedged() const {
  const std::scoped_lock lock(halt_mutex_);
  const Device::Scope scope(device_);
  return halted_ && query_streams() == cudaErrorNotReady;
}

void KernelWatch::report() {
  halt();
  const std::scoped_lock lock(halt_mutex_);
  if (!verdict_) verdict_ = read_stalls();
  std::rethrow_exception(verdict_);
}

std::exception_ptr KernelWatch::read_stalls() {
  const Device::Scope scope(device_);
  const BesideCapture beside;
  const int rank = board_.rank();
  device::CudaControl& control = pinned_->control;
  const bool was_read = copy(&control, control_.get(), sizeof control);
  if (!was_read && !board_.failed()) {
    return std::make_exception_ptr(
        RunError(fmt::format("a kernel of PE {} gave up, and its report cannot be read", rank)));
  }

  StallReport report(rank);
  const std::span<const Stall> stalls(
      control.stalls,
      was_read ? std::min(control.stall_count, device::CudaControl::kMaxStalls) : 0);
  for (const Stall& stall : stalls) {
    // Later kernels ran on regardless, and what they waited for is only a consequence.
    if (stall.grid != stalls.front().grid) continue;
    switch (stall.kind) {
      case Stall::Kind::kWait:
        report.add_wait(stall.block, stall.thread, stall.wait, stall.word);
        break;
      case Stall::Kind::kPoll:
        report.add_poll(stall.block, stall.thread);
        break;
      case Stall::Kind::kNetwork:
        report.add_network_wait(stall.block, stall.thread, stall.fault.subject);
        break;
      case Stall::Kind::kFault:
        return std::make_exception_ptr(
            RunError(fmt::format("PE {} (block {}, thread {}) {}", rank, stall.block, stall.thread,
                                 describe_fault(stall.fault, board_.size()))));
    }
  }
  board_.time_out();  // Unless the job has failed already.
  return std::make_exception_ptr(process::Board::Stopped{
      report.empty() ? std::vector{fmt::format("PE {} runs a kernel", rank)} : report.lines()});
}

}  // namespace weft::gpu
