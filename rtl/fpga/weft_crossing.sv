/// A queue of eight between two unrelated clocks, with Gray-coded pointers. It moves an entry in
/// every cycle of the slower one. The two resets must overlap for four cycles of each clock.
module weft_crossing #(
  parameter int unsigned Width = 32
) (
  input  logic             in_clk_i,
  input  logic             in_rst_ni,
  input  logic             in_valid_i,
  output logic             in_ready_o,
  input  logic [Width-1:0] in_data_i,
  input  logic             out_clk_i,
  input  logic             out_rst_ni,
  output logic             out_valid_o,
  input  logic             out_ready_i,
  output logic [Width-1:0] out_data_o
);
  typedef logic [3:0] pointer_t;

  function automatic pointer_t gray(pointer_t count);
    return count ^ count >> 1;
  endfunction

  pointer_t write_q, write_gray_q, write_seen, read_q, read_gray_q, read_seen;
  (* keep *) logic [Width-1:0] crossed_q;  // Loads only entries that were written two edges before.
  logic [Width-1:0] head;
  logic push, fetch;

  weft_synchronizer #(.Width(4)) writes (.clk_i(out_clk_i), .value_i(write_gray_q), .value_o(write_seen));
  weft_synchronizer #(.Width(4)) reads (.clk_i(in_clk_i), .value_i(read_gray_q), .value_o(read_seen));

  weft_register_file #(.Width(Width), .Depth(8)) entries (
    .clk_i          (in_clk_i),
    .write_i        (push),
    .write_address_i(write_q[2:0]),
    .write_data_i   (in_data_i),
    .read_address_i (read_q[2:0]),
    .read_data_o    (head)
  );

  assign in_ready_o = write_gray_q != (read_seen ^ 4'b1100);
  assign push = in_valid_i && in_ready_o;
  assign fetch = read_gray_q != write_seen && (out_ready_i || !out_valid_o);
  assign out_data_o = crossed_q;

  always_ff @(posedge in_clk_i) begin
    if (!in_rst_ni) {write_q, write_gray_q} <= '0;
    else if (push) {write_q, write_gray_q} <= {write_q + 1'b1, gray(write_q + 1'b1)};
  end

  always_ff @(posedge out_clk_i) begin
    if (!out_rst_ni) {read_q, read_gray_q} <= '0;
    else if (fetch) {read_q, read_gray_q} <= {read_q + 1'b1, gray(read_q + 1'b1)};
    out_valid_o <= out_rst_ni && (fetch || out_valid_o && !out_ready_i);
    if (fetch) crossed_q <= head;
  end
endmodule
