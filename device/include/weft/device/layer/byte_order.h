#pragma once
#include <cstdint>

#include "weft/device/layer/qualifiers.h"

namespace weft::device::layer {

WEFT_HOST_DEVICE std::uint32_t swap_bytes(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

}  // namespace weft::device::layer
