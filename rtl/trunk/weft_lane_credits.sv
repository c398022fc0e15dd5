`include "weft_assert.svh"

/// Both ends of a lane's credits. The receiver keeps announcing a limit for each channel, the number
/// of packets that may have been sent since the link started, so a lost message costs only time.
module weft_lane_credits
  import weft_pkg::*;
#(
  parameter int unsigned BufferPackets = 64,
  parameter int unsigned UrgentPackets = 16
) (
  input  logic      clk_i,
  input  logic      rst_ni,
  input  logic      up_i,
  // As the sender. A stitched packet spends a credit of its own channel.
  input  logic      far_limit_valid_i,
  input  channel_t  far_limit_channel_i,
  input  sequence_t far_limit_i,
  input  channels_t spend_i,      // One credit or two. Both may come late in the cycle.
  input  channels_t spend_two_i,
  output channels_t one_credit_o,  // Stale in the first cycle without `up_i`.
  output channels_t two_credits_o,
  // As the receiver.
  input  logic      arrived_i,
  input  channel_t  arrived_channel_i,
  input  logic      freed_i,
  input  channel_t  freed_channel_i,
  input  channel_t  limit_channel_i,
  output sequence_t limit_o
);
  sequence_t limits[NumChannels];

  assign limit_o = limits[limit_channel_i];

  for (genvar c = 0; c < NumChannels; c++) begin : g_channel
    // What is spent reaches `sent_q` a cycle late; in its own cycle it only picks the flags.
    sequence_t far_limit_d, far_limit_q, sent_d, sent_q, credits;
    logic [1:0] spent_q;
    logic [4:1] at_least;

    assign far_limit_d = far_limit_valid_i && far_limit_channel_i == c ? far_limit_i : far_limit_q;
    assign sent_d = sent_q + sequence_t'(spent_q);
    assign credits = far_limit_d - sent_d;
    assign at_least = credits[6:2] != '0 ? '1 : ~(4'b1111 << credits[1:0]);

    always_ff @(posedge clk_i) begin
      if (!up_i) begin
        {far_limit_q, sent_q, spent_q, two_credits_o[c], one_credit_o[c]} <= '0;
      end else begin
        far_limit_q <= far_limit_d;
        sent_q <= sent_d;
        spent_q <= {spend_two_i[c], spend_i[c] && !spend_two_i[c]};
        {two_credits_o[c], one_credit_o[c]} <=
            spend_two_i[c] ? at_least[4:3] : spend_i[c] ? at_least[3:2] : at_least[2:1];
      end
    end

    // Packets from before a restart may still be in the buffer, so the limit starts from the slots
    // that are vacant then.
    localparam int unsigned Depth = c < 2 ? BufferPackets : UrgentPackets;
    typedef logic [$clog2(Depth+1)-1:0] slots_t;
    slots_t vacant_q;
    sequence_t limit_q;
    logic arrived, freed;

    assign arrived = arrived_i && arrived_channel_i == c;
    assign freed = freed_i && freed_channel_i == c;
    assign limits[c] = limit_q;

    always_ff @(posedge clk_i) begin
      automatic sequence_t limit = up_i ? limit_q : sequence_t'(vacant_q);
      limit_q <= freed ? limit + 1'b1 : limit;
      if (!rst_ni) vacant_q <= slots_t'(Depth);
      else if (arrived != freed) vacant_q <= arrived ? vacant_q - 1'b1 : vacant_q + 1'b1;
    end
  end

  `WEFT_ASSERT(spends_only_credits, (spend_i & ~one_credit_o | spend_two_i & ~two_credits_o) == '0)
endmodule
