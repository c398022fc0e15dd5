#include "stack_slab.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "sanitizer_fiber.h"
#include "weft/system/error.h"

namespace weft::fiber {
namespace {

constexpr std::size_t kStacksPerMapping = 256;
// An odd number of pages apart, and at different offsets in the page, so that the tops of the
// stacks spread over the sets of the host's TLBs and caches.
constexpr std::size_t kStride = StackSlab::kUsableBytes + 4096;
constexpr std::size_t kColors = 16;
constexpr std::size_t kColorBytes = 128;

/// Where stack `index` of a mapping starts. Room for one more is left below the first, so that its
/// overflow too meets a canary before the guard page.
std::size_t boundary(std::size_t index) {
  return (index + 1) * kStride - (index % kColors + 1) * kColorBytes;
}

std::size_t guard_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

StackMapping::StackMapping(std::size_t bytes) {
  void* start = mmap(nullptr, guard_bytes() + bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED) {
    throw UnavailableError(fmt::format("cannot map {} bytes for fiber stacks: {}", bytes,
                                       std::generic_category().message(errno)));
  }
  mprotect(start, guard_bytes(), PROT_NONE);
  bytes_ = {static_cast<std::byte*>(start) + guard_bytes(), bytes};
  madvise(bytes_.data(), bytes, MADV_NOHUGEPAGE);  // A huge page would make it all resident.
}

StackMapping::~StackMapping() {
  forget_stacks(bytes_);
  munmap(bytes_.data() - guard_bytes(), guard_bytes() + bytes_.size());
}

std::span<std::byte> StackSlab::take() {
  const std::size_t index = taken_ % kStacksPerMapping;
  if (index == 0) mappings_.emplace_back(boundary(kStacksPerMapping));
  ++taken_;
  const std::span<std::byte> stack =
      mappings_.back().bytes().subspan(boundary(index), boundary(index + 1) - boundary(index));
  std::memcpy(stack.data(), &kCanary, sizeof kCanary);
  return stack;
}

}  // namespace weft::fiber
