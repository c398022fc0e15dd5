#pragma once
// Launches that the workloads share.
#include <algorithm>
#include <array>
#include <cstdint>

#include "support.h"
#include "weft/device/kernel.h"
#include "weft/runtime/pe.h"

namespace weft::workloads {

inline constexpr unsigned kBlockThreads = 256;
inline constexpr std::uint64_t kMaxBlocks = 1U << 16U;

/// Enough blocks for `items`, and at least one. Every kernel here strides over its grid, so any
/// other number would give the same answer.
inline unsigned blocks_for(std::uint64_t items, std::uint64_t items_per_block) {
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>((items + items_per_block - 1) / items_per_block, 1, kMaxBlocks));
}

inline constexpr std::array<testbench::Flag, 2> kShapeFlags = {{
    {.name = "--blocks", .help = "The most blocks of a kernel", .least = 1, .most = kMaxBlocks},
    {.name = "--threads", .help = "The threads of a block", .least = 1, .most = 512},
}};

inline unsigned block_threads(const testbench::Options& options) {
  return static_cast<unsigned>(flag_or(options, "--threads", kBlockThreads));
}

/// A launch with a block for each of `items`, as far as kShapeFlags allow.
inline Launch with_blocks(const testbench::Options& options, std::uint64_t items) {
  return {blocks_for(std::min(items, flag_or(options, "--blocks", items)), 1),
          block_threads(options)};
}

/// Likewise, with a thread for each.
inline Launch with_threads(const testbench::Options& options, std::uint64_t items) {
  return with_blocks(options, blocks_for(items, block_threads(options)));
}

WEFT_DEVICE std::uint64_t grid_rank() {
  return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
WEFT_DEVICE std::uint64_t grid_threads() { return std::uint64_t{gridDim.x} * blockDim.x; }

static __global__ void barrier_kernel() { barrier<kBlock>(); }

/// Queues a barrier: this PE's later kernels see what every PE's earlier ones wrote.
inline void launch_barrier(Pe& pe) { pe.launch(barrier_kernel, {1, kWarpSize}); }

/// The barrier that ends every workload, unless the user told this PE to skip it.
inline void launch_last_barrier(Pe& pe, const testbench::Options& options) {
  if (pe.rank() != options.skip_barrier) launch_barrier(pe);
}

}  // namespace weft::workloads
