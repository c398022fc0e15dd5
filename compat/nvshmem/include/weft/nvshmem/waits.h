#pragma once
// Waits and tests on one word, or on all, any or some of an array.
#include <cstddef>
#include <cstdint>

#include "weft/nvshmem/forms.h"

namespace weft::nvshmem {

/// The words of an array whose `status` is zero, and what each is compared with.
template <class T>
struct WaitSet {
  [[nodiscard]] WEFT_HOST_DEVICE bool has(std::size_t i) const {
    return status == nullptr || status[i] == 0;
  }
  [[nodiscard]] WEFT_HOST_DEVICE T value_at(std::size_t i) const {
    return values == nullptr ? value : values[i];
  }

  const volatile T* words;
  std::size_t count;
  const int* status;
  int cmp;
  T value;
  const T* values;  ///< If set, one for each word stands in for `value`.
};

#ifdef WEFT_NVSHMEM_KERNELS
template <class T, Scope = kThread>
struct KernelWaits {
  static WEFT_DEVICE void wait(const volatile T* word, int cmp, T value) {
    wait_until(in_kernel<T>(word), comparison(cmp), value);
  }
  static WEFT_DEVICE int test(const volatile T* word, int cmp, T value) {
    return weft::test(in_kernel<T>(word), comparison(cmp), value) ? 1 : 0;
  }

  static WEFT_DEVICE void wait_all(const WaitSet<T>& set) {
    for (std::size_t i = 0; i < set.count; ++i) {
      if (set.has(i)) wait(set.words + i, set.cmp, set.value_at(i));
    }
  }
  static WEFT_DEVICE std::size_t wait_any(const WaitSet<T>& set) {
    std::size_t index = SIZE_MAX;
    poll_until([&] {
      index = test_any(set);
      return index != SIZE_MAX || is_empty(set);
    });
    return index;
  }
  static WEFT_DEVICE std::size_t wait_some(const WaitSet<T>& set, std::size_t* indices) {
    std::size_t found = 0;
    poll_until([&] {
      found = test_some(set, indices);
      return found != 0 || is_empty(set);
    });
    return found;
  }

  static WEFT_DEVICE int test_all(const WaitSet<T>& set) {
    for (std::size_t i = 0; i < set.count; ++i) {
      if (set.has(i) && !is_ready(set, i)) return 0;
    }
    return 1;
  }
  static WEFT_DEVICE std::size_t test_any(const WaitSet<T>& set) {
    for (std::size_t i = 0; i < set.count; ++i) {
      if (set.has(i) && is_ready(set, i)) return i;
    }
    return SIZE_MAX;
  }
  static WEFT_DEVICE std::size_t test_some(const WaitSet<T>& set, std::size_t* indices) {
    std::size_t found = 0;
    for (std::size_t i = 0; i < set.count; ++i) {
      if (set.has(i) && is_ready(set, i)) indices[found++] = i;
    }
    return found;
  }

 private:
  static WEFT_DEVICE bool is_ready(const WaitSet<T>& set, std::size_t i) {
    return test(set.words + i, set.cmp, set.value_at(i)) != 0;
  }
  static WEFT_DEVICE bool is_empty(const WaitSet<T>& set) {
    for (std::size_t i = 0; i < set.count; ++i) {
      if (set.has(i)) return false;
    }
    return true;
  }
};

template <class T>
__global__ void wait_for_all(WaitSet<T> set) {
  KernelWaits<T>::wait_all(set);
}
#endif

template <class T>
struct HostWaits {
  void wait(const volatile T* word, int cmp, T value) const {
    queue.run([&](Pe& self, Stream stream) {
      self.wait_until(on_host<T>(word), comparison(cmp), value, stream);
    });
  }
#ifdef WEFT_NVSHMEM_KERNELS
  /// A kernel, since the set's arrays are in device memory.
  void wait_all(WaitSet<T> set) const {
    queue.run([&](Pe& self, Stream stream) {
      void (*const kernel)(WaitSet<T>) = wait_for_all<T>;
      void* arguments[] = {&set};
      launch_kernel(self, reinterpret_cast<const void*>(kernel), {1, 1, 0, stream}, arguments);
    });
  }
#endif

