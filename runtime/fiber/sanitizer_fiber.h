#pragma once
// Tells ThreadSanitizer or AddressSanitizer of a switch of stacks. Without them it is empty.
#include <cstddef>
#include <span>

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#elif defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

#include <vector>
#endif

namespace weft::fiber {

#if defined(__SANITIZE_THREAD__)

class SanitizerFiber {
 public:
  SanitizerFiber() = default;
  explicit SanitizerFiber(std::span<std::byte> /*stack*/)
      : fiber_(__tsan_create_fiber(0)), is_own_(true) {}
  ~SanitizerFiber() {
    if (is_own_) __tsan_destroy_fiber(fiber_);
  }

  // Inlined, or the sanitizer would see the call return on another stack.
  [[gnu::always_inline]] void leave_for(SanitizerFiber& target) {
    fiber_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(target.fiber_, 0);
  }
  void arrive_from(SanitizerFiber& /*source*/) {}

 private:
  void* fiber_ = nullptr;
  bool is_own_ = false;
};

#elif defined(__SANITIZE_ADDRESS__)

class SanitizerFiber {
 public:
  SanitizerFiber() = default;
  explicit SanitizerFiber(std::span<std::byte> stack)
      : bottom_(stack.data()), bytes_(stack.size()) {}

  void leave_for(SanitizerFiber& target) {
    __sanitizer_start_switch_fiber(&fake_stack_, target.bottom_, target.bytes_);
  }
  void arrive_from(SanitizerFiber& source) {
    __sanitizer_finish_switch_fiber(fake_stack_, &source.bottom_, &source.bytes_);
  }

 private:
  const void* bottom_ = nullptr;
  std::size_t bytes_ = 0;
  void* fake_stack_ = nullptr;
};

#else

class SanitizerFiber {
 public:
  SanitizerFiber() = default;
  explicit SanitizerFiber(std::span<std::byte> /*stack*/) {}

  void leave_for(SanitizerFiber& /*target*/) {}
  void arrive_from(SanitizerFiber& /*source*/) {}
};

#endif

/// Before stacks are unmapped. Fibers are not unwound, so AddressSanitizer's guards around their
/// variables would outlive them.
inline void forget_stacks([[maybe_unused]] std::span<std::byte> stacks) {
#ifdef __SANITIZE_ADDRESS__
  __asan_unpoison_memory_region(stacks.data(), stacks.size());
#endif
}

/// For a stack that cannot be unwound: what its frames own is lost on purpose, and is no leak.
inline void abandon_stack([[maybe_unused]] std::span<std::byte> stack) {
#ifdef __SANITIZE_ADDRESS__
  forget_stacks(stack);
  __lsan_ignore_object(new std::vector<std::byte>(stack.begin(), stack.end()));
#endif
}

}  // namespace weft::fiber
