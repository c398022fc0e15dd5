#pragma once
#include <functional>
#include <string>
#include <string_view>

#include "weft/runtime/pe.h"

namespace weft::ring::detail {

/// Collective. `check` looks at this PE's arguments, and spells those that all PEs must share. If
/// it throws InputError on any PE, or two spell them differently, all throw the same InputError:
/// the first PE's, or "PE 0 and PE 1 <disagreement>", with both spellings and then `advice`.
void agree(Pe& pe, const std::function<std::string()>& check, std::string_view disagreement,
           std::string_view advice);

}  // namespace weft::ring::detail
