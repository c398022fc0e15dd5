#pragma once
// Rows of 8-byte words that one thread writes while another reads, by any path.
#include <cstdint>
#include <cstring>

#include "weft/device/extremes.h"
#include "weft/device/kernel.h"
#include "weft/device/layer/ring.h"

namespace weft::ring::detail {

using device::larger;
using device::smaller;
namespace layer = device::layer;

template <unsigned Count>
struct alignas(Count % 2 == 0 ? 16 : 8) Words {
  std::uint64_t at[Count];  // NOLINT(modernize-avoid-c-arrays): device code
};

/// `value`, and then zeros.
template <unsigned Count, class T>
WEFT_HOST_DEVICE Words<Count> words_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Words<Count>),
                "it must be trivially copyable, and fit");
  Words<Count> words{};
  std::memcpy(words.at, &value, sizeof value);
  return words;
}

template <class T, unsigned Count>
WEFT_HOST_DEVICE T value_of(const Words<Count>& words) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Words<Count>),
                "it must be trivially copyable, and fit");
  T value;
  std::memcpy(static_cast<void*>(&value), words.at, sizeof value);
  return value;
}

/// The bytes from one pair of words to the next.
inline constexpr unsigned kPacked = 16;
/// A GPU's loads from one sector of the host's memory cross PCIe one after the other, so there each
/// pair gets its own 32 bytes. Fibers never take this stride.
inline constexpr unsigned kSpread = 32;

// Each word lands whole, in any order. `address` is a handle's, or a pointer to mapped memory of
// the host. The `near` forms take none that only the network reaches.

template <unsigned Count>
WEFT_DEVICE void write_near(std::uint64_t address, const Words<Count>& words) {
  layer::store_words<Count>(address, words.at);
}

template <unsigned Count>
WEFT_DEVICE Words<Count> read_near(std::uint64_t address, unsigned stride = kPacked) {
  Words<Count> words;
  layer::load_words<Count>(address, words.at, stride);
  return words;
}

template <unsigned Count>
WEFT_DEVICE void write(std::uint64_t address, const Words<Count>& words) {
  if (device::is_remote(address)) return device::store_remote(address, words);
  write_near(address, words);
}

/// Unlike atomic_load(), it is no atomic to a NIC, which could undo the owner's store.
template <unsigned Count>
WEFT_DEVICE Words<Count> read(std::uint64_t address) {
  if (device::is_remote(address)) return device::load_remote<Words<Count>>(address);
  return read_near<Count>(address);
}

WEFT_DEVICE void write_word(std::uint64_t address, std::uint64_t word) {
  write<1>(address, {{word}});
}
WEFT_DEVICE std::uint64_t read_word(std::uint64_t address) { return read<1>(address).at[0]; }

/// Paces a wait that keeps its own time: it spins at first, and later looks every two microseconds.
WEFT_DEVICE void relax(unsigned turns) { layer::relax(2 * smaller(turns, 1024U)); }

}  // namespace weft::ring::detail
