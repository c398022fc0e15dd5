#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "weft/runtime/pe.h"

namespace weft::ring::detail {

struct Resident {
  std::string name;
  std::uint64_t blocks;
  unsigned most_blocks;  ///< Of this kernel, on the PE's share of an empty GPU.
};

/// Empty if the kernels are sure to be resident at once, with room for `spare` further blocks.
std::string why_not_resident(std::span<const Resident> kernels, unsigned spare, int pe);

/// Completes and destroys streams whose persistent kernels end by themselves.
void retire(Pe& pe, std::vector<Stream>& streams);

}  // namespace weft::ring::detail
