#include "host_calls.h"

#include <exception>
#include <mutex>
#include <utility>

#include "cuda_resources.h"

namespace weft::gpu {

struct HostCalls::Failure {
  std::mutex mutex;
  std::exception_ptr error;
};

struct HostCalls::Call {
  std::function<void()> function;
  std::shared_ptr<Failure> failure;

  static void run(void* self) {
    const auto& call = *static_cast<Call*>(self);
    try {
      call.function();
    } catch (...) {
      const std::scoped_lock lock(call.failure->mutex);
      if (!call.failure->error) call.failure->error = std::current_exception();
    }
  }
  static void discard(void* self) { delete static_cast<Call*>(self); }
  static void run_once(void* self) {
    run(self);
    discard(self);
  }
};

HostCalls::HostCalls() : failure_(std::make_shared<Failure>()) {}

void HostCalls::queue(std::function<void()> function, cudaStream_t stream) {
  constexpr std::string_view kAction = "queue a host function";
  auto call = std::make_unique<Call>(Call{std::move(function), failure_});
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  gpu::check(cudaStreamGetCaptureInfo(stream, &capture, nullptr, &graph), kAction);
  if (capture != cudaStreamCaptureStatusActive) {
    gpu::check(cudaLaunchHostFunc(stream, Call::run_once, call.get()), kAction);
    [[maybe_unused]] const Call* const owned_by_the_stream = call.release();
    return;
  }
  // A graph may run it any number of times, so the graph owns it.
  cudaUserObject_t owner = nullptr;
  gpu::check(
      cudaUserObjectCreate(&owner, call.get(), Call::discard, 1, cudaUserObjectNoDestructorSync),
      kAction);
  Call* const shared = call.release();
  gpu::check(cudaGraphRetainUserObject(graph, owner, 1, cudaGraphUserObjectMove), kAction);
  gpu::check(cudaLaunchHostFunc(stream, Call::run, shared), kAction);
}

void HostCalls::check() const {
  const std::scoped_lock lock(failure_->mutex);
  if (failure_->error) std::rethrow_exception(failure_->error);
}

}  // namespace weft::gpu
