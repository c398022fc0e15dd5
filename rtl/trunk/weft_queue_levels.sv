`include "weft_assert.svh"

/// Counts the packets in each queue of weft_cluster_queue, and keeps flags that need no logic to read.
module weft_queue_levels
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4,
  parameter int unsigned Entries   = 1024
) (
  input  logic    clk_i,
  input  logic    rst_ni,
  input  queues_t pushed_i,
  input  queues_t leaving_i,  // One packet or two. Both may come late in the cycle.
  input  queues_t two_leaving_i,
  output queues_t one_o,      // Queues with at least one packet.
  output queues_t two_o,
  output queues_t full_o,
  output queues_t last_slot_o
);
  // The queues in which the depth, less `minus`, has a one when shifted right by `b`: in bit 0, or
  // with `anywhere` in any.
  function automatic queues_t depth_bit(int unsigned minus, int unsigned b, bit anywhere);
    for (int unsigned t = 0; t < NumQueues; t++) begin
      int unsigned shifted = (queue_depth(t, FlitWords, Entries) - minus) >> b;
      depth_bit[t] = KnownTypes[t] && (anywhere ? shifted != 0 : shifted[0]);
    end
  endfunction

  localparam int unsigned CountBits = $clog2(Entries / NumTypes + 1);
  localparam queues_t Known = queues_t'(KnownTypes);
  localparam queues_t OneDeep = Known & ~depth_bit(0, 1, 1'b1);

  // The queues' counts, stored by bit: one vector operation steps them all. What leaves reaches them
  // a cycle late; in its own cycle it only picks the flags.
  queues_t left_q, two_left_q, odd, falling;

  assign odd = left_q & ~two_left_q;
  assign falling = two_left_q | odd & ~pushed_i;

  for (genvar b = 0; b < CountBits + 2; b++) begin : g_bit
    localparam queues_t Used = depth_bit(0, b, 1'b1);
    localparam queues_t OfFull = depth_bit(0, b, 1'b0);
    localparam queues_t OfOneShort = depth_bit(1, b, 1'b0);
    queues_t count_d, count_q, step, carry;
    queues_t not_full, not_one_short, four;  // As far as the bits up to this one show.

    assign count_d = (count_q ^ step ^ carry) & Used;
    always_ff @(posedge clk_i) count_q <= rst_ni ? count_d : '0;

    if (b == 0) begin : g_lowest
      assign {step, carry, four} = {pushed_i ^ odd, queues_t'(0), queues_t'(0)};
      assign not_full = count_d ^ OfFull;
      assign not_one_short = count_d ^ OfOneShort;
    end else begin : g_higher
      assign step = falling;
      assign carry = g_bit[b-1].count_q & g_bit[b-1].step |
          g_bit[b-1].carry & (g_bit[b-1].count_q | g_bit[b-1].step);
      assign four = g_bit[b-1].four | (b < 2 ? '0 : count_d);
      assign not_full = g_bit[b-1].not_full | count_d ^ OfFull;
      assign not_one_short = g_bit[b-1].not_one_short | count_d ^ OfOneShort;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {left_q, two_left_q, one_o, two_o, full_o} <= '0;
      last_slot_o <= OneDeep;
    end else begin
      automatic queues_t four = g_bit[CountBits+1].four;
      automatic queues_t three = four | g_bit[1].count_d & g_bit[0].count_d;
      automatic queues_t two = four | g_bit[1].count_d;
      automatic queues_t one = two | g_bit[0].count_d;
      automatic queues_t full = Known & ~g_bit[CountBits+1].not_full;
      automatic queues_t one_short = Known & ~g_bit[CountBits+1].not_one_short;
      left_q <= leaving_i;
      two_left_q <= two_leaving_i;
      one_o <= three | two & ~two_leaving_i | one & ~leaving_i;
      two_o <= four | three & ~two_leaving_i | two & ~leaving_i;
      full_o <= full & ~leaving_i;
      last_slot_o <= full & leaving_i & ~two_leaving_i | one_short & ~leaving_i;
    end
  end

  `WEFT_ASSERT(no_overflow, (pushed_i & full_o) == '0)
  `WEFT_ASSERT(no_underflow, (leaving_i & ~one_o | two_leaving_i & ~two_o) == '0)
endmodule
