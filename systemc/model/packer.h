#pragma once
#include <algorithm>

#include "model/link.h"
#include "model/packet_store.h"
#include "model/registers.h"
#include "weft/sim/ring.h"

namespace weft::sim::model {

/// Lays one lane's packets end to end in its link's flits (docs/wire-format.md, "Packed flits").
class Packer {
 public:
  /// Both references must outlive this.
  Packer(unsigned flit_words, Link& link, Counters& counters)
      : flit_words_(flit_words), link_(link), counters_(counters) {}

  [[nodiscard]] bool is_drained() const { return packets_.empty(); }

  /// Whether a packet may start at this edge.
  [[nodiscard]] bool is_free(Cycle now) const { return to_take_ == 0 && room(now) != 0; }

  /// Starts a packet at the edge that the next step() makes, and spends its credit.
  void start(Ticket packet);

  /// Issues a flit if it can, and takes in more of the last packet. Call it at every edge until it
  /// is drained.
  void step(Cycle now);

  /// The link has restarted, and what was left goes nowhere.
  void discard(PacketStore& store);

 private:
  static constexpr unsigned kRingFlits = 4;

  struct Packed {
    Ticket packet;
    unsigned words;  ///< Still to be issued.
  };

  /// The words that it can take in at this edge.
  [[nodiscard]] unsigned room(Cycle now) const {
    const unsigned flits = kRingFlits + (link_.next_issue() <= now ? 1 : 0);
    return std::min((flits * flit_words_) - level_, 2 * flit_words_);
  }
  void issue(unsigned words, Cycle now);

  unsigned flit_words_;
  Link& link_;
  Counters& counters_;
  Ring<Packed> packets_;
  unsigned level_ = 0;    ///< Words taken in and not yet issued.
  unsigned to_take_ = 0;  ///< Of the last packet.
};

}  // namespace weft::sim::model
