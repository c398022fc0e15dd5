#pragma once
#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "weft/gpu_model/address_space.h"
#include "weft/input/trace.h"
#include "weft/testbench/replay.h"

namespace weft::testbench {

/// Gives each thread block of a trace a GPU, and each page a place in a GPU's heap. It decides in
/// the order of the file, before the run, so that no timing can change it.
class Placement {
 public:
  /// Memory is handed out in regions that one leaf table maps.
  static constexpr std::uint64_t kRegionBytes = 2U << 20U;

  struct Totals {
    std::uint64_t accesses = 0;  ///< Rows, or instructions.
    std::uint64_t bytes = 0;
    std::uint64_t remote_bytes = 0;
    std::uint64_t trunk_bytes = 0;
  };

  /// The heaps of `system` must be whole regions.
  Placement(const input::Trace& trace, const System& system, PagePolicy pages, BlockPolicy blocks);

  /// Which of a kernel's `count` blocks is the `turn`th of `gpu`; `count` or more if it has no
  /// such.
  [[nodiscard]] std::uint64_t block_for(unsigned gpu, std::uint64_t turn,
                                        std::uint64_t count) const;

  /// Where the first byte of `access` lies, as a virtual address. The rest of its page follows.
  std::uint64_t locate(const input::TraceAccess& access);

  [[nodiscard]] const Totals& totals() const { return totals_; }

  /// Whether the heaps were too small, so that some regions of the trace share a place.
  [[nodiscard]] bool folded() const;

 private:
  /// Numbers regions as they come. Once its numbers are used up, further regions share them.
  class Regions {
   public:
    explicit Regions(std::uint64_t room) : room_(room) {}

    /// `address` with its region's number in place of the region.
    std::uint64_t pack(std::uint64_t address);
    [[nodiscard]] bool overflowed() const { return overflowed_; }

   private:
    std::uint64_t room_;
    std::unordered_map<std::uint64_t, std::uint64_t> numbers_;
    bool overflowed_ = false;
  };

  void scan_kernel(const input::Trace& trace, const input::Trace::Kernel& kernel,
                   input::Spool<input::TraceAccess>::Cursor& accesses);
  void touch(input::TraceAccess access, unsigned gpu);
  /// The first block of `gpu`, when they are dealt contiguously.
  [[nodiscard]] std::uint64_t first_block(unsigned gpu, std::uint64_t count) const {
    return (gpu * count + gpus_ - 1) / gpus_;
  }

  const System& system_;
  unsigned gpus_;
  PagePolicy pages_;
  BlockPolicy blocks_;
  std::vector<Regions> heaps_;
  Regions touched_;
  std::vector<std::uint8_t> first_touchers_;  ///< Of the pages of `touched_`.
  Totals totals_;
};

/// Takes from the front of `access` the part that lies in one page.
inline input::TraceAccess take_page(input::TraceAccess& access) {
  input::TraceAccess part = access;
  part.bytes = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(access.bytes, sim::kPageBytes - access.address % sim::kPageBytes));
  access.address += part.bytes;
  access.bytes -= part.bytes;
  return part;
}

}  // namespace weft::testbench
