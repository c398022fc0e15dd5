#pragma once
// As layer.h, for what only ring kernels need.
#ifdef __CUDACC__
#include "weft/device/layer/cuda_ring.h"
#else
#include "weft/device/layer/fiber_ring.h"
#endif
