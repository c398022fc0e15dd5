#pragma once
// The launch of kernels that wait for other PEs, and device code that is loaded at run time.
#include <cstddef>

#include "weft/nvshmem/host.h"

struct CUmod_st;  // What a CUmodule points to.

namespace weft::nvshmem {

inline unsigned largest_grid(const void* kernel, dim3 block, std::size_t shared_bytes) {
  return this_pe().largest_collective_grid(function_of(this_pe(), kernel),
                                           {1, {block.x, block.y, block.z}, shared_bytes});
}

}  // namespace weft::nvshmem

inline int nvshmemx_collective_launch_query_gridsize(const void* func, dim3 block, void** /*args*/,
                                                     std::size_t shared_bytes, int* gridsize) {
  return weft::nvshmem::status_of([&] {
    *gridsize = static_cast<int>(weft::nvshmem::largest_grid(func, block, shared_bytes));
  });
}

/// An empty grid stands for the largest that is allowed.
inline int nvshmemx_collective_launch(const void* func, dim3 grid, dim3 block, void** args,
                                      std::size_t shared_bytes, cudaStream_t stream) {
  namespace face = weft::nvshmem;
  const auto launch = [&] {
    weft::Launch how{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
    if (how.grid.count() == 0) how.grid = face::largest_grid(func, block, shared_bytes);
    how.collective = true;
    how.stream = face::native_stream(stream);
    face::launch_kernel(face::this_pe(), func, how, args);
  };
  return face::status_of(launch, NVSHMEMX_ERROR_COLLECTIVE_LAUNCH_FAILED);
}

/// The module must have been built with -DWEFT_CUBIN.
inline int nvshmemx_cumodule_init(CUmod_st* module) {
  return weft::nvshmem::status_of([&] { weft::nvshmem::this_pe().add_cubin(module); });
}

inline int nvshmemx_cumodule_finalize(CUmod_st* module) {
  return weft::nvshmem::status_of([&] { weft::nvshmem::this_pe().remove_cubin(module); });
}
