#pragma once
// The calls of CUDA's driver that its runtime lacks.
#include <cuda.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_DRIVER_CALLS(CALL)                     \
  CALL(cuCtxGetCurrent)                             \
  CALL(cuCtxPopCurrent)                             \
  CALL(cuCtxPushCurrent)                            \
  CALL(cuDeviceGetAttribute)                        \
  CALL(cuFuncGetAttribute)                          \
  CALL(cuFuncGetModule)                             \
  CALL(cuFuncLoad)                                  \
  CALL(cuFuncSetAttribute)                          \
  CALL(cuGetErrorString)                            \
  CALL(cuLaunchKernelEx)                            \
  CALL(cuLaunchKernel)                              \
  CALL(cuMemAddressFree)                            \
  CALL(cuMemAddressReserve)                         \
  CALL(cuMemCreate)                                 \
  CALL(cuMemExportToShareableHandle)                \
  CALL(cuMemFreeHost)                               \
  CALL(cuMemGetAddressRange)                        \
  CALL(cuMemGetAllocationGranularity)               \
  CALL(cuMemGetAllocationPropertiesFromHandle)      \
  CALL(cuMemGetHandleForAddressRange)               \
  CALL(cuMemHostAlloc)                              \
  CALL(cuMemImportFromShareableHandle)              \
  CALL(cuMemMap)                                    \
  CALL(cuMemRelease)                                \
  CALL(cuMemRetainAllocationHandle)                 \
  CALL(cuMemSetAccess)                              \
  CALL(cuMemUnmap)                                  \
  CALL(cuMemcpyDtoHAsync)                           \
  CALL(cuMemcpyHtoDAsync)                           \
  CALL(cuModuleEnumerateFunctions)                  \
  CALL(cuModuleGetFunctionCount)                    \
  CALL(cuModuleGetGlobal)                           \
  CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  CALL(cuStreamCreate)                              \
  CALL(cuStreamDestroy)                             \
  CALL(cuStreamSynchronize)

namespace weft::gpu {

struct Driver {
#define WEFT_DECLARE_CALL(name) decltype(&::name) name;
  WEFT_DRIVER_CALLS(WEFT_DECLARE_CALL)
#undef WEFT_DECLARE_CALL
  /// The revision of cuCtxCreate that every toolkit and driver has.
  CUresult (*create_context)(CUcontext* context, unsigned flags, CUdevice device);
};
// NOLINTEND(bugprone-macro-parentheses)

/// Loads it at the first call. Throws UnavailableError if it is missing or too old.
const Driver& driver();

}  // namespace weft::gpu
