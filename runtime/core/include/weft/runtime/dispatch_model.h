#pragma once
#include <cstdint>
#include <string>

#include "weft/system/system.h"

namespace weft {

inline constexpr std::uintmax_t kMostDispatchModelBytes = 64U << 20U;

/// For back ends: the file that `dispatch.model` stands for, as Topology::dispatch_model holds it.
[[gnu::visibility("default")]] std::string find_dispatch_model(const System& system,
                                                               bool is_simulated);

}  // namespace weft
