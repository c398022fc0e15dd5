`include "weft_assert.svh"

/// Keeps each flit until it is acknowledged, and sends again from the oldest one when the far side
/// asks or acknowledgements stop. While the link is not up, flits are taken and discarded.
module weft_replay
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords   = 4,
  parameter int unsigned ReplayFlits = 96  // At most 127.
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  up_i,
  input  logic [15:0]           timeout_cycles_i,
  output logic                  space_o,
  input  logic                  reserve_i,  // With space; the flit comes within two cycles.
  input  logic                  valid_i,
  input  word_t [FlitWords-1:0] flit_i,
  input  logic                  ack_i,
  input  logic                  ack_parity_i,  // Changes to ask for a replay.
  input  sequence_t             ack_number_i,  // The next flit that the far side expects.
  input  logic                  advance_i,     // The wire takes a slot.
  output logic                  valid_o,
  output sequence_t             number_o,      // Of the flit, or without one of the next.
  output word_t [FlitWords-1:0] flit_o,
  output logic                  replay_o
);
  // Enough unsent flits for full rate, and no more, so that urgent ones find no queue here.
  localparam int unsigned MaxUnsent = 4;
  localparam int unsigned AddressBits = $clog2(ReplayFlits);

  sequence_t reserved_q, write_q, send_q, oldest_d, oldest_q;
  logic [15:0] timer_q;
  logic parity_q, fetch;

  assign oldest_d = ack_i ? ack_number_i : oldest_q;
  assign fetch = advance_i && send_q != write_q;
  assign space_o = sequence_t'(reserved_q - oldest_q) < sequence_t'(ReplayFlits) &&
                   sequence_t'(reserved_q - send_q) < sequence_t'(MaxUnsent);
  assign replay_o = up_i && (ack_i && ack_parity_i != parity_q || timer_q >= timeout_cycles_i);

  weft_ram #(.Width(32 * FlitWords), .Depth(2 ** AddressBits)) ram (
    .clk_i,
    .write_i        (valid_i),
    .write_address_i(write_q[AddressBits-1:0]),
    .write_data_i   (flit_i),
    .read_i         (fetch),
    .read_address_i (send_q[AddressBits-1:0]),
    .read_data_o    (flit_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni || !up_i) begin
      reserved_q <= '0;
      write_q  <= '0;
      send_q   <= '0;
      oldest_q <= '0;
      timer_q  <= '0;
      parity_q <= 1'b0;
      valid_o  <= 1'b0;
      number_o <= '0;
    end else begin
      reserved_q <= reserved_q + sequence_t'(reserve_i);
      write_q  <= write_q + sequence_t'(valid_i);
      oldest_q <= oldest_d;
      // During a replay an acknowledgement can overtake the flits being sent again.
      if (replay_o || sequence_t'(oldest_d - oldest_q) > sequence_t'(send_q - oldest_q)) begin
        send_q <= oldest_d;
      end else begin
        send_q <= send_q + sequence_t'(fetch);
      end
      timer_q <= replay_o || oldest_d != oldest_q || oldest_q == write_q ? '0 : timer_q + 1'b1;
      if (ack_i) parity_q <= ack_parity_i;
      if (advance_i) begin
        valid_o  <= fetch;
        number_o <= send_q;
      end
    end
  end

  `WEFT_ASSERT(window_holds, sequence_t'(reserved_q - oldest_q) <= sequence_t'(ReplayFlits))
  `WEFT_ASSERT(ack_is_in_window,
               !up_i || sequence_t'(oldest_d - oldest_q) <= sequence_t'(write_q - oldest_q))
endmodule
