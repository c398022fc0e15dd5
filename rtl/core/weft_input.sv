`include "weft_assert.svh"

/// A crossbar input: routes each packet and keeps it until it is granted, in one memory that the
/// channels divide. A head shows in the cycle after its push, and its packet in the cycle after its
/// pop. The sender's credits keep each channel within its part.
module weft_input
  import weft_regs_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned Gpus          = 2,
  parameter int unsigned Ports         = 2,
  parameter int unsigned Trunks        = 1,
  parameter int unsigned Lanes         = 1,
  parameter int unsigned BufferPackets = 64,
  parameter int unsigned UrgentPackets = 16,
  parameter bit          HasUrgent     = 1'b1,  // Without, channels 2 and 3 are never used.
  parameter bit          FromTrunk     = 1'b0
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  route_reg_t [31:0]         routes_i,
  input  logic                      trim_i,
  input  logic                      push_i,
  input  packet_t                   packet_i,
  output channel_t                  push_channel_o,
  output channels_t                 head_valid_o,
  output target_t [NumChannels-1:0] heads_o,
  input  logic                      pop_i,
  input  channel_t                  pop_channel_i,
  output packet_t                   packet_o
);
  localparam int unsigned Slots = 2 * (BufferPackets + UrgentPackets);
  typedef logic [$clog2(Slots)-1:0] slot_t;

  localparam slot_t First[NumChannels] = '{
    '0, slot_t'(BufferPackets), slot_t'(2 * BufferPackets), slot_t'(Slots - UrgentPackets)
  };
  localparam slot_t Last[NumChannels] = '{
    slot_t'(BufferPackets - 1), slot_t'(2 * BufferPackets - 1), slot_t'(Slots - UrgentPackets - 1),
    slot_t'(Slots - 1)
  };

  localparam channels_t Used = {{2{HasUrgent}}, 2'b11};

  // Of a target, only the bits that this input can set are kept.
  localparam int unsigned PortBits = $clog2(Gpus * Ports + Trunks * Lanes + 1);
  localparam int unsigned QueueBits = FromTrunk ? 1 : $bits(queue_t);
  typedef struct packed {
    logic [PortBits-1:0]  port;
    logic [QueueBits-1:0] queue_id;
  } kept_t;

  /* verilator lint_off UNUSEDSIGNAL */
  target_t target;
  /* verilator lint_on UNUSEDSIGNAL */
  kept_t kept, next_kept, kept_q[NumChannels];
  channels_t valid_q;
  channel_t marked_channel;
  slot_t head_q[NumChannels], tail_q[NumChannels], next;

  assign push_channel_o = marked_channel & {HasUrgent, 1'b1};
  assign kept = {PortBits'(target.port), QueueBits'(target.place.queue_id)};
  assign head_valid_o = valid_q & Used;
  always_comb begin
    for (int c = 0; c < NumChannels; c++) begin
      heads_o[c] = {port_t'(kept_q[c].port), c[1], queue_t'(kept_q[c].queue_id)};
    end
  end

  weft_route #(
    .Gpus(Gpus), .Ports(Ports), .Trunks(Trunks), .Lanes(Lanes), .FromTrunk(FromTrunk)
  ) router (
    .valid_i  (push_i),
    .header_i (packet_i[0]),
    .routes_i,
    .trim_i,
    .channel_o(marked_channel),
    .target_o (target)
  );

  weft_ram #(.Width($bits(packet_t)), .Depth(Slots)) packets (
    .clk_i,
    .write_i        (push_i),
    .write_address_i(tail_q[push_channel_o]),
    .write_data_i   (packet_i),
    .read_i         (pop_i),
    .read_address_i (head_q[pop_channel_i]),
    .read_data_o    (packet_o)
  );

  weft_register_file #(.Width($bits(kept_t)), .Depth(Slots)) targets (
    .clk_i,
    .write_i        (push_i),
    .write_address_i(tail_q[push_channel_o]),
    .write_data_i   (kept),
    .read_address_i (next),
    .read_data_o    (next_kept)
  );

  function automatic slot_t after(slot_t slot, channel_t channel);
    return slot == Last[channel] ? First[channel] : slot + 1'b1;
  endfunction

  assign next = after(head_q[pop_channel_i], pop_channel_i);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_q <= '0;
      head_q <= First;
      tail_q <= First;
    end else if (push_i || pop_i) begin
      automatic channels_t valid = head_valid_o;
      automatic slot_t free = after(tail_q[push_channel_o], push_channel_o);
      for (int c = 0; c < NumChannels; c++) begin
        // The high bits that a channel's slots share need no flops.
        automatic slot_t shared = '1 << $clog2((32'(First[c]) ^ 32'(Last[c])) + 1);
        if (pop_i && pop_channel_i == channel_t'(c)) begin
          head_q[c] <= next & ~shared | First[c] & shared;
          kept_q[c] <= next_kept;
          valid[c] = next != tail_q[pop_channel_i];
        end
        if (push_i && push_channel_o == channel_t'(c)) begin
          tail_q[c] <= free & ~shared | First[c] & shared;
          if (!valid[c]) kept_q[c] <= kept;
          valid[c] = 1'b1;
        end
      end
      valid_q <= valid;
    end
  end

  logic wrapped;
  assign wrapped = head_q[push_channel_o] == tail_q[push_channel_o];
  `WEFT_ASSERT(no_overflow, !(push_i && head_valid_o[push_channel_o] && wrapped))
  `WEFT_ASSERT(no_underflow, !pop_i || head_valid_o[pop_channel_i])
endmodule
