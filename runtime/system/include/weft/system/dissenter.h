#pragma once
#include <algorithm>
#include <cstddef>
#include <vector>

namespace weft {

/// Of values by PE: the first PE whose value is not PE 0's, or 0 if all agree.
template <class T>
std::size_t dissenter(const std::vector<T>& values) {
  const auto found = std::ranges::find_if(values, [&](const T& each) { return each != values[0]; });
  return found == values.end() ? 0 : static_cast<std::size_t>(found - values.begin());
}

}  // namespace weft
