#pragma once
// Makes the API's few thousand names. Each is a template, so one that is not used costs almost no
// compile time, and forwards to a pair of classes: Kernel<Family> and Host<Family>.
#include <cstddef>
#include <cstdint>

#include "weft/nvshmem/host.h"

// The formatter cannot lay these out, and a type cannot stand in parentheses.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// Each calls X(TYPENAME, TYPE) for its types.
#define WEFT_NVSHMEM_ATOMIC_INTEGERS(X)                                                            \
  X(int, int) X(long, long) X(longlong, long long)                                                 \
  X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long)                       \
  X(int32, std::int32_t) X(int64, std::int64_t) X(uint32, std::uint32_t) X(uint64, std::uint64_t)  \
  X(size, std::size_t) X(ptrdiff, std::ptrdiff_t)
#define WEFT_NVSHMEM_WAIT_INTEGERS(X)                                                              \
  WEFT_NVSHMEM_ATOMIC_INTEGERS(X)                                                                  \
  X(short, short) X(ushort, unsigned short) X(int16, std::int16_t) X(uint16, std::uint16_t)
#define WEFT_NVSHMEM_INTEGERS(X)                                                                   \
  WEFT_NVSHMEM_WAIT_INTEGERS(X)                                                                    \
  X(char, char) X(schar, signed char) X(uchar, unsigned char)                                      \
  X(int8, std::int8_t) X(uint8, std::uint8_t)
#define WEFT_NVSHMEM_FLOATS(X) X(float, float) X(double, double)
#define WEFT_NVSHMEM_NUMBERS(X)                                                                    \
  WEFT_NVSHMEM_INTEGERS(X) WEFT_NVSHMEM_FLOATS(X) WEFT_NVSHMEM_HALVES(X)

#define WEFT_NVSHMEM_AND_STREAM(...) (__VA_ARGS__ __VA_OPT__(,) cudaStream_t stream)

// Each defines the function `name`, whose body is `call` on the family's class for `Type`.
#define WEFT_NVSHMEM_ANYWHERE(Family, Type, Result, name, parameters, call)                        \
  template <class T = Type>                                                                        \
  WEFT_HOST_DEVICE Result name parameters {                                                        \
    return WEFT_NVSHMEM_EITHER(::weft::nvshmem::Kernel##Family<T>::call,                           \
                               ::weft::nvshmem::Host##Family<T>{}.call);                           \
  }
#define WEFT_NVSHMEM_IN_KERNEL(S, Family, Type, Result, name, parameters, call)                    \
  WEFT_NVSHMEM_IF_KERNELS(template <class T = Type> WEFT_DEVICE Result name parameters {           \
    return ::weft::nvshmem::Kernel##Family<T, ::weft::S>::call;                                    \
  })
#define WEFT_NVSHMEM_ON_STREAM(Family, Type, Result, name, parameters, call)                       \
  template <class T = Type>                                                                        \
  Result name WEFT_NVSHMEM_AND_STREAM parameters {                                                 \
    return ::weft::nvshmem::Host##Family<T>{::weft::nvshmem::Queue(stream)}.call;                  \
  }

/// nvshmem_NAME, and nvshmemx_NAME with _warp, _block and _on_stream.
#define WEFT_NVSHMEM_ALL_FORMS(Family, Type, Result, name, parameters, call)                       \
  WEFT_NVSHMEM_ANYWHERE(Family, Type, Result, nvshmem_##name, parameters, call)                    \
  WEFT_NVSHMEM_IN_KERNEL(kWarp, Family, Type, Result, nvshmemx_##name##_warp, parameters, call)    \
  WEFT_NVSHMEM_IN_KERNEL(kBlock, Family, Type, Result, nvshmemx_##name##_block, parameters, call)  \
  WEFT_NVSHMEM_ON_STREAM(Family, Type, Result, nvshmemx_##name##_on_stream, parameters, call)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

namespace weft::nvshmem {

#ifdef WEFT_NVSHMEM_KERNELS
template <class T>
WEFT_DEVICE Symmetric<T> in_kernel(const volatile void* pointer) {
  return Symmetric<T>::of(static_cast<const T*>(const_cast<const void*>(pointer)));
}
#endif

WEFT_HOST_DEVICE void check_operator(int code, int first, int last) {
  if (code < first || code > last) {
    WEFT_NVSHMEM_EITHER(device::layer::fail({device::Fault::Kind::kNoSuchOperator, code}),
                        refuse_operator(code));
  }
}

WEFT_HOST_DEVICE Compare comparison(int cmp) {
  check_operator(cmp, NVSHMEM_CMP_EQ, NVSHMEM_CMP_LE);
  return static_cast<Compare>(cmp);
}

WEFT_HOST_DEVICE SignalOp signal_operator(int sig_op) {
  check_operator(sig_op, NVSHMEM_SIGNAL_SET, NVSHMEM_SIGNAL_ADD);
  return sig_op == NVSHMEM_SIGNAL_SET ? SignalOp::kSet : SignalOp::kAdd;
}

}  // namespace weft::nvshmem
