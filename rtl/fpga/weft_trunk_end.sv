/// Carries a lane's slots between the switch's clock and the trunk's. A slot that arrives while the
/// crossing is full is lost, which the link layer mends like any other loss.
module weft_trunk_end #(
  parameter int unsigned SlotBits = 160
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  logic                loopback_i,  // These two come from flops.
  input  logic                cut_i,
  output logic                tx_ready_o,
  input  logic [SlotBits-1:0] tx_slot_i,
  output logic                rx_valid_o,
  output logic [SlotBits-1:0] rx_slot_o,
  input  logic                trunk_clk_i,
  input  logic                trunk_rst_ni,
  output logic                trunk_tx_valid_o,
  input  logic                trunk_tx_ready_i,
  output logic [SlotBits-1:0] trunk_tx_slot_o,
  input  logic                trunk_rx_valid_i,
  input  logic [SlotBits-1:0] trunk_rx_slot_i
);
  logic loopback, cut, leaving, unused_room;

  weft_synchronizer #(.Width(2)) settings (
    .clk_i  (trunk_clk_i),
    .value_i({loopback_i, cut_i}),
    .value_o({loopback, cut})
  );

  weft_crossing #(.Width(SlotBits)) outwards (
    .in_clk_i   (clk_i),
    .in_rst_ni  (rst_ni),
    .in_valid_i (1'b1),
    .in_ready_o (tx_ready_o),
    .in_data_i  (tx_slot_i),
    .out_clk_i  (trunk_clk_i),
    .out_rst_ni (trunk_rst_ni),
    .out_valid_o(leaving),
    .out_ready_i(trunk_tx_ready_i || loopback),
    .out_data_o (trunk_tx_slot_o)
  );

  assign trunk_tx_valid_o = leaving && !loopback;

  weft_crossing #(.Width(SlotBits)) inwards (
    .in_clk_i   (trunk_clk_i),
    .in_rst_ni  (trunk_rst_ni),
    .in_valid_i (!cut && (loopback ? leaving : trunk_rx_valid_i)),
    .in_ready_o (unused_room),
    .in_data_i  (loopback ? trunk_tx_slot_o : trunk_rx_slot_i),
    .out_clk_i  (clk_i),
    .out_rst_ni (rst_ni),
    .out_valid_o(rx_valid_o),
    .out_ready_i(1'b1),
    .out_data_o (rx_slot_o)
  );
endmodule
