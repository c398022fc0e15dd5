#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "weft/system/system.h"

namespace weft::sim {

class VerilatedBoard;

struct BoardOptions {
  System system;
  std::uint64_t seed = 1;
  std::uint32_t commit = 0;
  bool is_edited = true;

  // Faults, at the pins.
  bool trunk_is_open = false;
  bool trunk_clock_is_stopped = false;
  bool trunk_is_noisy = false;
  bool serial_is_noisy = false;
};

/// The Verilated FPGA top with its two clocks, its reset and the trunk's wires. As on the ECPIX-5,
/// a trunk of a flit a cycle gets a clock that is a fifth faster than the switches'.
class BoardCircuit {
 public:
  /// Throws InputError if the top cannot have this system's shape, and Verilates it if need be.
  static void prepare(const System& system);

  /// Comes out of reset. Use it from this thread only.
  explicit BoardCircuit(const BoardOptions& options);
  ~BoardCircuit();
  BoardCircuit(const BoardCircuit&) = delete;
  BoardCircuit& operator=(const BoardCircuit&) = delete;

  /// The bytes of one of the top's ports, lowest first.
  [[nodiscard]] std::span<std::uint8_t> pin(std::string_view name);

  /// Lets the outputs follow the inputs.
  void settle();

  /// A cycle of the switches' clock, and the trunk's edges in it. Throws RunError if an assertion
  /// fails.
  void cycle();

 private:
  void trunk_edge();

  BoardOptions options_;
  std::unique_ptr<VerilatedBoard> top_;
  std::span<std::uint8_t> slots_out_, slots_in_, valid_out_, valid_in_;
  std::size_t slot_bytes_;
  std::uint64_t trunk_rate_;
  std::uint64_t trunk_phase_ = 0;
  std::uint64_t trunk_edges_ = 0;
};

}  // namespace weft::sim
