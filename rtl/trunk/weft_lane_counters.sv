/// Counts one lane's traffic and errors. The indices of the crossbar's counters read as zero.
module weft_lane_counters
  import weft_wire_pkg::*;
  import weft_regs_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4,
  parameter bit          HasStitch = 1'b1,
  parameter bit          HasPool   = 1'b1,
  parameter bit          HasTrim   = 1'b1,
  parameter bit          HasUrgent = 1'b1,
  parameter bit          HasAdapt  = 1'b1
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
  input  logic       read_i,  // In one cycle of three at most.
  input  logic [3:0] index_i,
  output count_t     count_o  // In the cycle after `read_i`.
);
  localparam queues_t Long = long_types(FlitWords);

  // For the bank's round of 24 cycles: one event a cycle, two, or 24 flits' words and two packets.
  function automatic logic [15:0][3:0] gather_bits();
    for (int n = 0; n < 16; n++) begin
      case (4'(n))
        CountFlits, CountCrcErrors, CountReplays, CountLinkDowns, CountPeerResets: gather_bits[n] = 5;
        CountLanePackets: gather_bits[n] = 6;
        CountUsefulWords: gather_bits[n] = 9;
        CountStitched, CountPieces: gather_bits[n] = HasStitch ? 5 : 0;
        CountPooled: gather_bits[n] = HasPool ? 6 : 0;
        CountTrimmed: gather_bits[n] = HasTrim ? 5 : 0;
        CountUrgent: gather_bits[n] = HasUrgent ? 6 : 0;
        CountUntrimmed: gather_bits[n] = HasAdapt ? 5 : 0;
        default: gather_bits[n] = 0;
      endcase
    end
  endfunction

  queues_t was_held_q, left;
  events_t events[16];
  logic has_parent, has_rider;

  assign has_parent = parent_i != queue_t'(None);
  assign has_rider = rider_i != queue_t'(None);
  assign left = queues_t'(1) << parent_i | queues_t'(1) << rider_i;

  always_ff @(posedge clk_i) was_held_q <= rst_ni ? was_held_q & ~left | held_i : '0;

  always_comb begin
    events = '{default: '0};
    events[CountFlits] = events_t'(flit_i);
    events[CountLanePackets] = events_t'(has_parent) + events_t'(has_rider);
    events[CountUsefulWords] =
        events_t'(PacketWords[5'(parent_i)]) + events_t'(PacketWords[5'(rider_i)]);
    events[CountStitched] = events_t'(has_rider);
    events[CountPieces] = events_t'(Long[rider_i]);
    events[CountPooled] =
        events_t'(was_held_q[parent_i]) + events_t'(was_held_q[rider_i] && rider_i != parent_i);
    events[CountTrimmed] = events_t'(trimmed_i);
    events[CountUrgent] = events_t'(urgent_i[parent_i]) + events_t'(urgent_i[rider_i]);
    events[CountCrcErrors] = events_t'(crc_error_i);
    events[CountReplays] = events_t'(replay_i);
    events[CountLinkDowns] = events_t'(link_down_i);
    events[CountPeerResets] = events_t'(peer_reset_i);
    events[CountUntrimmed] = events_t'(untrimmed_i);
  end

  weft_counter_bank #(.Bits(gather_bits())) bank (
    .clk_i,
    .rst_ni,
    .events_i(events),
    .read_i,
    .index_i,
    .count_o
  );
endmodule
