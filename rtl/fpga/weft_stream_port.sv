/// Turns a switch's port, which has credits, into two AXI4-Streams of one packet a beat. All channels
/// share each stream. So that one cannot block another, a sender can see which have room, and a receiver
/// can pause one, after which at most GpuPackets more of it come.
module weft_stream_port
  import weft_pkg::*;
  import weft_fpga_pkg::*;
#(
  parameter int unsigned BufferPackets = 64,
  parameter int unsigned UrgentPackets = 16,
  parameter int unsigned GpuPackets    = 4
) (
  input  logic      clk_i,
  input  logic      rst_ni,
  input  logic      in_valid_i,
  output logic      in_ready_o,
  input  word_t     in_header_i,  // The packet itself goes straight to the switch.
  output channels_t in_room_o,
  output logic      out_valid_o,
  input  logic      out_ready_i,
  output packet_t   out_packet_o,
  input  channels_t out_pause_i,
  output logic      rx_valid_o,
  input  channels_t rx_credit_i,
  input  logic      tx_valid_i,
  input  packet_t   tx_packet_i,
  output channels_t tx_credit_o
);
  channels_t spent_q, taken_q;

  assign in_ready_o = in_room_o[channel_of(in_header_i)];
  assign rx_valid_o = in_valid_i && in_ready_o;

  weft_port_credits #(.BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets)) credits (
    .clk_i,
    .rst_ni,
    .spend_i (spent_q),
    .refund_i(rx_credit_i),
    .room_o  (in_room_o)
  );

  weft_fifo #(.Width($bits(packet_t)), .Depth(NumChannels * GpuPackets)) arrivals (
    .clk_i,
    .rst_ni,
    .push_i (tx_valid_i),
    .data_i (tx_packet_i),
    .valid_o(out_valid_o),
    .data_o (out_packet_o),
    .pop_i  (out_valid_o && out_ready_i)
  );

  always_ff @(posedge clk_i) begin
    spent_q <= rst_ni && rx_valid_o ? channels_t'(1) << channel_of(in_header_i) : '0;
    taken_q <= rst_ni && out_valid_o && out_ready_i ? channels_t'(1) << channel_of(out_packet_o[0]) : '0;
  end

  for (genvar c = 0; c < NumChannels; c++) begin : g_channel
    typedef logic [$clog2(GpuPackets+1)-1:0] slots_t;
    slots_t owed_q;

    assign tx_credit_o[c] = (owed_q != '0 || taken_q[c]) && !out_pause_i[c];

    always_ff @(posedge clk_i) begin
      owed_q <= rst_ni ? owed_q + slots_t'(taken_q[c]) - slots_t'(tx_credit_o[c]) : '0;
    end
  end
endmodule
