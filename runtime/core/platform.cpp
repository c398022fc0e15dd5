#include "weft/runtime/platform.h"

#include <fmt/core.h>

#include "weft/device/heap_layout.h"
#include "weft/system/error.h"

namespace weft {
namespace {

[[noreturn]] void refuse_cuda() {
  throw InputError("this back end needs the build of the program that the host compiler made");
}

}  // namespace

Platform::~Platform() = default;

std::uint64_t Platform::reserved_bytes(std::uint64_t limit_bytes, int pes) {
  const std::uint64_t reserved = device::reserved_heap_bytes(pes);
  if (reserved <= limit_bytes) return reserved;
  throw InputError(fmt::format("a heap of {} bytes is too small: the runtime alone needs {}",
                               limit_bytes, reserved));
}

std::shared_ptr<const std::vector<Platform::Bytes>> Platform::exchange_shared(std::string_view call,
                                                                              Bytes message) {
  return std::make_shared<const std::vector<Bytes>>(exchange(call, std::move(message)));
}

std::uint64_t Platform::register_buffer(void* /*buffer*/, std::uint64_t /*bytes*/) {
  throw UnavailableError("only the gpu back end's growing heap can take a user's buffer");
}

std::shared_ptr<std::byte> Platform::map_host_memory(std::size_t bytes) {
  struct alignas(128) Line {};
  const auto lines = std::make_shared<std::vector<Line>>(bytes / sizeof(Line) + 1);
  return {lines, reinterpret_cast<std::byte*>(lines->data())};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): overriders keep the kernel.
void Platform::start_kernel(device::Kernel /*kernel*/, Stream /*stream*/) {
  throw InputError("this back end needs the build of the program that nvcc made");
}

void Platform::start_cuda_kernel(const CudaKernel& /*kernel*/, Stream /*stream*/,
                                 bool /*collective*/) {
  refuse_cuda();
}

void Platform::add_cubin(void* /*module*/) { refuse_cuda(); }

}  // namespace weft
