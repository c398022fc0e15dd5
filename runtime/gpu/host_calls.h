#pragma once
#include <cuda_runtime_api.h>

#include <functional>
#include <memory>

namespace weft::gpu {

/// The functions given to Pe::call(), which run on a thread of CUDA's and may outlive this object.
class HostCalls {
 public:
  HostCalls();

  /// A graph can capture it. It needs a Device::Scope.
  void queue(std::function<void()> function, cudaStream_t stream);

  /// Throws the first exception that any of them threw.
  void check() const;

 private:
  struct Failure;
  struct Call;

  std::shared_ptr<Failure> failure_;
};

}  // namespace weft::gpu
