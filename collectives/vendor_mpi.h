#pragma once
// The entry point of weft-vendor-mpi.so.
#include "vendor.h"

namespace weft::collectives {

/// Collective over `members`. Returns a new object.
using OpenMpi = Vendor* (*)(Pe& pe, std::span<const int> members);
inline constexpr const char* kOpenMpiSymbol = "weft_open_mpi";

}  // namespace weft::collectives
