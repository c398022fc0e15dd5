#pragma once
#include <cstdint>

namespace weft::sim {

/// The seam between the simulator and one Verilated switch, which is built for each shape as a
/// loadable module. Pins are those of rtl/weft_switch.sv; an array pin points to its first element.
class VerilatedSwitch {
 public:
  struct Pins {
    std::uint8_t* rst_n;
    std::uint8_t* port_rx_valid;
    void* port_rx_packet;
    const std::uint8_t* port_rx_credit;
    const std::uint8_t* port_tx_valid;
    const void* port_tx_packet;
    std::uint8_t* port_tx_credit;
    const std::uint16_t* urgent_types;
    std::uint8_t* lane_tx_ready;
    const void* lane_tx_flit;
    const std::uint32_t* lane_tx_sideband;
    std::uint8_t* lane_rx_valid;
    void* lane_rx_flit;
    std::uint32_t* lane_rx_sideband;
    std::uint8_t* awvalid;
    const std::uint8_t* awready;
    std::uint16_t* awaddr;
    std::uint8_t* wvalid;
    const std::uint8_t* wready;
    std::uint32_t* wdata;
    std::uint8_t* wstrb;
    const std::uint8_t* bvalid;
    std::uint8_t* bready;
    const std::uint8_t* bresp;
    std::uint8_t* arvalid;
    const std::uint8_t* arready;
    std::uint16_t* araddr;
    const std::uint8_t* rvalid;
    std::uint8_t* rready;
    const std::uint32_t* rdata;
    const std::uint8_t* rresp;
  };

  virtual ~VerilatedSwitch() = default;

  [[nodiscard]] virtual Pins pins() = 0;

  /// One rising edge, which the waves show as `wave_cycle`. Returns null, or the assertion that
  /// failed.
  static constexpr std::int64_t kNoWaves = -1;
  virtual const char* clock(std::int64_t wave_cycle) = 0;

  /// These do nothing in a module built without waves, or without coverage.
  virtual bool open_waves(const char* path) = 0;
  virtual void write_coverage(const char* folder) = 0;

  /// The module's entry point. Every flop and memory starts with random contents, by `seed`.
  using Create = VerilatedSwitch*(std::uint64_t seed);
  static constexpr const char* kCreate = "weft_create_switch";
};

}  // namespace weft::sim
