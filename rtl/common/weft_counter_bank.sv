`include "weft_assert.svh"

/// Sixteen wide counters that keep their totals in memories and share one adder. Each gathers events
/// in a few flops until the adder comes round to it, which takes 24 cycles at most. A read borrows the
/// adder, so it is exact. A total's high part follows its low part by a cycle.
module weft_counter_bank
  import weft_pkg::*;
#(
  parameter logic [15:0][3:0] Bits = {16{4'd5}}  // Of each counter's flops; with none it stays zero.
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  events_t    events_i[16],
  input  logic       read_i,   // In one cycle of three at most.
  input  logic [3:0] index_i,
  output count_t     count_o   // In the cycle after `read_i`: the events before that.
);
  typedef logic [$bits(count_t)-$bits(events_t)-1:0] high_t;

  events_t gathered[16];
  logic [3:0] scan_q, index, index_q;
  logic first_round_q;  // The memories are not yet written from `scan_q` on.
  logic blank, blank_q, carry, carry_q, write_q;
  events_t stored_low, low, low_q;
  high_t stored_high, high;

  assign index = read_i ? index_i : scan_q;
  assign blank = first_round_q && index >= scan_q;
  assign {carry, low} = {1'b0, blank ? '0 : stored_low} + gathered[index];
  assign high = blank_q ? '0 : stored_high + high_t'(carry_q);
  assign count_o = {high, low_q};

  weft_register_file #(.Width($bits(events_t)), .Depth(16)) lows (
    .clk_i,
    .write_i        (!read_i),
    .write_address_i(scan_q),
    .write_data_i   (low),
    .read_address_i (index),
    .read_data_o    (stored_low)
  );

  weft_register_file #(.Width($bits(high_t)), .Depth(16)) highs (
    .clk_i,
    .write_i        (write_q),
    .write_address_i(index_q),
    .write_data_i   (high),
    .read_address_i (index_q),
    .read_data_o    (stored_high)
  );

  always_ff @(posedge clk_i) begin
    {index_q, blank_q, carry_q, low_q, write_q} <= {index, blank, carry, low, !read_i};
    if (!rst_ni) begin
      scan_q <= '0;
      first_round_q <= 1'b1;
    end else if (!read_i) begin
      scan_q <= scan_q + 1'b1;
      if (scan_q == '1) first_round_q <= 1'b0;
    end
  end

  for (genvar n = 0; n < 16; n++) begin : g_counter
    localparam int unsigned Width = 32'(Bits[n]);

    if (Width != 0) begin : g_present
      logic [Width-1:0] gathered_q;
      logic [$bits(events_t):0] sum;

      assign sum = {1'b0, !read_i && scan_q == n ? '0 : gathered[n]} + events_i[n];
      assign gathered[n] = events_t'(gathered_q);

      always_ff @(posedge clk_i) gathered_q <= rst_ni ? sum[Width-1:0] : '0;

      `WEFT_ASSERT(loses_no_event, sum >> Width == '0)
    end else begin : g_absent
      assign gathered[n] = '0;
    end
  end
endmodule
