#pragma once
#include <array>
#include <cstdint>

#include "model/type_set.h"
#include "weft/sim/shape.h"

namespace weft::sim::model {

/// How packets lie in a shape's flits and cluster queue (docs/wire-format.md, "Flits").
struct Geometry {
  explicit Geometry(const Shape& shape) : flit_words(shape.flit_bytes / 4) {
    for (unsigned type = 0; type < flits.size(); ++type) {
      flits[type] = static_cast<std::uint8_t>(shape.flits(static_cast<wire::PacketType>(type)));
    }
    for (unsigned type = 1; type <= wire::kNumTypes; ++type) {
      capacity[type] = shape.queue_entries / shape.trunks() / wire::kNumTypes / flits[type];
      for (unsigned other = 1; other <= wire::kNumTypes; ++other) {
        const unsigned words = (wire::kTypes[type].words % flit_words) +
                               (wire::kTypes[other].words % flit_words) +
                               (is_long(type) && is_long(other) ? 1 : 0);
        fits[type] |= TypeSet{words <= flit_words} << other;
      }
      long_types |= TypeSet{is_long(type)} << type;
      pairable |= TypeSet{fits[type] != 0} << type;
    }
  }

  [[nodiscard]] bool is_long(unsigned type) const { return flits[type] > 1; }

  unsigned flit_words;
  std::array<std::uint8_t, wire::kTypes.size()> flits{};
  std::array<unsigned, wire::kNumTypes + 1> capacity{};  ///< Of a type's queue, in packets.
  std::array<TypeSet, wire::kNumTypes + 1> fits{};       ///< What may share a flit with a type.
  TypeSet pairable = 0;
  TypeSet long_types = 0;
};

}  // namespace weft::sim::model
