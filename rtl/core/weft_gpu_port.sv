/// One port of a GPU's link: a packet a cycle each way, under credits for each channel.
module weft_gpu_port
  import weft_regs_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned Gpus          = 2,
  parameter int unsigned Ports         = 2,
  parameter int unsigned Trunks        = 1,
  parameter int unsigned Lanes         = 1,
  parameter int unsigned BufferPackets = 64,
  parameter int unsigned UrgentPackets = 16,
  parameter int unsigned GpuPackets    = 0,  // The GPU's slots in a channel; 0 for as many as here.
  parameter bit          HasUrgent     = 1'b1
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  route_reg_t [31:0]         routes_i,
  input  logic                      trim_i,
  // From the GPU.
  input  logic                      rx_valid_i,
  input  packet_t                   rx_packet_i,
  output channels_t                 rx_credit_o,
  input  channels_t                 tx_credit_i,
  // As a crossbar input.
  output channels_t                 head_valid_o,
  output target_t [NumChannels-1:0] heads_o,
  input  logic                      pop_i,
  input  channel_t                  pop_channel_i,
  output packet_t                   packet_o,
  // As a crossbar output.
  input  logic                      granted_i,
  input  channel_t                  granted_channel_i,
  output room_t                     room_o
);
  logic valid_q;
  packet_t packet_q;
  channels_t room;
  channel_t unused_channel;

  always_ff @(posedge clk_i) begin
    if (rx_valid_i) packet_q <= rx_packet_i;
    valid_q <= rst_ni && rx_valid_i;
    rx_credit_o <= channels_t'(rst_ni && pop_i) << pop_channel_i;
  end

  weft_input #(
    .Gpus(Gpus), .Ports(Ports), .Trunks(Trunks), .Lanes(Lanes),
    .BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets), .HasUrgent(HasUrgent)
  ) buffer (
    .clk_i,
    .rst_ni,
    .routes_i,
    .trim_i,
    .push_i        (valid_q),
    .packet_i      (packet_q),
    .push_channel_o(unused_channel),
    .head_valid_o,
    .heads_o,
    .pop_i,
    .pop_channel_i,
    .packet_o
  );

  weft_port_credits #(
    .BufferPackets(GpuPackets != 0 ? GpuPackets : BufferPackets),
    .UrgentPackets(GpuPackets != 0 ? GpuPackets : UrgentPackets)
  ) credits (
    .clk_i,
    .rst_ni,
    .spend_i (channels_t'(granted_i) << granted_channel_i),
    .refund_i(tx_credit_i),
    .room_o  (room)
  );

  assign room_o = {HasUrgent ? queues_t'(room[3:2]) : '0, queues_t'(room[1:0])};
endmodule
