`include "proof.svh"

/// weft_pool and weft_scheduler hold a head only within the window that opened when its queue stopped
/// being empty, and never an urgent one. When all that could go are past holding, one of them goes.
/// The window may change at any time. `allowed_i` stands for the lane's other reasons not to pool.
module pool_proof
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4
) (
  input logic       clk_i,
  input logic [9:0] window_cycles_i,
  input logic       never_idle_i,
  input logic       free_i,
  input queues_t    valid_i,
  input queues_t    urgent_i,
  input queues_t    two_i,
  input queues_t    allowed_i,
  input channels_t  one_credit_i,
  input channels_t  two_credits_i
);
  queues_t valid, open, held, leaving;
  queue_t parent;
  logic rst_ni;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  assign valid = rst_ni ? valid_i & queues_t'(KnownTypes) : '0;

  weft_pool pool (.clk_i, .window_cycles_i, .occupied_i(valid), .open_o(open));

  weft_scheduler #(.FlitWords(FlitWords)) scheduler (
    .clk_i, .rst_ni, .stitch_i(1'b1), .free_i, .valid_i(valid), .urgent_i, .two_i(two_i & valid),
    .may_wait_i(open & allowed_i), .one_credit_i, .two_credits_i(two_credits_i & one_credit_i),
    .pack_i(1'b0), .never_idle_i, .held_o(held), .turn_o(parent), .leaving_o(leaving),
    .two_leaving_o(), .spend_o(), .spend_two_o(), .parent_o(), .rider_o()
  );

  `WEFT_ASSERT(never_holds_an_urgent_head, (held & urgent_i) == '0)
  `WEFT_ASSERT(adapt_holds_only_beside_a_start, !never_idle_i || held == '0 || parent != '0)

  for (genvar t = 1; t <= NumTypes; t++) begin : g_type
    logic [9:0] left_q;
    logic ready;

    assign ready = free_i && valid[t] && one_credit_i[{urgent_i[t], ResponseTypes[t]}];

    always_ff @(posedge clk_i) left_q <= valid[t] ? left_q - 10'(left_q != '0) : window_cycles_i;

    `WEFT_ASSERT(holds_only_within_the_window, !held[t] || left_q != '0)
    `WEFT_ASSERT(sends_what_it_does_not_hold, !ready || held[t] || parent != '0)

    for (genvar b = 0; b < 10; b++) begin : g_bit
      `WEFT_ASSERT(lemma_timer, pool.g_bit[b].left_q[t] == left_q[b])
    end
  end

  logic [2:0] held_q;  // A read response, in each of the last cycles.
  always_ff @(posedge clk_i) held_q <= rst_ni ? {held_q[1:0], held[queue_t'(ReadResponse)]} : '0;

  `WEFT_COVER(held_and_then_sent_alone, held_q == '1 && parent == queue_t'(ReadResponse) &&
              allowed_i == '1 && urgent_i == '0 && two_i == '0 && leaving == queues_t'(1) << parent)
endmodule
