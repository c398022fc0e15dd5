#pragma once
// Remote memory access: put, get, their single-element and strided forms, and put with a signal.
#include <cstddef>
#include <cstdint>

#include "weft/nvshmem/forms.h"

namespace weft::nvshmem {

/// The element of the calls with 128 in their names.
struct Bits128 {
  std::uint64_t low, high;
};

#ifdef WEFT_NVSHMEM_KERNELS
template <class T, Scope S = kThread>
struct KernelTransfers {
  static WEFT_DEVICE void put(void* to, const void* from, std::size_t count, int pe) {
    weft::put<S>(in_kernel<T>(to), static_cast<const T*>(from), count, pe);
  }
  static WEFT_DEVICE void put_nbi(void* to, const void* from, std::size_t count, int pe) {
    weft::put_nbi<S>(in_kernel<T>(to), static_cast<const T*>(from), count, pe);
  }
  static WEFT_DEVICE void get(void* to, const void* from, std::size_t count, int pe) {
    weft::get<S>(static_cast<T*>(to), in_kernel<T>(from), count, pe);
  }
  static WEFT_DEVICE void get_nbi(void* to, const void* from, std::size_t count, int pe) {
    weft::get_nbi<S>(static_cast<T*>(to), in_kernel<T>(from), count, pe);
  }
  static WEFT_DEVICE void iput(void* to, const void* from, Strides strides, std::size_t count,
                               int pe) {
    put_strided<S>(in_kernel<T>(to), static_cast<const T*>(from), strides, count, pe);
  }
  static WEFT_DEVICE void iget(void* to, const void* from, Strides strides, std::size_t count,
                               int pe) {
    get_strided<S>(static_cast<T*>(to), in_kernel<T>(from), strides, count, pe);
  }
  static WEFT_DEVICE void put_signal(void* to, const void* from, std::size_t count,
                                     std::uint64_t* word, std::uint64_t value, int op, int pe) {
    weft::put_signal<S>(in_kernel<T>(to), static_cast<const T*>(from), count, Signal::of(word),
                        signal_operator(op), value, pe);
  }
  static WEFT_DEVICE void put_signal_nbi(void* to, const void* from, std::size_t count,
                                         std::uint64_t* word, std::uint64_t value, int op, int pe) {
    weft::put_signal_nbi<S>(in_kernel<T>(to), static_cast<const T*>(from), count, Signal::of(word),
                            signal_operator(op), value, pe);
  }
  /// An atomic store, since programs wait on what it writes. To the caller's own PE it may go
  /// outside the heap: programs run their kernels on cudaMalloc's memory to get a reference result.
  static WEFT_DEVICE void p(T* to, T value, int pe) { store_anywhere(to, value, pe); }
  static WEFT_DEVICE T g(const T* from, int pe) { return in_kernel<T>(from).on(pe).load_fresh(); }
};
#endif

template <class T>
struct HostTransfers {
  void put(void* to, const void* from, std::size_t count, int pe) const {
    put_nbi(to, from, count, pe);
    queue.finish();
  }
  void put_nbi(void* to, const void* from, std::size_t count, int pe) const {
    queue.post([&](Pe& self, Stream stream) {
      self.put(on_host<T>(to), static_cast<const T*>(from), count, pe, stream);
    });
  }
  void get(void* to, const void* from, std::size_t count, int pe) const {
    get_nbi(to, from, count, pe);
    queue.finish();
  }
  void get_nbi(void* to, const void* from, std::size_t count, int pe) const {
    queue.post([&](Pe& self, Stream stream) {
      self.get(static_cast<T*>(to), on_host<T>(from), count, pe, stream);
    });
  }
  void iput(void* to, const void* from, Strides strides, std::size_t count, int pe) const {
    queue.run([&](Pe& self, Stream stream) {
      self.put_strided(on_host<T>(to), static_cast<const T*>(from), strides, count, pe, stream);
    });
  }
  void iget(void* to, const void* from, Strides strides, std::size_t count, int pe) const {
    queue.run([&](Pe& self, Stream stream) {
      self.get_strided(static_cast<T*>(to), on_host<T>(from), strides, count, pe, stream);
    });
  }
  void put_signal(void* to, const void* from, std::size_t count, std::uint64_t* word,
                  std::uint64_t value, int op, int pe) const {
    put_signal_nbi(to, from, count, word, value, op, pe);
    queue.finish();
  }
  void put_signal_nbi(void* to, const void* from, std::size_t count, std::uint64_t* word,
                      std::uint64_t value, int op, int pe) const {
    queue.post([&](Pe& self, Stream stream) {
      self.put_signal(on_host<T>(to), static_cast<const T*>(from), count, self.symmetric(word),
                      signal_operator(op), value, pe, stream);
    });
  }
  void p(T* to, T value, int pe) const {
    queue.run([&](Pe& self, Stream stream) { self.put_value(on_host<T>(to), value, pe, stream); });
  }
  /// It returns the value, so it waits for the stream, whichever that is.
  T g(const T* from, int pe) const {
    T value{};
    queue.post([&](Pe& self, Stream stream) {
      self.get(&value, on_host<T>(from), 1, pe, stream);
      self.synchronize(stream);
    });
    return value;
  }

