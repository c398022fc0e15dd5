/// The FPGA top on a LambdaConcept ECPIX-5 85F: the switches at 50 MHz, their trunk inside the chip at
/// 60 MHz, and the registers on the board's USB serial port. The testers stand in for GPUs.
module weft_ecpix5 #(
  parameter int unsigned Gpus   = 1,  // On each switch.
  parameter logic [31:0] Commit = '0,
  parameter bit          Edited = 1'b1
) (
  input  logic clk_100mhz_i,
  input  logic uart_rx_i,
  output logic uart_tx_o,
  output logic red_no,   // Lit in reset.
  output logic green_no  // Blinks with the switches' clock.
);
  localparam int unsigned NumPorts = 2 * Gpus;
  localparam int unsigned SlotBits = 160;

  logic clk, trunk_clk, locked, running;
  logic [25:0] age_q;
  logic rst_nq;

  weft_ecpix5_clocks clocks (.clk_100mhz_i, .clk_o(clk), .trunk_clk_o(trunk_clk), .locked_o(locked));
  weft_synchronizer lock (.clk_i(clk), .value_i(locked), .value_o(running));

  // An ECP5's flops are zero after configuration.
  always_ff @(posedge clk) begin
    age_q  <= running ? age_q + 1'b1 : '0;
    rst_nq <= running && (rst_nq || age_q[4]);
  end

  assign red_no = rst_nq;
  assign green_no = !age_q[25];

  logic [1:0] slot_valid;
  logic [1:0][SlotBits-1:0] slot;

  /* verilator lint_off PINCONNECTEMPTY */  // The board has no GPU and no AXI manager.
  weft_fpga #(.Gpus(Gpus)) top (
    .clk_i                (clk),
    .trunk_clk_i          (trunk_clk),
    .rst_ni               (rst_nq),
    .commit_i             (Commit),
    .edited_i             (Edited),
    .uart_rx_i,
    .uart_tx_o,
    .s_axis_tvalid_i      ('0),
    .s_axis_tready_o      (),
    .s_axis_tdata_i       ('0),
    .s_room_o             (),
    .m_axis_tvalid_o      (),
    .m_axis_tready_i      ({NumPorts{1'b1}}),
    .m_axis_tdata_o       (),
    .m_pause_i            ('0),
    .urgent_types_o       (),
    .trunk_m_axis_tvalid_o(slot_valid),
    .trunk_m_axis_tready_i('1),
    .trunk_m_axis_tdata_o (slot),
    .trunk_s_axis_tvalid_i({slot_valid[0], slot_valid[1]}),
    .trunk_s_axis_tdata_i ({slot[0], slot[1]}),
    .axil_awvalid_i       (1'b0),
    .axil_awready_o       (),
    .axil_awaddr_i        ('0),
    .axil_wvalid_i        (1'b0),
    .axil_wready_o        (),
    .axil_wdata_i         ('0),
    .axil_wstrb_i         ('0),
    .axil_bvalid_o        (),
    .axil_bready_i        (1'b0),
    .axil_bresp_o         (),
    .axil_arvalid_i       (1'b0),
    .axil_arready_o       (),
    .axil_araddr_i        ('0),
    .axil_rvalid_o        (),
    .axil_rready_i        (1'b0),
    .axil_rdata_o         (),
    .axil_rresp_o         ()
  );
  /* verilator lint_on PINCONNECTEMPTY */
endmodule
