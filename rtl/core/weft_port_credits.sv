`include "weft_assert.svh"

/// Counts the free slots of the buffers at the other end of a port.
/// `spend_i` comes a cycle after the grant, so `room_o` already leaves that packet's slot out.
module weft_port_credits
  import weft_pkg::*;
#(
  parameter int unsigned BufferPackets = 64,
  parameter int unsigned UrgentPackets = 16
) (
  input  logic      clk_i,
  input  logic      rst_ni,
  input  channels_t spend_i,
  input  channels_t refund_i,
  output channels_t room_o
);
  for (genvar c = 0; c < NumChannels; c++) begin : g_channel
    localparam int unsigned Depth = c < 2 ? BufferPackets : UrgentPackets;
    typedef logic [$clog2(Depth+1)-1:0] credits_t;
    credits_t credits_q;
    logic surplus_q;  // For the assertion alone.

    assign room_o[c] = credits_q >> 1 != '0 || credits_q[0] && !spend_i[c];

    always_ff @(posedge clk_i) begin
      if (!rst_ni) credits_q <= credits_t'(Depth);
      else credits_q <= credits_q + credits_t'(refund_i[c]) - credits_t'(spend_i[c]);
      surplus_q <= rst_ni && refund_i[c] && !spend_i[c] && credits_q == credits_t'(Depth);
    end

    `WEFT_ASSERT(no_overdraft, !spend_i[c] || credits_q != '0)
    `WEFT_ASSERT(no_surplus, !surplus_q)
  end
endmodule
