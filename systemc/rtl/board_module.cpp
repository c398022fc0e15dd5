// Compiled with Verilator's output for the FPGA top, by shape_cache.cpp.
#include <algorithm>
#include <map>

#include "Vweft_fpga.h"
#include "verilated_board.h"
#include "verilated_harness.h"

#define WEFT_PIN(name)                                                        \
  {                                                                           \
    #name, { reinterpret_cast<std::uint8_t*>(&top_.name), sizeof(top_.name) } \
  }

namespace weft::sim {
namespace {

class Board final : public VerilatedBoard {
 public:
  explicit Board(std::uint64_t seed) : context_(seed), top_(&context_) {
    for (const auto& [name, bytes] : pins_) std::ranges::fill(bytes, 0);
    top_.clk_i = 0;
    top_.trunk_clk_i = 0;
    top_.uart_rx_i = 1;
    context_.assertOn(false);
    top_.eval();
  }
  ~Board() override { top_.final(); }

  std::span<std::uint8_t> pin(std::string_view name) override {
    const auto found = pins_.find(name);
    return found == pins_.end() ? std::span<std::uint8_t>() : found->second;
  }

  void settle() override { top_.eval(); }

  // Nothing acts on a falling edge, so each clock falls with the other's rise.
  const char* rise(Clock clock) override {
    CData& rising = clock == Clock::kTrunk ? top_.trunk_clk_i : top_.clk_i;
    const bool was_high = rising != 0;
    top_.clk_i = 0;
    top_.trunk_clk_i = 0;
    if (was_high) top_.eval();
    if (top_.rst_ni != 0 && !context_.assertOn()) context_.assertOn(true);
    rising = 1;
    top_.eval();
    return failed_assertion("TOP.weft_fpga.");
  }

 private:
  SeededContext context_;
  Vweft_fpga top_;
  std::map<std::string_view, std::span<std::uint8_t>> pins_{WEFT_PIN(rst_ni),
                                                            WEFT_PIN(commit_i),
                                                            WEFT_PIN(edited_i),
                                                            WEFT_PIN(uart_rx_i),
                                                            WEFT_PIN(uart_tx_o),
                                                            WEFT_PIN(s_axis_tvalid_i),
                                                            WEFT_PIN(s_axis_tready_o),
                                                            WEFT_PIN(s_axis_tdata_i),
                                                            WEFT_PIN(s_room_o),
                                                            WEFT_PIN(m_axis_tvalid_o),
                                                            WEFT_PIN(m_axis_tready_i),
                                                            WEFT_PIN(m_axis_tdata_o),
                                                            WEFT_PIN(m_pause_i),
                                                            WEFT_PIN(urgent_types_o),
                                                            WEFT_PIN(trunk_m_axis_tvalid_o),
                                                            WEFT_PIN(trunk_m_axis_tready_i),
                                                            WEFT_PIN(trunk_m_axis_tdata_o),
                                                            WEFT_PIN(trunk_s_axis_tvalid_i),
                                                            WEFT_PIN(trunk_s_axis_tdata_i),
                                                            WEFT_PIN(axil_awvalid_i),
                                                            WEFT_PIN(axil_awready_o),
                                                            WEFT_PIN(axil_awaddr_i),
                                                            WEFT_PIN(axil_wvalid_i),
                                                            WEFT_PIN(axil_wready_o),
                                                            WEFT_PIN(axil_wdata_i),
                                                            WEFT_PIN(axil_wstrb_i),
                                                            WEFT_PIN(axil_bvalid_o),
                                                            WEFT_PIN(axil_bready_i),
                                                            WEFT_PIN(axil_bresp_o),
                                                            WEFT_PIN(axil_arvalid_i),
                                                            WEFT_PIN(axil_arready_o),
                                                            WEFT_PIN(axil_araddr_i),
                                                            WEFT_PIN(axil_rvalid_o),
                                                            WEFT_PIN(axil_rready_i),
                                                            WEFT_PIN(axil_rdata_o),
                                                            WEFT_PIN(axil_rresp_o)};
};

}  // namespace
}  // namespace weft::sim

extern "C" [[gnu::visibility("default")]] weft::sim::VerilatedBoard* weft_create_board(
    std::uint64_t seed) {
  return new weft::sim::Board(seed);
}