  Queue queue;
};

}  // namespace weft::nvshmem

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

#define WEFT_NVSHMEM_WAIT_SET(value, values)                                                       \
  (::weft::nvshmem::WaitSet<T>{ivars, nelems, status, cmp, value, values})

// `operand` is the last parameter, and `set` the WaitSet that it makes.
#define WEFT_NVSHMEM_SET_WAITS(name, Type, suffix, operand, set)                                   \
  WEFT_NVSHMEM_IN_KERNEL(kThread, Waits, Type, void, nvshmem_##name##_wait_until_all##suffix,      \
      (volatile Type* ivars, std::size_t nelems, const int* status, int cmp, operand),             \
      wait_all(set))                                                                               \
  WEFT_NVSHMEM_IF_KERNELS(WEFT_NVSHMEM_ON_STREAM(Waits, Type, void,                                \
      nvshmemx_##name##_wait_until_all##suffix##_on_stream,                                        \
      (volatile Type* ivars, std::size_t nelems, const int* status, int cmp, operand),             \
      wait_all(set)))                                                                              \
  WEFT_NVSHMEM_IN_KERNEL(kThread, Waits, Type, int, nvshmem_##name##_test_all##suffix,             \
      (volatile Type* ivars, std::size_t nelems, const int* status, int cmp, operand),             \
      test_all(set))                                                                               \
  WEFT_NVSHMEM_SEARCHES(Type, nvshmem_##name##_wait_until, wait, suffix, operand, set)             \
  WEFT_NVSHMEM_SEARCHES(Type, nvshmem_##name##_test, test, suffix, operand, set)
#define WEFT_NVSHMEM_SEARCHES(Type, name, member, suffix, operand, set)                            \
  WEFT_NVSHMEM_IN_KERNEL(kThread, Waits, Type, std::size_t, name##_any##suffix,                    \
      (volatile Type* ivars, std::size_t nelems, const int* status, int cmp, operand),             \
      member##_any(set))                                                                           \
  WEFT_NVSHMEM_IN_KERNEL(kThread, Waits, Type, std::size_t, name##_some##suffix,                   \
      (volatile Type* ivars, std::size_t nelems, std::size_t* indices, const int* status, int cmp, \
       operand),                                                                                   \
      member##_some(set, indices))

#define WEFT_NVSHMEM_WAITS(name, Type)                                                             \
  WEFT_NVSHMEM_ANYWHERE(Waits, Type, void, nvshmem_##name##_wait_until,                            \
      (volatile Type* ivar, int cmp, Type cmp_value), wait(ivar, cmp, cmp_value))                  \
  WEFT_NVSHMEM_ON_STREAM(Waits, Type, void, nvshmemx_##name##_wait_until_on_stream,                \
      (volatile Type* ivar, int cmp, Type cmp_value), wait(ivar, cmp, cmp_value))                  \
  WEFT_NVSHMEM_IN_KERNEL(kThread, Waits, Type, int, nvshmem_##name##_test,                         \
      (volatile Type* ivar, int cmp, Type cmp_value), test(ivar, cmp, cmp_value))                  \
  WEFT_NVSHMEM_SET_WAITS(name, Type, , Type cmp_value, WEFT_NVSHMEM_WAIT_SET(cmp_value, nullptr))  \
  WEFT_NVSHMEM_SET_WAITS(name, Type, _vector, const Type* cmp_values,                              \
      WEFT_NVSHMEM_WAIT_SET(0, cmp_values))

WEFT_NVSHMEM_WAIT_INTEGERS(WEFT_NVSHMEM_WAITS)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
