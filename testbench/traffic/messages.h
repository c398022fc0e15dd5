#pragma once
// What the traffic patterns put in packets, and how the other end checks it.
#include <cstdint>
#include <span>

#include "contents.h"
#include "weft/system/system.h"
#include "weft/wire/packet.h"

namespace weft::testbench {

/// A request without its payload, which follows from its destination and address.
struct Request {
  std::uint64_t address = 0;
  std::uint16_t tag = 0;
  wire::PacketType type = wire::PacketType::kNone;
  std::uint8_t source = 0;
  std::uint8_t destination = 0;
  std::uint8_t sector = 0;
  bool trim = false;

  static Request of(const wire::Packet& packet) {
    return {.address = packet.address(),
            .tag = static_cast<std::uint16_t>(packet.tag()),
            .type = packet.type(),
            .source = static_cast<std::uint8_t>(packet.source()),
            .destination = static_cast<std::uint8_t>(packet.destination()),
            .sector = static_cast<std::uint8_t>(packet.sector()),
            .trim = packet.trim()};
  }
};

template <typename Packet>
auto payload_words(Packet& packet) {
  const wire::TypeInfo& info = wire::info(packet.type());
  return std::span(packet.words).subspan(info.header_words, info.words - info.header_words);
}

/// Makes and checks packets. Every bit of a request or a response is fixed by its Request.
class Messages {
 public:
  Messages(std::uint64_t seed, Fill fill) : seed_(scramble(seed)), fill_(fill) {}

  [[nodiscard]] Contents contents(const Request& request) const {
    return {seed_, request.destination, request.address};
  }

  [[nodiscard]] wire::Packet request(const Request& request) const {
    wire::Packet packet = wire::make_request(request.type, request.source, request.destination,
                                             request.tag, request.address);
    packet.set_trim(request.trim);
    packet.set_sector(request.sector);
    const Contents line = contents(request);
    packet.set_byte_mask(modifiers(request.type, line));
    line.fill(payload_words(packet));
    return packet;
  }

  [[nodiscard]] bool is_intact(const wire::Packet& packet, const Request& request) const {
    const Contents line = contents(request);
    return request.type != wire::PacketType::kNone &&
           packet.byte_mask() == modifiers(request.type, line) &&
           line.matches(payload_words(packet));
  }

  [[nodiscard]] wire::Packet response(const Request& request) const {
    wire::Packet packet;
    const bool trimmed = request.trim && fill_ == Fill::kSector;
    packet.set_type(trimmed ? wire::PacketType::kTrimmedResponse : wire::info(request.type).answer);
    packet.set_source(request.destination);
    packet.set_destination(request.source);
    packet.set_tag(request.tag);
    packet.set_trim(request.trim);
    packet.set_sector(request.sector);
    contents(request).fill(payload_words(packet), trimmed ? request.sector * kSectorWords : 0);
    return packet;
  }

  [[nodiscard]] bool answers(const wire::Packet& packet, const Request& request) const {
    const bool trimmed = request.trim && packet.type() == wire::PacketType::kTrimmedResponse;
    // A switch may have cleared the request's `trim`, and then the whole line comes.
    const bool echoes = packet.trim() == request.trim || (request.trim && !trimmed);
    return (trimmed || packet.type() == wire::info(request.type).answer) &&
           packet.source() == request.destination && echoes && packet.sector() == request.sector &&
           !packet.error() &&
           contents(request).matches(payload_words(packet),
                                     trimmed ? request.sector * kSectorWords : 0);
  }

 private:
  static constexpr unsigned kSectorWords = wire::kSectorBytes / 4;

  /// The header's last 16 bits: a partial write's mask, or an atomic's or a signal's operation.
  static std::uint16_t modifiers(wire::PacketType type, const Contents& line) {
    constexpr auto kAdd = static_cast<std::uint16_t>(wire::Operation::kAdd);
    constexpr auto kSwap = static_cast<std::uint16_t>(wire::Operation::kSwap);
    const auto bits = static_cast<std::uint16_t>(line.hash() >> 24U);
    if (type == wire::PacketType::kPartialWrite) return bits | 1U;
    if (type != wire::PacketType::kAtomicRequest && type != wire::PacketType::kSignal) return 0;
    return (bits & 1U) != 0 ? kSwap : kAdd;
  }

  std::uint64_t seed_;
  Fill fill_;
};

}  // namespace weft::testbench
