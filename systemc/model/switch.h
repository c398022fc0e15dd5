#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "fabric/switches.h"
#include "model/cluster_queue.h"
#include "model/crossbar.h"
#include "model/link.h"
#include "model/registers.h"

namespace weft::sim::model {

/// One switch, from its ports' pins to its lanes' links (docs/wire-format.md, "Through a switch").
/// `Set` has a bit for each of its crossbar's outputs.
template <typename Set>
class Switch {
 public:
  /// The references must outlive this.
  Switch(const Shape& shape, unsigned cluster, LocalWires& wires, PacketStore& store,
         std::uint64_t seed);
  Switch(const Switch&) = delete;
  Switch& operator=(const Switch&) = delete;

  [[nodiscard]] Link& link(unsigned lane) { return lanes_[lane]->link; }

  void cycle(Cycle now);

  /// What was on a port's pins at the edge just made.
  void take_packet(unsigned port, const wire::Packet& packet);
  void take_credits(unsigned port, unsigned channels);

  /// Between two edges. False, with nothing changed, where the bus answers SLVERR.
  [[nodiscard]] bool read(std::uint32_t address, std::uint32_t& value);
  [[nodiscard]] bool write(std::uint32_t address, std::uint32_t value, Cycle now);
  void reset(Cycle now);

 private:
  struct Lane {
    Lane(LaneContext& context, unsigned number, Counters& counters, std::uint64_t seed)
        : link(context, number, counters, seed), queue(context, link, counters) {}

    Link link;
    ClusterQueue queue;
  };

  using Credits = std::array<unsigned, wire::kNumChannels>;

  /// Where the `route` register sends a destination's packets: to `first + (tag & spread)`.
  struct Route {
    unsigned first = 0;
    unsigned spread = 0;
  };

  /// Packets that move on at the next edge, one at most for each input or output.
  struct Stage {
    struct Entry {
      Ticket packet;
      unsigned place;
    };
    std::vector<Entry> entries;
    std::size_t size = 0;

    void push(Ticket packet, unsigned place) { entries[size++] = {packet, place}; }
    template <typename Visit>
    void drain(Visit visit) {
      for (std::size_t n = 0; n < size; ++n) visit(entries[n].packet, entries[n].place);
      size = 0;
    }
  };

  void power_on();
  void decode_routes();
  [[nodiscard]] unsigned route(Ticket packet, bool from_lane) const;
  void trim(Ticket& packet);
  void enter(Ticket packet, unsigned input);
  void grant(unsigned input, unsigned channel, const Routed& packet, Cycle now);
  void leave_on_port(Ticket packet, unsigned port, Cycle now);
  void drop(const Routed& packet);
  void supervise(Cycle now);
  [[nodiscard]] std::uint64_t selected_counter(Cycle now);

  const Shape& shape_;
  LocalWires& wires_;
  PacketStore& store_;
  unsigned cluster_;
  unsigned first_port_;  ///< In the machine's numbering.
  unsigned first_lane_;  ///< In the crossbar's.
  unsigned drop_sink_;
  Geometry geometry_;
  Registers registers_;
  Crossbar<Set> crossbar_;
  std::vector<Counters> counters_;                           ///< By output.
  std::vector<Credits> credits_;                             ///< By port.
  std::array<std::array<Route, wire::kMaxGpus>, 2> routes_;  ///< From a port, and from a lane.
  LaneContext context_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  Stage from_pins_;
  Stage to_ports_;
  Stage to_lanes_;
};

}  // namespace weft::sim::model
