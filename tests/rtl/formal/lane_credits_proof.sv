`include "proof.svh"

/// Two weft_lane_credits, joined by a wire that delays limits and loses any of them. The sender never
/// has a credit without a slot, and one limit that gets through gives it every slot that was free
/// when the limit left. The link may restart at any time, with packets still in the buffer.
module lane_credits_proof
  import weft_pkg::*;
#(
  parameter int unsigned BufferPackets = 4,
  parameter int unsigned UrgentPackets = 2
) (
  input logic     clk_i,
  input logic     up_i,
  input logic     parent_i,
  input channel_t parent_channel_i,
  input logic     rider_i,
  input channel_t rider_channel_i,
  input logic     arrive_i,
  input channel_t arrive_channel_i,
  input logic     free_i,
  input channel_t free_channel_i,
  input logic     announce_i,  // Puts a limit on the wire. One that is still there is lost.
  input channel_t announce_channel_i,
  input logic     deliver_i
);
  channels_t parent_spends, rider_spends;
  channels_t one, two, any_flying, any_stored, unused_one, unused_two;
  sequence_t limit, wire_limit_q, unused_limit;
  channel_t wire_channel_q;
  logic rst_ni, started_q, up, parent, rider, arrive, free, wire_valid_q, deliver;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  // As in weft_link_state, the link is down in reset and for a cycle after it.
  always_ff @(posedge clk_i) started_q <= rst_ni;
  assign up = rst_ni && started_q && up_i;
  assign parent = up && parent_i && one[parent_channel_i];
  assign rider = parent && rider_i &&
      (rider_channel_i == parent_channel_i ? two[rider_channel_i] : one[rider_channel_i]);
  assign parent_spends = channels_t'(parent) << parent_channel_i;
  assign rider_spends = channels_t'(rider) << rider_channel_i;
  assign arrive = up && arrive_i && any_flying[arrive_channel_i];
  assign free = free_i && any_stored[free_channel_i];
  assign deliver = wire_valid_q && deliver_i;

  always_ff @(posedge clk_i) begin
    wire_valid_q <= up && (announce_i || wire_valid_q && !deliver);
    if (announce_i) {wire_channel_q, wire_limit_q} <= {announce_channel_i, limit};
  end

  weft_lane_credits #(.BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets)) sender (
    .clk_i, .rst_ni, .up_i(up),
    .far_limit_valid_i(deliver), .far_limit_channel_i(wire_channel_q), .far_limit_i(wire_limit_q),
    .spend_i(parent_spends | rider_spends), .spend_two_i(parent_spends & rider_spends),
    .one_credit_o(one), .two_credits_o(two),
    .arrived_i(1'b0), .arrived_channel_i('0), .freed_i(1'b0), .freed_channel_i('0),
    .limit_channel_i('0), .limit_o(unused_limit)
  );

  weft_lane_credits #(.BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets)) receiver (
    .clk_i, .rst_ni, .up_i(up),
    .far_limit_valid_i(1'b0), .far_limit_channel_i('0), .far_limit_i('0),
    .spend_i('0), .spend_two_i('0),
    .one_credit_o(unused_one), .two_credits_o(unused_two),
    .arrived_i(arrive), .arrived_channel_i(arrive_channel_i),
    .freed_i(free), .freed_channel_i(free_channel_i),
    .limit_channel_i(announce_channel_i), .limit_o(limit)
  );

  for (genvar c = 0; c < NumChannels; c++) begin : g_channel
    localparam sequence_t Depth = sequence_t'(c < 2 ? BufferPackets : UrgentPackets);
    // Every slot is in one of these four states. `told_q` of the untold ones are on the wire.
    sequence_t credits_q, flying_q, stored_q, untold_q, told_q;
    sequence_t sent, arrived, freed, heard;
    logic on_wire, lost_q;

    assign on_wire = wire_valid_q && wire_channel_q == c;
    assign sent = 7'(parent && parent_channel_i == c) + 7'(rider && rider_channel_i == c);
    assign arrived = 7'(arrive && arrive_channel_i == c);
    assign freed = 7'(free && free_channel_i == c);
    assign heard = on_wire && deliver ? told_q : '0;
    assign any_flying[c] = flying_q != '0;
    assign any_stored[c] = stored_q != '0;

    always_ff @(posedge clk_i) begin
      stored_q <= rst_ni ? stored_q + arrived - freed : '0;
      credits_q <= up ? credits_q + heard - sent : '0;
      flying_q <= up ? flying_q + sent - arrived : '0;
      untold_q <= !rst_ni ? Depth : !up ? Depth - stored_q + freed : untold_q + freed - heard;
      if (announce_i) told_q <= untold_q - heard;
      lost_q <= up && (lost_q || on_wire && told_q != '0 && announce_i && !deliver);
    end

    `WEFT_ASSERT(credits_are_conserved,
                 9'(credits_q) + 9'(flying_q) + 9'(stored_q) + 9'(untold_q) == 9'(Depth))
    `WEFT_ASSERT(shows_its_credits, {one[c], two[c]} == {credits_q > 0, credits_q > 1})
    `WEFT_COVER(recovers_from_a_lost_limit, lost_q && sent == 2)
    `WEFT_COVER(restarts_with_a_packet_stored, started_q && !up && stored_q != '0)

    // These tie the modules' running totals to the counts above, which makes the proof inductive.
    `WEFT_ASSERT(lemma_start, started_q || {credits_q, flying_q, stored_q, wire_valid_q} == '0)
    sequence_t far_limit;
    assign far_limit = sender.g_channel[c].far_limit_q;

    `WEFT_ASSERT(lemma_credits,
                 far_limit - sender.g_channel[c].sent_q - 7'(sender.g_channel[c].spent_q) == credits_q)
    `WEFT_ASSERT(lemma_stored, Depth - 7'(receiver.g_channel[c].vacant_q) == stored_q)
    `WEFT_ASSERT(lemma_untold, !started_q || receiver.g_channel[c].limit_q - far_limit == untold_q)
    `WEFT_ASSERT(lemma_told, !on_wire || told_q <= untold_q && wire_limit_q - far_limit == told_q)
  end
endmodule
