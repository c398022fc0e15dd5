// Compiled with Verilator's output for one shape, by shape_cache.cpp.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>

#include "Vweft_switch.h"
#include "verilated_harness.h"
#include "verilated_switch.h"
#if VM_COVERAGE
#include "verilated_cov.h"
#endif
#if VM_TRACE
#include "verilated_fst_c.h"
#endif

namespace weft::sim {
namespace {

class Switch final : public VerilatedSwitch {
 public:
  explicit Switch(std::uint64_t seed) : context_(seed), top_(&context_) {}
  ~Switch() override {
    Verilated::threadContextp(&context_);
    top_.final();
  }

  Pins pins() override {
    return {.rst_n = &top_.rst_ni,
            .port_rx_valid = &top_.port_rx_valid_i[0],
            .port_rx_packet = &top_.port_rx_packet_i[0],
            .port_rx_credit = &top_.port_rx_credit_o[0],
            .port_tx_valid = &top_.port_tx_valid_o[0],
            .port_tx_packet = &top_.port_tx_packet_o[0],
            .port_tx_credit = &top_.port_tx_credit_i[0],
            .urgent_types = &top_.urgent_types_o,
            .lane_tx_ready = &top_.lane_tx_ready_i[0],
            .lane_tx_flit = &top_.lane_tx_flit_o[0],
            .lane_tx_sideband = &top_.lane_tx_sideband_o[0],
            .lane_rx_valid = &top_.lane_rx_valid_i[0],
            .lane_rx_flit = &top_.lane_rx_flit_i[0],
            .lane_rx_sideband = &top_.lane_rx_sideband_i[0],
            .awvalid = &top_.axil_awvalid_i,
            .awready = &top_.axil_awready_o,
            .awaddr = &top_.axil_awaddr_i,
            .wvalid = &top_.axil_wvalid_i,
            .wready = &top_.axil_wready_o,
            .wdata = &top_.axil_wdata_i,
            .wstrb = &top_.axil_wstrb_i,
            .bvalid = &top_.axil_bvalid_o,
            .bready = &top_.axil_bready_i,
            .bresp = &top_.axil_bresp_o,
            .arvalid = &top_.axil_arvalid_i,
            .arready = &top_.axil_arready_o,
            .araddr = &top_.axil_araddr_i,
            .rvalid = &top_.axil_rvalid_o,
            .rready = &top_.axil_rready_i,
            .rdata = &top_.axil_rdata_o,
            .rresp = &top_.axil_rresp_o};
  }

  const char* clock([[maybe_unused]] std::int64_t wave_cycle) override {
#ifdef WEFT_ASSERTIONS
    Verilated::threadContextp(&context_);
#endif
    for (const int level : {0, 1}) {
      top_.clk_i = level;
      top_.eval();
#if VM_TRACE
      // A cycle is a nanosecond: the inputs change, and half-way through the clock rises.
      if (wave_cycle != kNoWaves)
        waves_.dump(static_cast<std::uint64_t>((1000 * wave_cycle) + (500 * level)));
#endif
    }
    return failed_assertion("TOP.weft_switch.");
  }

  bool open_waves([[maybe_unused]] const char* path) override {
#if VM_TRACE
    top_.trace(&waves_, std::numeric_limits<int>::max());
    waves_.open(path);
    return waves_.isOpen();
#else
    return false;
#endif
  }

  void write_coverage([[maybe_unused]] const char* folder) override {
#if VM_COVERAGE
    std::string path = std::string(folder) + "/switch-XXXXXX.dat";
    const int file = mkstemps(path.data(), /*suffixlen=*/4);
    if (file < 0) return;
    close(file);
    context_.coveragep()->write(path.c_str());
#endif
  }

 private:
  SeededContext context_;
  Vweft_switch top_;
#if VM_TRACE
  VerilatedFstC waves_;
#endif
};

}  // namespace
}  // namespace weft::sim

extern "C" [[gnu::visibility("default")]] weft::sim::VerilatedSwitch* weft_create_switch(
    std::uint64_t seed) {
  return new weft::sim::Switch(seed);
}
