#include "placement.h"

#include "contents.h"

namespace weft::testbench {
namespace {

using input::TraceAccess;
using sim::AddressSpace;
using sim::kPageBytes;

constexpr std::uint8_t kUntouched = 0xff;

std::uint64_t fold(std::uint64_t address, std::uint64_t regions) {
  return scramble(address / Placement::kRegionBytes) % regions * Placement::kRegionBytes +
         address % Placement::kRegionBytes;
}

}  // namespace

std::uint64_t Placement::Regions::pack(std::uint64_t address) {
  auto known = numbers_.find(address / kRegionBytes);
  if (known == numbers_.end()) {
    if (numbers_.size() == room_) {
      overflowed_ = true;
      return fold(address, room_);
    }
    known = numbers_.emplace(address / kRegionBytes, numbers_.size()).first;
  }
  return known->second * kRegionBytes + address % kRegionBytes;
}

Placement::Placement(const input::Trace& trace, const System& system, PagePolicy pages,
                     BlockPolicy blocks)
    : system_(system),
      gpus_(system.gpus()),
      pages_(pages),
      blocks_(blocks),
      heaps_(gpus_, Regions(system.limits.heap_bytes / kRegionBytes)),
      touched_(system.limits.heap_bytes / kRegionBytes * gpus_) {
  auto accesses = trace.accesses.read(trace.accesses.since(0));
  auto kernels = trace.kernels.read(trace.kernels.since(0));
  while (const input::Trace::Kernel* const kernel = kernels.take()) {
    scan_kernel(trace, *kernel, accesses);
  }
  while (const TraceAccess* const row = accesses.take()) touch(*row, row->gpu);
}

void Placement::scan_kernel(const input::Trace& trace, const input::Trace::Kernel& kernel,
                            input::Spool<TraceAccess>::Cursor& accesses) {
  auto blocks = trace.blocks.read(kernel.blocks);
  for (std::uint64_t block = 0; block < kernel.blocks.count; ++block) {
    const auto gpu = static_cast<unsigned>(
        blocks_ == BlockPolicy::kRoundRobin ? block % gpus_ : block * gpus_ / kernel.blocks.count);
    auto warps = trace.warps.read(*blocks.take());
    while (const input::Extent* const warp = warps.take()) {
      for (std::uint64_t i = 0; i < warp->count; ++i) touch(*accesses.take(), gpu);
    }
  }
}

std::uint64_t Placement::block_for(unsigned gpu, std::uint64_t turn, std::uint64_t count) const {
  if (blocks_ == BlockPolicy::kRoundRobin) return turn * gpus_ + gpu;
  const std::uint64_t block = first_block(gpu, count) + turn;
  return block < first_block(gpu + 1, count) ? block : count;
}

void Placement::touch(TraceAccess access, unsigned gpu) {
  access.gpu = static_cast<std::uint8_t>(gpu);
  if (access.bytes != 0 && !access.joins) ++totals_.accesses;
  while (access.bytes != 0) {
    const TraceAccess part = take_page(access);
    const unsigned owner = AddressSpace::gpu_of_virtual(locate(part));
    totals_.bytes += part.bytes;
    if (owner != gpu) totals_.remote_bytes += part.bytes;
    if (system_.cluster_of(owner) != system_.cluster_of(gpu)) totals_.trunk_bytes += part.bytes;
  }
}

std::uint64_t Placement::locate(const TraceAccess& access) {
  std::uint64_t address = access.address;
  unsigned owner = access.owner;
  if (access.unit == TraceAccess::kPort) {
    // It meets no TLB and no L1, so it needs no place of its own.
    return AddressSpace::virtual_address(owner,
                                         fold(address, system_.limits.heap_bytes / kRegionBytes));
  }
  if (pages_ == PagePolicy::kInterleave) {
    // A GPU's pages close up, or else they would use only a part of its L2's sets.
    owner = address / kPageBytes % gpus_;
    address = address / kPageBytes / gpus_ * kPageBytes + address % kPageBytes;
  } else if (pages_ == PagePolicy::kFirstTouch) {
    const std::uint64_t page = touched_.pack(address) / kPageBytes;
    if (page >= first_touchers_.size()) first_touchers_.resize(page + 1, kUntouched);
    if (first_touchers_[page] == kUntouched) first_touchers_[page] = access.gpu;
    owner = first_touchers_[page];
  }
  return AddressSpace::virtual_address(owner, heaps_[owner].pack(address));
}

bool Placement::folded() const {
  return touched_.overflowed() || std::ranges::any_of(heaps_, &Regions::overflowed);
}

}  // namespace weft::testbench
