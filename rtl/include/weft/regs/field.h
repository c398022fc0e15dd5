#pragma once
#include <cstdint>

namespace weft::regs {

/// Bits of a 32-bit register.
struct Field {
  unsigned lsb;
  unsigned bits;
  std::uint32_t reset;

  [[nodiscard]] constexpr std::uint32_t max() const { return ~std::uint32_t{0} >> (32 - bits); }
  [[nodiscard]] constexpr std::uint32_t get(std::uint32_t word) const {
    return (word >> lsb) & max();
  }
  [[nodiscard]] constexpr std::uint32_t make(std::uint32_t value) const {
    return (value & max()) << lsb;
  }
  /// `word`, with `value` in this field.
  [[nodiscard]] constexpr std::uint32_t with(std::uint32_t word, std::uint32_t value) const {
    return (word & ~make(max())) | make(value);
  }
};

/// A register, or `count` of them at consecutive addresses.
struct Register {
  const char* name;
  std::uint32_t address;
  unsigned count;
  std::uint32_t reset;
  std::uint32_t writable_bits;
};

}  // namespace weft::regs
