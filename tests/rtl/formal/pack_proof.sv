`include "proof.svh"

/// Whatever weft_framer packs, weft_unstitcher restores: each packet once, each type in order, each
/// word in its place. The packets' types and contents are free, as are stalls and the `pack` bit, so
/// the format may change between packets. The solver chooses a packet and one word of it to compare.
module pack_proof
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4,
  parameter int unsigned Credits   = 2
) (
  input logic       clk_i,
  input logic       space_i,
  input logic       pack_i,
  input queue_t     parent_i,
  input packet_t    packet_i,
  input queue_t     kind_i,
  input logic [4:0] word_i,
  input logic       value_i,
  input logic       pick_i
);
  localparam int unsigned Bit = 16;
  typedef logic [$clog2(Credits+2)-1:0] number_t;

  /* verilator lint_off UNUSEDSIGNAL */  // The solver compares a sample of each packet.
  packet_t restored;
  /* verilator lint_on UNUSEDSIGNAL */
  packet_t packet_q;
  word_t [FlitWords-1:0] flit;
  queue_t parent, parent_q, take;
  number_t under_way_q, count, place;
  logic rst_ni, packing, free, empty, flit_valid, restored_valid;
  logic unused_data;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  assign parent = free && KnownTypes[5'(parent_i)] && 32'(under_way_q) < Credits ? parent_i : '0;

  weft_framer #(.FlitWords(FlitWords)) framer (
    .clk_i, .rst_ni, .up_i(1'b1), .pack_i, .waiting_i(1'b1), .packing_o(packing), .space_i,
    .free_o(free), .empty_o(empty), .start_i(parent), .issue_o(), .parent_i(parent_q),
    .rider_i(queue_t'(None)), .piece_leaving_o(), .take_o(take), .take_rider_o(), .packet_i(packet_q),
    .rider_lead_i('0), .valid_o(flit_valid), .flit_o(flit)
  );

  weft_unstitcher #(.FlitWords(FlitWords), .Credits(Credits)) unstitcher (
    .clk_i, .rst_ni, .valid_i(flit_valid), .flit_i(flit), .valid_o(restored_valid), .packet_o(restored)
  );

  // The followed packet has type `kind_q`, and `value_q` in bit Bit of word `word_q`.
  queue_t kind_q;
  logic [4:0] word_q;
  logic value_q, picked_q, after_another_q, picked_loose_q, pick, arrives;
  logic [$clog2(Credits+3)-1:0] quiet_q;

  assign pick = pick_i && !picked_q && parent == kind_q && 8'(word_q) < PacketWords[5'(kind_q)];
  assign arrives = restored_valid && restored[0][4:0] == 5'(kind_q);

  follower #(.Depth(Credits)) packets (
    .clk_i, .rst_ni, .pushes_i(2'(parent == kind_q)), .pick_i(2'(pick)), .data_i(1'b0),
    .pops_i(2'(arrives)), .count_o(count), .place_o(place), .data_o(unused_data)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) {kind_q, word_q, value_q} <= {kind_i == '0 ? 4'd1 : kind_i, word_i, value_i};
    parent_q <= rst_ni ? parent : '0;
    picked_loose_q <= rst_ni && pick && !packing;
    picked_q <= rst_ni && (picked_q || pick);
    after_another_q <= rst_ni && (after_another_q || pick && packing && !empty);
    under_way_q <= !rst_ni ? '0 : under_way_q + number_t'(parent != '0) - number_t'(restored_valid);
    if (!rst_ni || !empty || parent != '0) quiet_q <= '0;
    else if (32'(quiet_q) < Credits + 2) quiet_q <= quiet_q + 1'b1;
    if (take != '0) begin
      packet_q <= packet_i;
      packet_q[0][4:0] <= 5'(take);
      for (int w = 0; w < RequestWords; w++) begin
        if ((packing ? pick : picked_loose_q) && word_q == 5'(w)) packet_q[w][Bit] <= value_q;
      end
    end
  end

  `WEFT_ASSERT(invents_nothing, (!restored_valid || under_way_q != '0) && (!arrives || count != '0))
  `WEFT_ASSERT(loses_nothing, 32'(quiet_q) < Credits + 2 || {under_way_q, count} == '0)
  `WEFT_ASSERT(restores_every_word, !(arrives && place == 1) || restored[word_q][Bit] == value_q)
  `WEFT_COVER(drains, picked_q && packing && 32'(quiet_q) == Credits + 2)
  `WEFT_COVER(a_packed_write_arrives,
              arrives && place == 1 && after_another_q && kind_q == queue_t'(WriteRequest))
endmodule
