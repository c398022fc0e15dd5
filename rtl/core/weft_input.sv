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
  kept_t kept, next_kept;
  channel_t marked_channel;
  slot_t head[NumChannels], second[NumChannels], tail[NumChannels];

  assign push_channel_o = marked_channel & {HasUrgent, 1'b1};
  assign kept = {PortBits'(target.port), QueueBits'(target.place.queue_id)};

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
    .write_address_i(tail[push_channel_o]),
    .write_data_i   (packet_i),
    .read_i         (pop_i),
    .read_address_i (head[pop_channel_i]),
    .read_data_o    (packet_o)
  );

  weft_register_file #(.Width($bits(kept_t)), .Depth(Slots)) targets (
    .clk_i,
    .write_i        (push_i),
    .write_address_i(tail[push_channel_o]),
    .write_data_i   (kept),
    .read_address_i (second[pop_channel_i]),
    .read_data_o    (next_kept)
  );

  for (genvar c = 0; c < NumChannels; c++) begin : g_channel
    localparam bit Urgent = c >= 2;
    localparam int unsigned Depth = Urgent ? UrgentPackets : BufferPackets;
    localparam slot_t First = slot_t'((Urgent ? 2 * BufferPackets : 0) + c % 2 * Depth);
    typedef logic [(Depth > 1 ? $clog2(Depth) : 1)-1:0] offset_t;
    localparam offset_t Last = offset_t'(Depth - 1);

    offset_t head_q, tail_q, next;
    kept_t kept_q;
    logic valid_q, pushed, popped, more;

    assign pushed = push_i && push_channel_o == c;
    assign popped = pop_i && pop_channel_i == c;
    assign next = head_q == Last ? '0 : head_q + 1'b1;
    assign more = valid_q && next != tail_q;
    assign head[c] = First + slot_t'(head_q);
    assign second[c] = First + slot_t'(next);
    assign tail[c] = First + slot_t'(tail_q);
    assign head_valid_o[c] = valid_q && (HasUrgent || !Urgent);
    assign heads_o[c] = {port_t'(kept_q.port), Urgent, queue_t'(kept_q.queue_id)};

    always_ff @(posedge clk_i) begin
      if (popped || !valid_q) kept_q <= more ? next_kept : kept;
      if (!rst_ni) begin
        {valid_q, head_q, tail_q} <= '0;
      end else begin
        valid_q <= pushed || (popped ? more : valid_q);
        if (popped) head_q <= next;
        if (pushed) tail_q <= tail_q == Last ? '0 : tail_q + 1'b1;
      end
    end

    `WEFT_ASSERT(no_overflow, !(pushed && valid_q && head_q == tail_q))
  end

  `WEFT_ASSERT(no_underflow, !pop_i || head_valid_o[pop_channel_i])
endmodule
