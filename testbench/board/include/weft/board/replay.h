#pragma once
#include <cstdint>
#include <functional>
#include <vector>

#include "weft/firmware/board.h"
#include "weft/system/recording.h"

namespace weft::testbench::board {

/// The packets that entered and left each port in a simulation, laid end to end.
class Traffic final : public PacketTap {
 public:
  using Words = std::vector<std::uint32_t>;

  explicit Traffic(unsigned ports) : in(ports), out(ports) {}

  void entered(unsigned port, std::span<const std::uint32_t> words) override;
  void left(unsigned port, std::span<const std::uint32_t> words) override;

  std::vector<Words> in;
  std::vector<Words> out;
  std::uint64_t packets = 0;
  std::uint64_t words_in = 0;
};

/// Plays what entered into a board that has been booted with `policy`, and compares what comes out
/// with what left: each packet, in the order that the wire format promises. Throws RunError at the
/// first difference. `progress` is told how many packets have matched.
void replay(firmware::Board& board, const firmware::Policy& policy, const Traffic& traffic,
            const std::function<void(std::uint64_t)>& progress);

}  // namespace weft::testbench::board
