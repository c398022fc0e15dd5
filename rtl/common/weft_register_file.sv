/// A small memory with one write port and one read port that has no register. A read in the cycle
/// of a write to the same address gives the old data.
module weft_register_file #(
  parameter  int unsigned Width       = 8,
  parameter  int unsigned Depth       = 2,
  localparam int unsigned AddressBits = $clog2(Depth)
) (
  input  logic                   clk_i,
  input  logic                   write_i,
  input  logic [AddressBits-1:0] write_address_i,
  input  logic [Width-1:0]       write_data_i,
  input  logic [AddressBits-1:0] read_address_i,
  output logic [Width-1:0]       read_data_o
);
  logic [Width-1:0] entries_q[Depth];

  assign read_data_o = entries_q[read_address_i];

  always_ff @(posedge clk_i) if (write_i) entries_q[write_address_i] <= write_data_i;
endmodule
