#pragma once
#include <algorithm>

#include "weft/system/system.h"

namespace weft::sim {

/// A block of more than gpu.threads_per_unit takes the room of several units, and one always fits.
inline unsigned blocks_that_fit(const System::Gpu& gpu, unsigned block_threads) {
  constexpr unsigned kLanes = 32;
  const unsigned threads = std::max((block_threads + kLanes - 1) / kLanes, 1U) * kLanes;
  if (threads <= gpu.threads_per_unit) {
    return gpu.compute_units * (gpu.threads_per_unit / threads);
  }
  return std::max(gpu.compute_units * gpu.threads_per_unit / threads, 1U);
}

}  // namespace weft::sim
