#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weft/input/spool.h"

namespace weft::input {

/// A row of a CSV, or some adjacent lanes of an instruction.
struct TraceAccess {
  enum class Op : std::uint8_t { kRead, kWrite, kAtomic, kSignal, kFreshRead, kRefresh, kWalk };

  /// The unit of a request that enters the GPU's link as it is, past the TLBs and the L1.
  static constexpr std::uint16_t kPort = 0xffff;

  std::uint64_t address = 0;
  std::uint64_t cycle = 0;
  std::uint32_t bytes = 0;
  std::uint16_t unit = 0;
  std::uint8_t gpu = 0;
  std::uint8_t owner = 0;
  Op op = Op::kRead;
  bool joins = false;  ///< It is coalesced with the access before it.
};

/// A user's memory accesses, checked and kept on disk. It depends on no machine. An Accel-Sim trace
/// has kernels, made of blocks, made of warps, made of accesses; a CSV has only accesses.
struct Trace {
  struct Kernel {
    Extent blocks;
    unsigned block_threads = 0;
  };

  [[nodiscard]] bool is_csv() const { return kernels.size() == 0; }

  /// Throws InputError, with the line, if a CSV names a GPU that a machine of `gpus` lacks.
  void check_fits(unsigned gpus) const;

  Spool<Kernel> kernels;
  Spool<Extent> blocks;  ///< The warps of each.
  Spool<Extent> warps;   ///< The accesses of each.
  Spool<TraceAccess> accesses;

  // A CSV's optional columns.
  bool has_cycles = false;
  bool has_units = false;
  bool has_owners = false;
  std::uint64_t first_cycle = 0;
  std::uint64_t last_cycle = 0;

  unsigned highest_gpu = 0;
  std::string highest_gpu_at;      ///< FILE:LINE
  std::vector<std::string> files;  ///< All that were read.
  std::vector<std::string> warnings;
};

/// Reads a CSV, or an Accel-Sim folder, kernel list or kernel (docs/traces.md), plain or xz.
/// Throws InputError with the file, the line and the cause.
std::unique_ptr<const Trace> read_trace(const std::string& path);

}  // namespace weft::input
