#pragma once
// Four floats, which a thread loads or stores with one instruction.
#include <cstddef>

#include "weft/device/handles.h"

namespace weft::workloads {

struct alignas(16) Quad {
  float at[4];
};

WEFT_HOST_DEVICE Quad operator+(const Quad& a, const Quad& b) {
  return {{a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2], a.at[3] + b.at[3]}};
}

WEFT_HOST_DEVICE Quad operator*(float a, const Quad& b) {
  return {{a * b.at[0], a * b.at[1], a * b.at[2], a * b.at[3]}};
}

/// `index` counts floats, and is a multiple of four.
template <template <class> class Handle>
WEFT_DEVICE Quad load_quad(Handle<float> array, std::size_t index = 0) {
  return Handle<Quad>(array.address(index)).load();
}

WEFT_DEVICE void store_quad(Symmetric<float> array, std::size_t index, const Quad& value) {
  Symmetric<Quad>(array.address(index)).store(0, value);
}

}  // namespace weft::workloads