  Queue queue;
};

}  // namespace weft::nvshmem

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// `Type` is the element, and `Pointee` what the parameters point to.
#define WEFT_NVSHMEM_COPY(Type, Pointee, name, member)                                             \
  WEFT_NVSHMEM_ALL_FORMS(Transfers, Type, void, name,                                              \
      (Pointee* dest, const Pointee* source, std::size_t nelems, int pe),                          \
      member(dest, source, nelems, pe))
#define WEFT_NVSHMEM_COPY_AND_SIGNAL(Type, Pointee, name, member)                                  \
  WEFT_NVSHMEM_ALL_FORMS(Transfers, Type, void, name,                                              \
      (Pointee* dest, const Pointee* source, std::size_t nelems, std::uint64_t* sig_addr,          \
       std::uint64_t signal, int sig_op, int pe),                                                  \
      member(dest, source, nelems, sig_addr, signal, sig_op, pe))
#define WEFT_NVSHMEM_STRIDED_COPY(Type, Pointee, name, member)                                     \
  WEFT_NVSHMEM_ALL_FORMS(Transfers, Type, void, name,                                              \
      (Pointee* dest, const Pointee* source, std::ptrdiff_t dst, std::ptrdiff_t sst,               \
       std::size_t nelems, int pe),                                                                \
      member(dest, source, (::weft::Strides{dst, sst}), nelems, pe))
#define WEFT_NVSHMEM_COPIES(Type, Pointee, put_name, get_name)                                     \
  WEFT_NVSHMEM_COPY(Type, Pointee, put_name, put)                                                  \
  WEFT_NVSHMEM_COPY(Type, Pointee, put_name##_nbi, put_nbi)                                        \
  WEFT_NVSHMEM_COPY(Type, Pointee, get_name, get)                                                  \
  WEFT_NVSHMEM_COPY(Type, Pointee, get_name##_nbi, get_nbi)                                        \
  WEFT_NVSHMEM_COPY_AND_SIGNAL(Type, Pointee, put_name##_signal, put_signal)                       \
  WEFT_NVSHMEM_COPY_AND_SIGNAL(Type, Pointee, put_name##_signal_nbi, put_signal_nbi)

#define WEFT_NVSHMEM_TYPED_TRANSFERS(name, Type)                                                   \
  WEFT_NVSHMEM_COPIES(Type, Type, name##_put, name##_get)                                          \
  WEFT_NVSHMEM_STRIDED_COPY(Type, Type, name##_iput, iput)                                         \
  WEFT_NVSHMEM_STRIDED_COPY(Type, Type, name##_iget, iget)                                         \
  WEFT_NVSHMEM_ANYWHERE(Transfers, Type, void, nvshmem_##name##_p,                                 \
      (Type* dest, Type value, int pe), p(dest, value, pe))                                        \
  WEFT_NVSHMEM_ON_STREAM(Transfers, Type, void, nvshmemx_##name##_p_on_stream,                     \
      (Type* dest, Type value, int pe), p(dest, value, pe))                                        \
  WEFT_NVSHMEM_ANYWHERE(Transfers, Type, Type, nvshmem_##name##_g,                                 \
      (const Type* source, int pe), g(source, pe))                                                 \
  WEFT_NVSHMEM_ON_STREAM(Transfers, Type, Type, nvshmemx_##name##_g_on_stream,                     \
      (const Type* source, int pe), g(source, pe))
#define WEFT_NVSHMEM_SIZED_TRANSFERS(bits, Type)                                                   \
  WEFT_NVSHMEM_COPIES(Type, void, put##bits, get##bits)                                            \
  WEFT_NVSHMEM_STRIDED_COPY(Type, void, iput##bits, iput)                                          \
  WEFT_NVSHMEM_STRIDED_COPY(Type, void, iget##bits, iget)

WEFT_NVSHMEM_NUMBERS(WEFT_NVSHMEM_TYPED_TRANSFERS)
WEFT_NVSHMEM_SIZED_TRANSFERS(8, std::uint8_t)
WEFT_NVSHMEM_SIZED_TRANSFERS(16, std::uint16_t)
WEFT_NVSHMEM_SIZED_TRANSFERS(32, std::uint32_t)
WEFT_NVSHMEM_SIZED_TRANSFERS(64, std::uint64_t)
WEFT_NVSHMEM_SIZED_TRANSFERS(128, ::weft::nvshmem::Bits128)
WEFT_NVSHMEM_COPIES(std::uint8_t, void, putmem, getmem)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
