#include "launching.h"

#include <algorithm>
#include <string>
#include <vector>

#include "weft/operations/launch.h"

namespace weft::gpu {
namespace {

/// Code for an older architecture lacks the wait, on whichever GPU it runs.
bool can_start_early(CUfunction function) {
  constexpr int kHopper = 90;
  int architecture = 0;
  driver().cuFuncGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, function);
  return architecture >= kHopper;
}

/// A multiprocessor changes its split of L1 and shared memory only when it is empty, so kernels
/// that stay all ask for the same one.
void share_multiprocessors(CUfunction function) {
  check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                    CU_SHAREDMEM_CARVEOUT_MAX_SHARED),
        "set a kernel's share of shared memory");
}

}  // namespace

CUfunction load_operations() {
  constexpr std::string_view kAction = "load Weft's own kernels for this GPU";
  cudaFunction_t one = nullptr;
  CUmodule module = nullptr;
  unsigned count = 0;
  check<UnavailableError>(cudaGetFuncBySymbol(&one, reinterpret_cast<const void*>(quiet_kernel())),
                          kAction);
  check<UnavailableError>(driver().cuFuncGetModule(&module, one), kAction);
  check<UnavailableError>(driver().cuModuleGetFunctionCount(&count, module), kAction);
  std::vector<CUfunction> all(count);
  check<UnavailableError>(driver().cuModuleEnumerateFunctions(all.data(), count, module), kAction);
  for (CUfunction each : all) check<UnavailableError>(driver().cuFuncLoad(each), kAction);
  return one;
}

void launch_kernel(const CudaKernel& kernel, cudaStream_t stream, bool collective, int pe) {
  auto* const function = static_cast<CUfunction>(kernel.function);
  const auto& [grid, block, shared_bytes] = kernel.shape;
  const auto shared = static_cast<unsigned>(std::min<std::size_t>(shared_bytes, UINT32_MAX));
  if (kernel.persistent) share_multiprocessors(function);
  CUlaunchAttribute attribute{.id = collective
                                        ? CU_LAUNCH_ATTRIBUTE_COOPERATIVE
                                        : CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                              .pad = {},
                              .value = {}};
  (collective ? attribute.value.cooperative
              : attribute.value.programmaticStreamSerializationAllowed) = 1;
  const bool has_attribute = collective || (kernel.starts_early && can_start_early(function));
  const CUlaunchConfig launch{grid.x,  grid.y, grid.z, block.x,    block.y,
                              block.z, shared, stream, &attribute, has_attribute ? 1U : 0U};
  const CUresult status = driver().cuLaunchKernelEx(&launch, function, kernel.arguments, nullptr);
  if (status == CUDA_SUCCESS) return;
  const std::string action =
      fmt::format("launch {} blocks of {} threads with {} bytes of shared memory on PE {}",
                  grid.count(), block.count(), shared_bytes, pe);
  if (status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
      status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
    check<InputError>(status, action);
  }
  check(status, action);
}

}  // namespace weft::gpu
