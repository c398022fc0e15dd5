#pragma once
// The one place that chooses between the two bottoms of the kernel API.
#ifdef __CUDACC__
#include "weft/device/layer/cuda_copies.h"
#include "weft/device/layer/cuda_queues.h"
#else
#include "weft/device/layer/fiber_copies.h"
#include "weft/device/layer/fiber_queues.h"
#endif
