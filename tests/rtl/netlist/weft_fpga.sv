/// Gives the board's netlist the name and the ports of the FPGA top, so that `weft board --sim` can run
/// it. Only the clocks, the reset and the serial port lead anywhere.
module weft_fpga (
  input  logic clk_i, trunk_clk_i, rst_ni, uart_rx_i,
  output logic uart_tx_o,
  input  logic [319:0] commit_i, edited_i, trunk_m_axis_tready_i, trunk_s_axis_tvalid_i, trunk_s_axis_tdata_i,
  output logic [319:0] trunk_m_axis_tvalid_o, trunk_m_axis_tdata_o,
  input  logic s_axis_tvalid_i, s_axis_tdata_i, m_axis_tready_i, m_pause_i,
  output logic s_axis_tready_o, s_room_o, m_axis_tvalid_o, m_axis_tdata_o, urgent_types_o,
  input  logic axil_awvalid_i, axil_awaddr_i, axil_wvalid_i, axil_wdata_i, axil_wstrb_i, axil_bready_i,
  input  logic axil_arvalid_i, axil_araddr_i, axil_rready_i,
  output logic axil_awready_o, axil_wready_o, axil_bvalid_o, axil_bresp_o,
  output logic axil_arready_o, axil_rvalid_o, axil_rdata_o, axil_rresp_o
);
  weft_ecpix5 board (.clk_100mhz_i(1'b0), .uart_rx_i, .uart_tx_o, .red_no(), .green_no());
endmodule
