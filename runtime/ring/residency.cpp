#include "residency.h"

#include <fmt/core.h>

#include <algorithm>

#include "weft/ring/barrier.h"

namespace weft::ring {

// Blocks of different sizes may leave gaps that fit none, so each counts as the largest.
std::string detail::why_not_resident(std::span<const Resident> kernels, unsigned spare, int pe) {
  constexpr std::size_t kMostKernels = 24;  // Some GPUs run only 32, and restarts need their own.
  if (kernels.empty()) return {};
  if (kernels.size() > kMostKernels) {
    return fmt::format(
        "the {} kernels of PE {} cannot all be resident: {} is the most; let one "
        "kernel have more blocks",
        kernels.size(), pe, kMostKernels);
  }
  const Resident& largest = *std::ranges::min_element(kernels, {}, &Resident::most_blocks);
  std::uint64_t blocks = 0;
  for (const Resident& each : kernels) blocks += each.blocks;
  if (blocks + spare <= largest.most_blocks) return {};
  return fmt::format(
      "the kernels of PE {} cannot all be resident: they have {} blocks{}, but only {} fit that "
      "are as large as those of {}; use fewer blocks, or fewer threads, registers or shared memory",
      pe, blocks, spare == 0 ? "" : fmt::format(" and need room for {} more", spare),
      largest.most_blocks, largest.name);
}

void detail::retire(Pe& pe, std::vector<Stream>& streams) {
  for (; !streams.empty(); streams.pop_back()) {
    pe.synchronize(streams.back());
    pe.destroy(streams.back());
  }
  pe.quiet();
  pe.synchronize();
}

void Together::start() {
  if (!streams_.empty()) throw InputError("the kernels have been started; wait() for them first");
  std::vector<detail::Resident> kernels;
  kernels.reserve(members_.size());
  for (const Member& each : members_) {
    kernels.push_back(
        {fmt::format("kernel {}", kernels.size()), each.how.grid.count(), each.most_blocks});
    if (each.how.grid.count() == 0) throw InputError(kernels.back().name + " has no block");
  }
  if (const std::string why = detail::why_not_resident(kernels, 0, pe_.rank()); !why.empty()) {
    throw InputError(why);
  }
  pe_.synchronize();
  while (streams_.size() < members_.size()) streams_.push_back(pe_.create_stream());
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const Launch& how = members_[i].how;
    members_[i].launch(pe_, {.grid = how.grid,
                             .block = how.block,
                             .dynamic_shared_bytes = how.dynamic_shared_bytes,
                             .stream = streams_[i],
                             .persistent = true});
  }
}

void Together::wait() {
  if (streams_.size() != members_.size())
    throw InputError("wait() needs a start() after the last add()");
  detail::retire(pe_, streams_);
}

}  // namespace weft::ring
