`include "proof.svh"

/// Whatever weft_scheduler pairs and weft_stitcher sends, weft_unstitcher restores: each packet once,
/// each type in order, each word in its place. The queues' state and the packets' contents are free,
/// as are stalls and the `stitch` bit. The solver chooses a packet and one word of it to compare.
module stitch_proof
  import weft_wire_pkg::*;
  import weft_pkg::*;
  import pairs_pkg::*;
#(
  parameter int unsigned FlitWords = 4,
  parameter int unsigned Credits   = 2
) (
  input logic                  clk_i,
  input logic                  space_i,
  input queue_t                parent_i,
  input queue_t                rider_i,
  input packet_t               packet_i,
  input word_t [FlitWords-2:0] lead_i,
  input queue_t                kind_i,
  input logic [4:0]            word_i,
  input logic                  value_i,
  input logic                  pick_parent_i,
  input logic                  pick_rider_i
);
  localparam int unsigned Bit = 16;
  localparam int unsigned DrainCycles = Credits + 2;
  localparam queues_t Long = long_types(FlitWords);
  typedef logic [$clog2(Credits+2)-1:0] number_t;

  /* verilator lint_off UNUSEDSIGNAL */  // The solver compares a sample of each packet.
  packet_t restored;
  /* verilator lint_on UNUSEDSIGNAL */
  packet_t packet_q;
  word_t [FlitWords-2:0] lead_q;
  word_t [FlitWords-1:0] flit;
  queue_t parent, rider, parent_q, rider_q, take;
  number_t under_way_q, count, place;
  logic rst_ni, idle, empty, flit_valid, restored_valid, unused_data;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  assign parent = idle && space_i && KnownTypes[5'(parent_i)] && 32'(under_way_q) < Credits ? parent_i : '0;
  assign rider = parent != '0 && may_ride(rider_i, parent, FlitWords) && 32'(under_way_q) + 1 < Credits ?
      rider_i : '0;

  weft_stitcher #(.FlitWords(FlitWords)) stitcher (
    .clk_i, .rst_ni, .space_i, .idle_o(idle), .empty_o(empty), .start_i(parent != '0), .marker_i(None),
    .issue_o(), .parent_i(parent_q), .rider_i(rider_q), .piece_leaving_o(), .take_o(take),
    .take_rider_o(), .packet_i(packet_q), .rider_lead_i(lead_q), .valid_o(flit_valid), .flit_o(flit)
  );

  weft_unstitcher #(.FlitWords(FlitWords), .HasPack(1'b0), .Credits(Credits)) unstitcher (
    .clk_i, .rst_ni, .valid_i(flit_valid), .flit_i(flit), .valid_o(restored_valid), .packet_o(restored)
  );

  // The followed packet has type `kind_q`, and `value_q` in bit Bit of word `word_q`.
  queue_t kind_q;
  logic [4:0] word_q;
  logic value_q, picked_q, piece_q, may_pick, pick_parent, pick_rider, arrives;
  logic picked_parent_q, picked_rider_q;

  assign may_pick = !picked_q && 8'(word_q) < PacketWords[5'(kind_q)];
  assign pick_parent = may_pick && parent == kind_q && pick_parent_i;
  assign pick_rider = may_pick && rider == kind_q && pick_rider_i && !pick_parent;
  assign arrives = restored_valid && restored[0][4:0] == 5'(kind_q);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) {kind_q, word_q, value_q} <= {kind_i == '0 ? 4'd1 : kind_i, word_i, value_i};
    picked_q <= rst_ni && (picked_q || pick_parent || pick_rider);
    {parent_q, rider_q, picked_parent_q, picked_rider_q} <=
        rst_ni ? {parent, rider, pick_parent, pick_rider} : '0;
    piece_q <= rst_ni && (take == '0 ? piece_q : picked_rider_q && Long[rider_q]);
  end

  follower #(.Depth(Credits)) packets (
    .clk_i, .rst_ni, .pushes_i(2'(parent == kind_q) + 2'(rider == kind_q)),
    .pick_i(pick_rider ? 2'd1 + 2'(parent == kind_q) : 2'(pick_parent)), .data_i(1'b0),
    .pops_i(2'(arrives)), .count_o(count), .place_o(place), .data_o(unused_data)
  );

  // The read ports of the cluster queue, as cluster_queue_proof shows them to be.
  always_ff @(posedge clk_i) begin
    if (take != '0) begin
      packet_q <= packet_i;
      packet_q[0][4:0] <= 5'(take);
      for (int w = 0; w < RequestWords; w++) begin
        if ((picked_parent_q || piece_q) && word_q == 5'(w)) packet_q[w][Bit] <= value_q;
      end
    end
    lead_q <= lead_i;
    lead_q[0][4:0] <= 5'(rider_q);
    for (int w = 0; w < FlitWords - 1; w++) if (picked_rider_q && word_q == 5'(w)) lead_q[w][Bit] <= value_q;
  end

  logic [$clog2(DrainCycles+1)-1:0] quiet_q;
  logic as_piece_q, as_whole_q, after_twin_q;

  always_ff @(posedge clk_i) begin
    under_way_q <= !rst_ni ? '0 :
        under_way_q + number_t'(parent != '0) + number_t'(rider != '0) - number_t'(restored_valid);
    if (!rst_ni || !empty || parent != '0) quiet_q <= '0;
    else if (32'(quiet_q) < DrainCycles) quiet_q <= quiet_q + 1'b1;
    as_piece_q <= rst_ni && (as_piece_q || pick_rider && Long[rider]);
    as_whole_q <= rst_ni && (as_whole_q || pick_rider && !Long[rider]);
    after_twin_q <= rst_ni && (after_twin_q || pick_rider && rider == parent);
  end

  `WEFT_ASSERT(invents_nothing, (!restored_valid || under_way_q != '0) && (!arrives || count != '0))
  `WEFT_ASSERT(loses_nothing, 32'(quiet_q) < DrainCycles || {under_way_q, count} == '0)
  `WEFT_ASSERT(restores_every_word, !(arrives && place == 1) || restored[word_q][Bit] == value_q)
  `WEFT_COVER(a_whole_rider_arrives, arrives && place == 1 && as_whole_q)
  `WEFT_COVER(drains, picked_q && 32'(quiet_q) == DrainCycles)
  // The bound must leave time for the longest packet, and for the longest pair.
  `WEFT_COVER(a_write_arrives, arrives && place == 1 && kind_q == queue_t'(WriteRequest))
  if (FlitWords > 2) begin : g_pieces  // Two leads and a marker do not fit in two words.
    `WEFT_COVER(a_response_arrives_as_a_piece,
                arrives && place == 1 && as_piece_q && after_twin_q && kind_q == queue_t'(ReadResponse))
  end else begin : g_no_pieces
    `WEFT_ASSERT(sends_no_piece, !as_piece_q)
    `WEFT_COVER(a_twin_arrives, arrives && place == 1 && after_twin_q)
  end
endmodule
