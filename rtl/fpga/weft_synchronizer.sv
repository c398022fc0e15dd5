/// Brings signals into `clk_i`'s domain, two edges later. Each must come straight from a flop or a pin,
/// and bits that belong together may change only one at a time. weft_fpga.xdc has the constraints.
module weft_synchronizer #(
  parameter int unsigned Width = 1
) (
  input  logic             clk_i,
  input  logic [Width-1:0] value_i,
  output logic [Width-1:0] value_o
);
  (* async_reg = "true", keep *) logic [Width-1:0] unsettled_q, settled_q;

  always_ff @(posedge clk_i) {settled_q, unsettled_q} <= {unsettled_q, value_i};

  assign value_o = settled_q;
endmodule
