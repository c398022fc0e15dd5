#pragma once
#include <cstdint>
#include <span>
#include <string_view>

namespace weft::sim {

/// The seam between a simulation and the Verilated FPGA top, which is a loadable module. Use it
/// from the thread that made it.
class VerilatedBoard {
 public:
  enum class Clock : std::uint8_t { kSwitches, kTrunk };

  virtual ~VerilatedBoard() = default;

  /// The bytes of a port of rtl/fpga/weft_fpga.sv, lowest first; empty if there is none of that
  /// name. Inputs start at zero, and `uart_rx_i` at one.
  [[nodiscard]] virtual std::span<std::uint8_t> pin(std::string_view name) = 0;

  /// Lets the outputs follow the inputs, without an edge.
  virtual void settle() = 0;

  /// One rising edge. Returns null, or the assertion that failed. Those are off until the first
  /// reset has ended.
  virtual const char* rise(Clock clock) = 0;

  /// The module's entry point. Every flop and memory starts with random contents, by `seed`.
  using Create = VerilatedBoard*(std::uint64_t seed);
  static constexpr const char* kCreate = "weft_create_board";
};

}  // namespace weft::sim
