#include "weft/network/site.h"

#include <array>
#include <atomic>
#include <cstring>

#include "weft/device/host_words.h"

namespace weft::network {
namespace {

/// Calls `visit` with an atomic_ref to the range, if that is an aligned word of up to 4 bytes.
template <class Visit>
bool visit_word(std::uint64_t address, std::size_t bytes, Visit visit) {
  const auto as = [&]<class Word>(Word /*unused*/) {
    if (bytes != sizeof(Word) || address % sizeof(Word) != 0) return false;
    visit(std::atomic_ref(*reinterpret_cast<Word*>(address)));
    return true;
  };
  return as(std::uint32_t{}) || as(std::uint16_t{}) || as(std::uint8_t{});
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
  const bool is_word = visit_word(address, bytes.size(), [&](auto word) {
    const auto value = word.load(std::memory_order_acquire);
    std::memcpy(bytes.data(), &value, sizeof value);
  });
  if (!is_word) std::memcpy(bytes.data(), reinterpret_cast<void*>(address), bytes.size());
}

void Site::write(std::uint64_t address, bool /*on_gpu*/, std::span<const std::byte> bytes) {
  if (is_row(address, bytes.size())) {
    Row row;
    std::memcpy(row.data(), bytes.data(), bytes.size());
    return device::store_words_at(reinterpret_cast<void*>(address), row.data(), bytes.size() / 8);
  }
  const bool is_word = visit_word(address, bytes.size(), [&](auto word) {
    typename decltype(word)::value_type value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    word.store(value, std::memory_order_release);
  });
  if (!is_word) std::memcpy(reinterpret_cast<void*>(address), bytes.data(), bytes.size());
}

}  // namespace weft::network
