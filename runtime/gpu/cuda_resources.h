#pragma once
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <memory>
#include <string_view>

#include "driver.h"
#include "weft/system/error.h"

namespace weft::gpu {

/// Throws "cannot <action>: <CUDA's reason>" unless the call succeeded.
template <class Failure = RunError>
void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, if it is of the kind that can be.
  throw Failure(fmt::format("cannot {}: {}", action, cudaGetErrorString(status)));
}

template <class Failure = RunError>
void check(CUresult status, std::string_view action) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  driver().cuGetErrorString(status, &reason);
  throw Failure(fmt::format("cannot {}: {}", action, reason != nullptr ? reason : "unknown error"));
}

template <auto Release>
struct Releaser {
  template <class T>
  void operator()(T* resource) const {
    Release(resource);
  }
};

// Freeing memory waits for the whole device, so these are kept until the job ends.
template <class T>
using DeviceMemory = std::unique_ptr<T, Releaser<cudaFree>>;
template <class T>
using PinnedMemory = std::unique_ptr<T, Releaser<cudaFreeHost>>;
using OwnedStream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;

template <class T>
DeviceMemory<T> allocate_on_device(std::size_t count = 1) {
  void* start = nullptr;
  check<UnavailableError>(cudaMalloc(&start, count * sizeof(T)),
                          fmt::format("allocate {} bytes on the GPU", count * sizeof(T)));
  return DeviceMemory<T>(static_cast<T*>(start));
}

/// Value-initialized. Kernels reach it at the same address.
template <class T>
PinnedMemory<T> allocate_pinned(std::size_t count = 1) {
  void* start = nullptr;
  check<UnavailableError>(cudaHostAlloc(&start, count * sizeof(T), cudaHostAllocMapped),
                          "pin host memory");
  std::uninitialized_value_construct_n(static_cast<T*>(start), count);
  return PinnedMemory<T>(static_cast<T*>(start));
}

/// It does not wait for CUDA's null stream. An `urgent` one has the highest priority.
inline OwnedStream make_stream(bool urgent = false) {
  int priority = 0;
  if (urgent) check(cudaDeviceGetStreamPriorityRange(nullptr, &priority), "query the GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority), "create a stream");
  return OwnedStream(stream);
}

/// While it lives, this thread's waits for other streams do not spoil a graph's capture.
class BesideCapture {
 public:
  BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace weft::gpu
