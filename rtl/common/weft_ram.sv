/// A memory with one write port and one registered read port. The read data stay until the next
/// read. Nothing reads and writes one address in the same cycle.
module weft_ram #(
  parameter  int unsigned Width       = 32,
  parameter  int unsigned Depth       = 2,
  localparam int unsigned AddressBits = $clog2(Depth)
) (
  input  logic                   clk_i,
  input  logic                   write_i,
  input  logic [AddressBits-1:0] write_address_i,
  input  logic [Width-1:0]       write_data_i,
  input  logic                   read_i,
  input  logic [AddressBits-1:0] read_address_i,
  output logic [Width-1:0]       read_data_o
);
  // Without the attribute, Yosys puts a bypass as wide as the memory beside each block RAM.
  (* no_rw_check *) logic [Width-1:0] entries_q[Depth];

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= entries_q[read_address_i];
`ifdef VERILATOR
    // Only this block touches the array, so a blocking write means the same. It saves a copy of
    // every packet, but synthesis would infer no memory from it.
    /* verilator lint_off BLKSEQ */
    if (write_i) entries_q[write_address_i] = write_data_i;
    /* verilator lint_on BLKSEQ */
`else
    if (write_i) entries_q[write_address_i] <= write_data_i;
`endif
  end
endmodule
