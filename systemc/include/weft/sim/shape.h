#pragma once
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/firmware/switch_driver.h"
#include "weft/system/system.h"
#include "weft/wire/packet.h"

namespace weft::sim {

/// The switch parameters and link rates that a system comes to.
struct Shape {
  /// Rates are fractions of this.
  static constexpr std::uint64_t kOne = std::uint64_t{1} << 24U;

  /// Throws InputError, naming the key, if no switch can be built for `system`.
  explicit Shape(const System& system);

  unsigned clusters;
  unsigned gpus;   ///< On each switch.
  unsigned ports;  ///< Of each GPU.
  unsigned lanes;  ///< Of each trunk.
  unsigned flit_bytes;
  unsigned queue_entries;
  unsigned buffer_packets;
  unsigned urgent_packets;
  unsigned replay_flits;
  unsigned local_latency_cycles;
  unsigned trunk_latency_cycles;
  std::uint64_t local_cycles_per_flit;  ///< Of a GPU's link, all ports together.
  std::uint64_t lane_slots_per_cycle;
  unsigned trunk_timeout_cycles;

  [[nodiscard]] unsigned trunks() const { return clusters - 1; }
  [[nodiscard]] unsigned ports_per_switch() const { return gpus * ports; }
  [[nodiscard]] unsigned lanes_per_switch() const { return trunks() * lanes; }
  [[nodiscard]] unsigned depth(unsigned channel) const {
    return (channel & wire::kUrgentChannel) != 0 ? urgent_packets : buffer_packets;
  }
  [[nodiscard]] unsigned flits(wire::PacketType type) const {
    return ((4 * wire::info(type).words) + flit_bytes - 1) / flit_bytes;
  }

  /// Those of `weft_switch` that make the shape, by name.
  [[nodiscard]] std::vector<std::pair<const char*, unsigned>> parameters() const;

  /// The other end of a switch's lane.
  struct LaneEnd {
    unsigned cluster;
    unsigned lane;
  };
  [[nodiscard]] LaneEnd far_end(unsigned cluster, unsigned lane) const;
};

/// The parameters of `weft_switch` that leave out the logic of all mechanisms but `craft`'s.
std::vector<std::pair<const char*, bool>> mechanism_parameters(Craft craft);

/// The registers' setting for `craft`. Throws InputError if `system` asks for an impossible one.
firmware::Policy make_policy(const System& system, Craft craft);

}  // namespace weft::sim
