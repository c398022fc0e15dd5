#pragma once
// How a CPU writes and reads a row of words that another thread, or a GPU, may be polling.
#include <atomic>
#include <cstddef>
#include <cstdint>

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

}  // namespace weft::device
