`include "proof.svh"

/// weft_scheduler starts only what stitch_proof and the credit proofs take for granted: packets that
/// are there, each with a credit of its own, and a rider that fits its parent's flit.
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
  queues_t valid, unused_held;
  queue_t parent, rider;
  channel_t parent_channel, rider_channel;
  logic rst_ni;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  assign valid = valid_i & queues_t'(KnownTypes);
  assign parent_channel = {urgent_i[parent], ResponseTypes[5'(parent)]};
  assign rider_channel = {urgent_i[rider], ResponseTypes[5'(rider)]};

  weft_scheduler #(.FlitWords(FlitWords)) scheduler (
    .clk_i, .rst_ni, .stitch_i, .pack_i, .never_idle_i, .free_i, .valid_i(valid), .urgent_i,
    .two_i, .may_wait_i, .one_credit_i, .two_credits_i, .parent_o(parent), .rider_o(rider), .held_o(unused_held)
  );

  `WEFT_ASSERT(parent_is_ready, parent == '0 || free_i && valid[parent] && one_credit_i[parent_channel])
  `WEFT_ASSERT(rider_is_there, rider == '0 || valid[rider] && (rider != parent || two_i[rider]))
  `WEFT_ASSERT(rider_has_its_own_credit, rider == '0 || one_credit_i[rider_channel] &&
               (rider_channel != parent_channel || two_credits_i[rider_channel]))
  `WEFT_ASSERT(pairs_fit, rider == '0 || stitch_i && may_ride(rider, parent, FlitWords))
  `WEFT_COVER(pairs_two_channels, rider != '0 && rider_channel != parent_channel)
  `WEFT_COVER(pairs_twins, rider != '0 && rider == parent)
endmodule
