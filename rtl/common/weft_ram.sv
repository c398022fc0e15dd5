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

`ifdef VERILATOR
  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= entries_q[read_address_i];
    // Only this block touches the array, so a blocking write means the same. It saves a copy of
    // every packet, but synthesis would infer no memory from it.
    /* verilator lint_off BLKSEQ */
    if (write_i) entries_q[write_address_i] = write_data_i;
    /* verilator lint_on BLKSEQ */
  end
`else
  // The switch moves words, so bit n of one word meets only bit n of others. Stored side by side,
  // they share a block RAM, and their wires stay in one part of the chip.
  logic [Width-1:0] written, read_q;

  for (genvar n = 0; n < Width; n++) begin : g_bit
    localparam int unsigned Bit = n % 32, Spare = Width % 32;
    localparam int unsigned Place = Bit * (Width / 32) + (Bit < Spare ? Bit : Spare) + n / 32;
    assign written[Place] = write_data_i[n];
    assign read_data_o[n] = read_q[Place];
  end

  always_ff @(posedge clk_i) begin
    if (read_i) read_q <= entries_q[read_address_i];
    if (write_i) entries_q[write_address_i] <= written;
  end
`endif
endmodule
