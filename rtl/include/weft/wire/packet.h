#pragma once
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/wire/layout.h"

namespace weft::wire {

static_assert(std::endian::native == std::endian::little, "payload bytes alias the words");

inline constexpr unsigned kLineBytes = 64;
inline constexpr unsigned kSectorBytes = 16;
inline constexpr unsigned kNumTags = 1U << field::kTag.bits;
inline constexpr unsigned kMaxGpus = 1U << field::kDestination.bits;

/// Channels have separate buffers and credits: bit 0 of the number is response, bit 1 urgent.
inline constexpr unsigned kNumChannels = 4;
inline constexpr unsigned kResponseChannel = 1;
inline constexpr unsigned kUrgentChannel = 2;

constexpr const TypeInfo& info(PacketType type) { return kTypes[static_cast<unsigned>(type)]; }

/// kNone if no carried type has that name.
constexpr PacketType type_named(std::string_view name) {
  for (unsigned code = 1; code <= kNumTypes; ++code) {
    if (kTypes[code].name == name) return static_cast<PacketType>(code);
  }
  return PacketType::kNone;
}

/// A packet as it crosses a switch port (docs/wire-format.md). Words past its size mean nothing.
struct Packet {
  std::array<std::uint32_t, kMaxWords> words{};

  [[nodiscard]] PacketType type() const { return static_cast<PacketType>(get(field::kType)); }
  [[nodiscard]] unsigned source() const { return get(field::kSource); }
  [[nodiscard]] unsigned destination() const { return get(field::kDestination); }
  [[nodiscard]] unsigned tag() const { return get(field::kTag); }
  [[nodiscard]] bool trim() const { return get(field::kTrim) != 0; }
  [[nodiscard]] unsigned sector() const { return get(field::kSector); }
  [[nodiscard]] bool error() const { return get(field::kError) != 0; }
  [[nodiscard]] bool urgent() const { return get(field::kUrgent) != 0; }
  [[nodiscard]] std::uint64_t address() const {
    return get(kAddressLow) | (std::uint64_t{get(kAddressHigh)} << 32);
  }
  [[nodiscard]] std::uint16_t byte_mask() const {
    return static_cast<std::uint16_t>(get(field::kByteMask));
  }
  [[nodiscard]] Operation operation() const {
    return static_cast<Operation>(get(field::kOperation));
  }
  [[nodiscard]] bool refetch() const { return get(field::kRefetch) != 0; }
  [[nodiscard]] bool wide() const { return get(field::kWide) != 0; }

  void set_type(PacketType type) { set(field::kType, static_cast<unsigned>(type)); }
  void set_source(unsigned gpu) { set(field::kSource, gpu); }
  void set_destination(unsigned gpu) { set(field::kDestination, gpu); }
  void set_tag(unsigned tag) { set(field::kTag, tag); }
  void set_trim(bool trim) { set(field::kTrim, trim ? 1 : 0); }
  void set_sector(unsigned sector) { set(field::kSector, sector); }
  void set_error(bool error) { set(field::kError, error ? 1 : 0); }
  void set_urgent(bool urgent) { set(field::kUrgent, urgent ? 1 : 0); }
  void set_address(std::uint64_t address) {
    set(kAddressLow, static_cast<std::uint32_t>(address));
    set(kAddressHigh, static_cast<std::uint32_t>(address >> 32));
  }
  void set_byte_mask(std::uint16_t mask) { set(field::kByteMask, mask); }
  void set_operation(Operation operation) {
    set(field::kOperation, static_cast<unsigned>(operation));
  }
  void set_refetch(bool refetch) { set(field::kRefetch, refetch ? 1 : 0); }
  void set_wide(bool wide) { set(field::kWide, wide ? 1 : 0); }

  [[nodiscard]] bool is_response() const { return info(type()).response; }
  [[nodiscard]] unsigned channel() const {
    return (is_response() ? kResponseChannel : 0) | (urgent() ? kUrgentChannel : 0);
  }
  [[nodiscard]] unsigned size_words() const { return info(type()).words; }
  [[nodiscard]] unsigned size_bytes() const { return 4 * size_words(); }

  [[nodiscard]] std::span<std::byte> payload() {
    return std::as_writable_bytes(std::span(words)).subspan(header_bytes(), payload_bytes());
  }
  [[nodiscard]] std::span<const std::byte> payload() const {
    return std::as_bytes(std::span(words)).subspan(header_bytes(), payload_bytes());
  }

 private:
  static constexpr Field kAddressLow{field::kAddress.lsb, 32};
  static constexpr Field kAddressHigh{field::kAddress.lsb + 32, field::kAddress.bits - 32};

  static constexpr std::uint32_t mask(Field f) { return ~std::uint32_t{0} >> (32 - f.bits); }
  [[nodiscard]] std::uint32_t get(Field f) const {
    return (words[f.lsb / 32] >> (f.lsb % 32)) & mask(f);
  }
  void set(Field f, std::uint32_t value) {
    std::uint32_t& word = words[f.lsb / 32];
    word = (word & ~(mask(f) << (f.lsb % 32))) | ((value & mask(f)) << (f.lsb % 32));
  }
  [[nodiscard]] std::size_t header_bytes() const {
    return std::size_t{4} * info(type()).header_words;
  }
  [[nodiscard]] std::size_t payload_bytes() const { return size_bytes() - header_bytes(); }
};

inline Packet make_request(PacketType type, unsigned source, unsigned destination, unsigned tag,
                           std::uint64_t address) {
  Packet packet;
  packet.set_type(type);
  packet.set_source(source);
  packet.set_destination(destination);
  packet.set_tag(tag);
  packet.set_address(address);
  return packet;
}

/// The answer to `request`, with a payload of zeros.
inline Packet make_response(const Packet& request) {
  Packet packet;
  packet.set_type(info(request.type()).answer);
  packet.set_source(request.destination());
  packet.set_destination(request.source());
  packet.set_tag(request.tag());
  packet.set_trim(request.trim());
  packet.set_sector(request.sector());
  return packet;
}

}  // namespace weft::wire
