#pragma once
// The symmetric heap, pointers to peers' memory, and the program's own buffers.
#include <cstddef>
#include <cstdint>
#include <vector>

#include "weft/nvshmem/forms.h"

namespace weft::nvshmem {

inline void* host_pointer(const void* pointer, int pe) {
  return or_exit([&] { return this_pe().pointer(on_host<std::byte>(pointer), pe); });
}

/// A buffer that is only ever the local side of a copy.
struct LocalBuffer {
  std::uintptr_t begin;
  std::uintptr_t end;
  bool pinned;  ///< By us, so that kernels can reach it.
};
inline std::vector<LocalBuffer> local_buffers;

inline void release(const LocalBuffer& buffer) {
  if (buffer.pinned) unpin(reinterpret_cast<void*>(buffer.begin));
}

}  // namespace weft::nvshmem

/// Null on every PE if one lacks room.
inline void* nvshmem_align(std::size_t alignment, std::size_t size) {
  namespace face = weft::nvshmem;
  if (size == 0) return nullptr;
  return face::or_exit([&]() -> void* {
    weft::Pe& pe = face::this_pe();
    pe.start();  // Its errors are not a full heap.
    try {
      face::team_communicators().reserve();
      return pe.pointer(pe.allocate<std::byte>(size, alignment), pe.rank());
    } catch (const weft::InputError& error) {
      if (pe.rank() == 0) face::report(error);
      return nullptr;
    }
  });
}

inline void* nvshmem_malloc(std::size_t size) {
  return nvshmem_align(alignof(std::max_align_t), size);
}

inline void* nvshmem_calloc(std::size_t count, std::size_t size) {
  return nvshmem_malloc(size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size);
}

inline void nvshmem_free(void* ptr) {
  namespace face = weft::nvshmem;
  if (ptr != nullptr) face::or_exit([&] { face::this_pe().free(face::on_host<std::byte>(ptr)); });
}

WEFT_HOST_DEVICE void* nvshmem_ptr(const void* ptr, int pe) {
  return WEFT_NVSHMEM_EITHER(weft::peer_pointer(weft::nvshmem::in_kernel<std::byte>(ptr), pe),
                             weft::nvshmem::host_pointer(ptr, pe));
}

/// Null says that the team has no multicast mapping, and none has.
WEFT_HOST_DEVICE void* nvshmemx_mc_ptr(nvshmem_team_t /*team*/, const void* /*ptr*/) {
  return nullptr;
}

inline int nvshmemx_buffer_register(void* addr, std::size_t length) {
  namespace face = weft::nvshmem;
  return face::status_of([&] {
    face::this_pe().start();
    const auto begin = reinterpret_cast<std::uintptr_t>(addr);
    if (addr == nullptr || length == 0) throw weft::InputError("cannot register an empty buffer");
    for (const face::LocalBuffer& other : face::local_buffers) {
      if (begin < other.end && other.begin < begin + length) {
        throw weft::InputError("cannot register a buffer that overlaps a registered one");
      }
    }
    face::local_buffers.push_back({begin, begin + length, face::pin_if_pageable(addr, length)});
  });
}

inline int nvshmemx_buffer_unregister(void* addr) {
  auto& buffers = weft::nvshmem::local_buffers;
  for (auto buffer = buffers.begin(); buffer != buffers.end(); ++buffer) {
    if (buffer->begin != reinterpret_cast<std::uintptr_t>(addr)) continue;
    weft::nvshmem::release(*buffer);
    buffers.erase(buffer);
    return NVSHMEMX_SUCCESS;
  }
  return NVSHMEMX_ERROR_INVALID_VALUE;
}

inline void nvshmemx_buffer_unregister_all() {
  for (const auto& buffer : weft::nvshmem::local_buffers) weft::nvshmem::release(buffer);
  weft::nvshmem::local_buffers.clear();
}

/// Collective. The buffer's address in the heap, or null.
inline void* nvshmemx_buffer_register_symmetric(void* buffer, std::size_t size, int /*flags*/) {
  void* symmetric = nullptr;
  weft::nvshmem::status_of([&] {
    weft::Pe& pe = weft::nvshmem::this_pe();
    weft::nvshmem::team_communicators().reserve();
    symmetric = pe.pointer(pe.register_buffer(static_cast<std::byte*>(buffer), size), pe.rank());
  });
  return symmetric;
}

inline int nvshmemx_buffer_unregister_symmetric(void* symmetric, std::size_t /*size*/) {
  if (symmetric == nullptr) return NVSHMEMX_ERROR_INVALID_VALUE;
  nvshmem_free(symmetric);
  return NVSHMEMX_SUCCESS;
}
