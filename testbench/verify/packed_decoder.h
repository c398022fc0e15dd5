#pragma once
#include <vector>

#include "slot.h"

namespace weft::testbench::verify {

/// Turns packed flits back into packets, word by word, and checks their padding.
class PackedDecoder {
 public:
  /// What a flit held.
  struct Step {
    struct Start {
      Packet header;
      unsigned word;
    };

    std::vector<Start> started;
    std::vector<Packet> ended;
    bool padded = false;
  };

  /// The result lasts until the next call.
  const Step& take(Time time, Flit flit);

  /// Whether the next flit starts with a packet.
  [[nodiscard]] bool idle() const { return words_ == 0; }
  void restart() { words_ = 0; }

 private:
  Step step_;
  Packet packet_;
  unsigned words_ = 0;  ///< So far.
};

}  // namespace weft::testbench::verify
