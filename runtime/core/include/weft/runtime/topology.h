#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// What a library needs to fit its work to the job's machine. It is the same on every PE.
struct Topology {
  /// The launch shape at which bulk copies run fastest.
  struct Bulk {
    unsigned blocks = 1;  ///< Two kernels of this shape are resident together.
    unsigned threads = 1;
    std::uint64_t block_bytes = 4096;  ///< The least work that pays for a further block.
  };

  /// By PE: a number that the members of its clique share. Empty if all are one clique.
  std::vector<int> clique_of;
  int pes_per_nic = 1;  ///< Neighbours that share one.
  Bulk bulk;
  std::uint64_t heap_limit_bytes = 0;
  /// How long one wait may last: limits.wait, or half of limits.simulated_time.
  double wait_limit_us = 0;
  bool runs_cuda = false;  ///< Kernels are nvcc's, and not the host compiler's.
  bool is_simulated = false;
  bool has_payloads =
      true;  ///< If not, bulk copies and reductions take their time but move nothing.
  std::string dispatch_model{};  ///< A file that `weft tune` wrote, or empty.
};

}  // namespace weft
