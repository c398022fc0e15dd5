#pragma once
// Loads and launches kernels through the driver. Each call needs a Device::Scope.
#include "cuda_resources.h"
#include "weft/runtime/platform.h"

namespace weft::gpu {

/// CUDA may put off loading a kernel until its first launch, and then wait for kernels that run.
/// Returns the kernel behind quiet().
CUfunction load_operations();

/// Throws InputError for a shape that the GPU refuses. `pe` is for the message.
void launch_kernel(const CudaKernel& kernel, cudaStream_t stream, bool collective, int pe);

}  // namespace weft::gpu
