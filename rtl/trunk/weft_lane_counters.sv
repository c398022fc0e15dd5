/// Counts one lane's traffic and errors. The indices of the crossbar's counters read as zero.
module weft_lane_counters
  import weft_wire_pkg::*;
  import weft_regs_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       flit_i,
  input  queue_t     parent_i,
  input  queue_t     rider_i,
  input  queues_t    urgent_i,
  input  queues_t    held_i,
  input  logic       trimmed_i,
  input  logic       untrimmed_i,
  input  logic       crc_error_i,
  input  logic       replay_i,
  input  logic       link_down_i,
  input  logic       peer_reset_i,
  input  logic [3:0] index_i,
  output count_t     count_o
);
  localparam queues_t Long = long_types(FlitWords);

  queues_t was_held_q;
  count_t flits_q, packets_q, words_q, stitched_q, pieces_q, pooled_q, trimmed_q, urgent_q;
  count_t crc_errors_q, replays_q, link_downs_q, peer_resets_q, untrimmed_q;
  logic has_rider;

  assign has_rider = rider_i != queue_t'(None);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      was_held_q <= '0;
      {flits_q, packets_q, words_q, stitched_q, pieces_q, pooled_q, trimmed_q, urgent_q} <= '0;
      {crc_errors_q, replays_q, link_downs_q, peer_resets_q, untrimmed_q} <= '0;
    end else begin
      was_held_q <= (was_held_q | held_i) & ~(queues_t'(1) << parent_i | queues_t'(1) << rider_i);
      flits_q <= flits_q + count_t'(flit_i);
      trimmed_q <= trimmed_q + count_t'(trimmed_i);
      if (parent_i != queue_t'(None)) begin
        packets_q <= packets_q + count_t'(has_rider) + 1'b1;
        words_q <= words_q + count_t'(PacketWords[5'(parent_i)]) +
            count_t'(PacketWords[5'(rider_i)]);
        stitched_q <= stitched_q + count_t'(has_rider);
        pieces_q <= pieces_q + count_t'(Long[rider_i]);
        pooled_q <= pooled_q + count_t'(was_held_q[parent_i]) +
            count_t'(was_held_q[rider_i] && rider_i != parent_i);
        urgent_q <= urgent_q + count_t'(urgent_i[parent_i]) + count_t'(urgent_i[rider_i]);
      end
      if (untrimmed_i) untrimmed_q <= untrimmed_q + 1'b1;
      if (crc_error_i) crc_errors_q <= crc_errors_q + 1'b1;
      if (replay_i) replays_q <= replays_q + 1'b1;
      if (link_down_i) link_downs_q <= link_downs_q + 1'b1;
      if (peer_reset_i) peer_resets_q <= peer_resets_q + 1'b1;
    end
  end

  always_comb begin
    case (index_i)
      CountFlits: count_o = flits_q;
      CountLanePackets: count_o = packets_q;
      CountUsefulWords: count_o = words_q;
      CountStitched: count_o = stitched_q;
      CountPieces: count_o = pieces_q;
      CountPooled: count_o = pooled_q;
      CountTrimmed: count_o = trimmed_q;
      CountUrgent: count_o = urgent_q;
      CountCrcErrors: count_o = crc_errors_q;
      CountReplays: count_o = replays_q;
      CountLinkDowns: count_o = link_downs_q;
      CountPeerResets: count_o = peer_resets_q;
      CountUntrimmed: count_o = untrimmed_q;
      default: count_o = '0;
    endcase
  end
endmodule
