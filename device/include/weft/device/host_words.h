#pragma once
// How a CPU writes and reads words that another thread, or a GPU, may be polling.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::device {

inline void store_words_at(void* place, const std::uint64_t* words, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    std::atomic_ref(static_cast<std::uint64_t*>(place)[i])
        .store(words[i], std::memory_order_release);
  }
}

inline void load_words_at(void* place, std::uint64_t* words, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    words[i] =
        std::atomic_ref(static_cast<std::uint64_t*>(place)[i]).load(std::memory_order_acquire);
  }
}

/// Calls `visit` with an atomic_ref to the aligned integer of 1, 2, 4 or 8 bytes at `place`.
template <class Visit>
auto visit_integer(void* place, std::size_t bytes, Visit visit) {
  if (bytes == 8) return visit(std::atomic_ref(*static_cast<std::uint64_t*>(place)));
  if (bytes == 4) return visit(std::atomic_ref(*static_cast<std::uint32_t*>(place)));
  if (bytes == 2) return visit(std::atomic_ref(*static_cast<std::uint16_t*>(place)));
  return visit(std::atomic_ref(*static_cast<std::uint8_t*>(place)));
}

inline std::uint64_t acquire_integer(void* place, std::size_t bytes) {
  return visit_integer(place, bytes, [](auto word) -> std::uint64_t {
    return word.load(std::memory_order_acquire);
  });
}

inline void release_integer(void* place, const void* value, std::size_t bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, value, bytes);
  visit_integer(place, bytes, [bits](auto word) { word.store(bits, std::memory_order_release); });
}

}  // namespace weft::device
