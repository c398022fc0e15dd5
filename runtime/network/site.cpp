#include "weft/network/site.h"

#include <array>
#include <bit>
#include <cstring>

#include "weft/device/host_words.h"

namespace weft::network {
namespace {

/// Waits watch such a word while it is written.
bool is_short_word(std::uint64_t address, std::size_t bytes) {
  return bytes <= sizeof(std::uint32_t) && std::has_single_bit(bytes) && address % bytes == 0;
}

/// Ring kernels poll such a row while it is written.
using Row = std::array<std::uint64_t, 16>;

bool is_row(std::uint64_t address, std::size_t bytes) {
  return bytes <= sizeof(Row) && (address | bytes) % sizeof(std::uint64_t) == 0;
}

}  // namespace

void* Site::upload(std::span<const std::byte> bytes) {
  void* const copy = uploads_.emplace_back(bytes.size() / sizeof(Line) + 1).data();
  return std::memcpy(copy, bytes.data(), bytes.size());
}

void Site::read(std::uint64_t address, bool /*on_gpu*/, std::span<std::byte> bytes) {
  if (is_row(address, bytes.size())) {
    Row row;
    device::load_words_at(reinterpret_cast<void*>(address), row.data(), bytes.size() / 8);
    std::memcpy(bytes.data(), row.data(), bytes.size());
    return;
  }
  if (is_short_word(address, bytes.size())) {
    const auto word = device::acquire_integer(reinterpret_cast<void*>(address), bytes.size());
    std::memcpy(bytes.data(), &word, bytes.size());
    return;
  }
  std::memcpy(bytes.data(), reinterpret_cast<void*>(address), bytes.size());
}

void Site::write(std::uint64_t address, bool /*on_gpu*/, std::span<const std::byte> bytes) {
  if (is_row(address, bytes.size())) {
    Row row;
    std::memcpy(row.data(), bytes.data(), bytes.size());
    return device::store_words_at(reinterpret_cast<void*>(address), row.data(), bytes.size() / 8);
  }
  if (is_short_word(address, bytes.size())) {
    return device::release_integer(reinterpret_cast<void*>(address), bytes.data(), bytes.size());
  }
  std::memcpy(reinterpret_cast<void*>(address), bytes.data(), bytes.size());
}

}  // namespace weft::network
