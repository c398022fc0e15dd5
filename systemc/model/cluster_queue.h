#pragma once
#include <array>

#include "model/arbiters.h"
#include "model/crossbar.h"
#include "model/geometry.h"
#include "model/link.h"
#include "model/packer.h"
#include "model/packet_store.h"
#include "model/registers.h"
#include "model/trim_scores.h"

namespace weft::sim::model {

/// One lane's queues by type, which it pools, sequences, and stitches or packs into its link
/// (docs/wire-format.md, "The cluster queue").
class ClusterQueue {
 public:
  /// All three must outlive this.
  ClusterQueue(const LaneContext& context, Link& link, Counters& counters);

  /// The crossbar's room that a packet needs: its type's queue, for its kind.
  [[nodiscard]] static unsigned room(Ticket packet) {
    return packet.type() + (packet.urgent() ? kUrgentRooms : 0);
  }
  [[nodiscard]] Rooms closed_rooms() const;

  /// A grant spends a slot, and its packet enters one edge later.
  void reserve(Ticket packet);
  void enter(Ticket packet, Cycle now);

  /// Does what is due at this edge. Returns the next edge at which something may be, unless a
  /// packet, a credit or a register write comes first.
  [[nodiscard]] Cycle step(Cycle now);

  /// The first edge at which a packet that has just entered could start.
  [[nodiscard]] Cycle first_chance() const { return link_.is_packing() ? 0 : link_.next_issue(); }

  /// Returns to the state after reset.
  void discard();

 private:
  static constexpr unsigned kUrgentRooms = 16;
  static constexpr unsigned kShortsInARow = 2;
  static constexpr unsigned kMostPasses = 3;

  struct Queue {
    Ring<Ticket> packets;
    unsigned spent = 0;  ///< Slots of its packets, of one granted and of a piece yet to leave.
    Cycle closes = 0;    ///< The end of its window.
    Cycle emptied = 0;
  };

  /// The heads as one edge sees them.
  struct Heads {
    std::array<TypeSet, wire::kNumChannels> in_channel;
    TypeSet ready = 0;
    TypeSet two_credits = 0;
  };

  struct State {
    std::array<Queue, wire::kNumTypes + 1> queues;
    TypeSet occupied = 0;  ///< With a head.
    TypeSet in_use = 0;    ///< With a slot spent.
    TypeSet full = 0;
    TypeSet urgent = 0;       ///< Whose packets are.
    TypeSet in_window = 0;    ///< Whose window may still be open.
    TypeSet held_before = 0;  ///< Whose head is counted as pooled.
    RuleOfEight rule;
    std::array<Turn<TypeSet>, 2> turns;  ///< Of data and of urgent heads.
    unsigned piece_type = 0;
    Cycle piece_leaves = kNever;
    unsigned shorts = 0;  ///< Packed since the last long packet, up to kShortsInARow.
    unsigned passes = 0;  ///< Data packed since the last that went in its turn, up to kMostPasses.
    TrimScores scores;
  };

  void adapt(Ticket& read, Cycle now);
  [[nodiscard]] Cycle step_packed(Cycle now);
  [[nodiscard]] Heads look(Cycle now);
  [[nodiscard]] unsigned channel_of(unsigned type) const;
  /// The head that `type`'s would share a flit with: a partner's type, its own for the twin, or 0.
  [[nodiscard]] unsigned companion(const Heads& heads, unsigned type) const;
  /// Lowers `wake` to the end of the first window that holds a head.
  [[nodiscard]] TypeSet pool(const Heads& heads, Cycle now, Cycle& wake);
  /// Chooses what to pack, with a preference for the length that is due.
  [[nodiscard]] unsigned interleave(TypeSet ready);
  /// A turn stays with a head that is `waiting`.
  [[nodiscard]] unsigned sequence(TypeSet able, TypeSet waiting);
  void issue(unsigned winner, unsigned other, Cycle now);
  Ticket pop(unsigned type);
  void free_slot(unsigned type, Cycle now);

  const Geometry& geometry_;
  const Registers& registers_;
  PacketStore& store_;
  Link& link_;
  Counters& counters_;
  Packer packer_;
  State state_;
};

}  // namespace weft::sim::model
