`include "proof.svh"

/// weft_scheduler starts only what stitch_proof and the credit proofs take for granted: packets that
/// are there, each with a credit of its own, and a rider that fits its parent's flit. What it
/// tells the queues and the credits at once is what it tells the stitcher a cycle later.
module scheduler_proof
  import weft_wire_pkg::*;
  import weft_pkg::*;
  import pairs_pkg::*;
#(
  parameter int unsigned FlitWords = 4
) (
  input logic      clk_i,
  input logic      stitch_i,
  input logic      pack_i,
  input logic      never_idle_i,
  input logic      free_i,
  input queues_t   valid_i,
  input queues_t   urgent_i,
  input queues_t   two_i,
  input queues_t   may_wait_i,
  input channels_t one_credit_i,
  input channels_t two_credits_i
);
  localparam queues_t Long = long_types(FlitWords);

  queues_t valid, leaving, two_leaving, parent_leaves, rider_leaves;
  channels_t spend, spend_two, parent_spends, rider_spends;
  queue_t turn, parent, rider;
  logic rst_ni;

  // The cycle of the choice that `parent` and `rider` show.
  queues_t valid_q, urgent_q, two_q, leaving_q, two_leaving_q;
  channels_t one_credit_q, two_credits_q, spend_q, spend_two_q;
  queue_t turn_q;
  logic stitch_q, free_q;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  assign valid = rst_ni ? valid_i & queues_t'(KnownTypes) : '0;

  weft_scheduler #(.FlitWords(FlitWords)) scheduler (
    .clk_i, .rst_ni, .stitch_i, .pack_i, .never_idle_i, .free_i, .valid_i(valid), .urgent_i,
    .two_i, .may_wait_i, .one_credit_i, .two_credits_i, .held_o(), .turn_o(turn), .leaving_o(leaving),
    .two_leaving_o(two_leaving), .spend_o(spend), .spend_two_o(spend_two), .parent_o(parent),
    .rider_o(rider)
  );

  always_ff @(posedge clk_i) begin
    {valid_q, urgent_q, two_q, leaving_q, two_leaving_q} <= {valid, urgent_i, two_i, leaving, two_leaving};
    {one_credit_q, two_credits_q, spend_q, spend_two_q} <= {one_credit_i, two_credits_i, spend, spend_two};
    {turn_q, stitch_q, free_q} <= {turn, stitch_i, free_i};
  end

  assign parent_leaves = queues_t'(parent != '0) << parent;
  assign rider_leaves = queues_t'(rider != '0) << rider & ~Long;
  assign parent_spends = channels_t'(parent != '0) << {urgent_q[parent], ResponseTypes[5'(parent)]};
  assign rider_spends = channels_t'(rider != '0) << {urgent_q[rider], ResponseTypes[5'(rider)]};

  `WEFT_ASSERT(parent_is_ready, parent == '0 || free_q && valid_q[parent])
  `WEFT_ASSERT(rider_is_there, rider == '0 || valid_q[rider] && (rider != parent || two_q[rider]))
  `WEFT_ASSERT(each_has_its_own_credit, (spend_q & ~one_credit_q | spend_two_q & ~two_credits_q) == '0)
  `WEFT_ASSERT(pairs_fit, rider == '0 || stitch_q && may_ride(rider, parent, FlitWords))
  `WEFT_ASSERT(serves_the_turn, turn_q == parent || turn_q == rider && rider != '0)
  `WEFT_ASSERT(tells_the_queues,
               {leaving_q, two_leaving_q} == {parent_leaves | rider_leaves, parent_leaves & rider_leaves})
  `WEFT_ASSERT(tells_the_credits,
               {spend_q, spend_two_q} == {parent_spends | rider_spends, parent_spends & rider_spends})
  `WEFT_COVER(pairs_two_channels, rider != '0 && rider_spends != parent_spends)
  `WEFT_COVER(pairs_twins, rider != '0 && rider == parent)
endmodule
