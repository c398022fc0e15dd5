#pragma once
// What docs/wire-format.md says of packets, flits and channels, for the checkers and the stimulus.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "weft/sim/shape.h"
#include "weft/wire/packet.h"

namespace weft::testbench::verify {

using wire::Packet;
using wire::PacketType;

/// One more than the highest carried type code.
inline constexpr unsigned kTypeCodes = wire::kNumTypes + 1;
inline constexpr unsigned kMaxFlitWords = 8;

constexpr bool is_request(const wire::TypeInfo& type) { return type.answer != PacketType::kNone; }

inline constexpr auto kRequestTypes = [] {
  std::array<PacketType, std::ranges::count_if(wire::kTypes, is_request)> types{};
  for (unsigned code = 0, found = 0; code < kTypeCodes; ++code) {
    if (is_request(wire::kTypes[code])) types[found++] = static_cast<PacketType>(code);
  }
  return types;
}();

constexpr unsigned code_of(PacketType type) { return static_cast<unsigned>(type); }
constexpr bool is_carried(unsigned code) { return code >= 1 && code <= wire::kNumTypes; }
constexpr bool has_bit(std::uint64_t set, unsigned bit) { return ((set >> bit) & 1U) != 0; }

inline std::string describe(const Packet& packet) {
  const unsigned code = code_of(packet.type());
  return fmt::format(
      "{}{} from GPU {} to GPU {} with tag {}", packet.urgent() ? "urgent " : "",
      is_carried(code) ? std::string(wire::kTypes[code].name) : fmt::format("type {}", code),
      packet.source(), packet.destination(), packet.tag());
}

/// How each type, by code, is cut into flits of one size.
class FlitRules {
 public:
  explicit constexpr FlitRules(unsigned flit_bytes) : words_(flit_bytes / 4) {}

  [[nodiscard]] constexpr unsigned words() const { return words_; }
  [[nodiscard]] constexpr unsigned lead(unsigned code) const {
    return wire::kTypes[code].words & (words_ - 1);
  }
  [[nodiscard]] constexpr bool is_long(unsigned code) const {
    return wire::kTypes[code].words > words_;
  }
  [[nodiscard]] constexpr bool fit(unsigned one, unsigned other) const {
    return lead(one) + lead(other) + (is_long(one) && is_long(other) ? 1 : 0) <= words_;
  }
  [[nodiscard]] constexpr bool may_carry(unsigned parent, unsigned rider) const {
    return fit(parent, rider) && (is_long(parent) || !is_long(rider));
  }
  [[nodiscard]] constexpr bool can_pair(unsigned code) const {
    for (unsigned other = 1; other < kTypeCodes; ++other) {
      if (fit(code, other)) return true;
    }
    return false;
  }

 private:
  unsigned words_;
};

/// Packets that one lane's queue of `type` holds.
inline unsigned queue_packets(const sim::Shape& shape, PacketType type) {
  return shape.queue_entries / shape.trunks() / wire::kNumTypes / shape.flits(type);
}

/// Cycles from one slot of a lane to the next, at most.
inline unsigned slot_cycles(const sim::Shape& shape) {
  return static_cast<unsigned>((sim::Shape::kOne - 1) / shape.lane_slots_per_cycle) + 1;
}

/// Urgent goes first, but data get a turn after 8 urgent grants made while they could have gone.
class RuleOfEight {
 public:
  [[nodiscard]] bool picks_urgent(bool urgent_can_go, bool data_can_go) const {
    return urgent_can_go && (!data_can_go || run_ < kRun);
  }
  void granted(bool urgent, bool data_could_go) {
    run_ = urgent ? run_ + (data_could_go ? 1 : 0) : 0;
  }

 private:
  static constexpr unsigned kRun = 8;
  unsigned run_ = 0;
};

}  // namespace weft::testbench::verify
