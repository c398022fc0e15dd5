`include "proof.svh"

/// While weft_scheduler packs, its preference for one length starves no head: the head whose turn it
/// is sees at most MostPassed other data packets leave at edges where it could have. Credits come and
/// go freely, and so do all other heads.
module interleave_proof
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4
) (
  input logic      clk_i,
  input logic      free_i,
  input queues_t   valid_i,
  input queues_t   urgent_i,
  input channels_t one_credit_i,
  input queue_t    kind_i
);
  localparam logic [2:0] MostPassed = 3'd3;

  queues_t valid, urgent, watched, turn, ahead;
  queue_t parent, kind_q;
  logic [2:0] passed_q;
  logic rst_ni, has_turn, passed;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  assign watched = queues_t'(1) << kind_q & queues_t'(KnownTypes);
  assign valid = valid_i & queues_t'(KnownTypes) | watched;
  assign urgent = urgent_i & ~watched;

  weft_scheduler #(.FlitWords(FlitWords)) scheduler (
    .clk_i, .rst_ni, .stitch_i(1'b0), .pack_i(1'b1), .never_idle_i(1'b0), .free_i, .valid_i(valid),
    .urgent_i(urgent), .two_i('0), .may_wait_i('0), .one_credit_i, .two_credits_i('0),
    .held_o(), .turn_o(parent), .leaving_o(), .two_leaving_o(), .spend_o(), .spend_two_o(),
    .parent_o(), .rider_o()
  );

  assign turn = scheduler.arbiter.turn_q[0];
  assign ahead = valid & ~urgent & ((valid & ~urgent & turn) != '0 ? turn : '1);
  assign has_turn = watched != '0 && (ahead & -ahead) == watched;
  assign passed = has_turn && one_credit_i[{1'b0, ResponseTypes[5'(kind_q)]}] &&
      parent != '0 && parent != kind_q && !urgent[parent];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) kind_q <= kind_i;
    passed_q <= !rst_ni || !has_turn || parent == kind_q ? '0 : passed_q + 3'(passed);
  end

  `WEFT_ASSERT(a_turn_is_soon_served, passed_q <= MostPassed)
  `WEFT_COVER(passed_three_times, passed_q == MostPassed)
endmodule
