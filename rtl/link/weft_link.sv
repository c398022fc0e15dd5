/// The link layer of a lane: delivers every flit once and in order over a wire that corrupts and
/// loses slots, and carries the channels' credit limits (docs/wire-format.md).
///
/// The wire takes `tx_*_o` on each edge with `tx_ready_i` high; every slot has a sideband, with or
/// without a flit. `rx_valid_i` marks the cycles in which a slot arrives.
module weft_link
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords   = 4,
  parameter int unsigned ReplayFlits = 96
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  enable_i,
  input  logic [15:0]           timeout_cycles_i,
  output logic                  up_o,     // While low, both directions forget all they had.
  output logic                  alive_o,  // Up, and the far side is heard.
  input  logic                  between_packets_i,
  output logic                  space_o,
  input  logic                  reserve_i,  // With space; the flit comes within two cycles.
  input  logic                  valid_i,
  input  word_t [FlitWords-1:0] flit_i,
  output logic                  valid_o,
  output word_t [FlitWords-1:0] flit_o,
  output channel_t              limit_channel_o,  // Whose limit the next slot may carry.
  input  sequence_t             limit_i,
  output logic                  far_limit_valid_o,
  output channel_t              far_limit_channel_o,
  output sequence_t             far_limit_o,
  output logic                  crc_error_o,
  output logic                  replay_o,
  output logic                  link_down_o,
  output logic                  peer_reset_o,
  input  logic                  tx_ready_i,
  output word_t [FlitWords-1:0] tx_flit_o,
  output sideband_t             tx_sideband_o,
  input  logic                  rx_valid_i,
  input  word_t [FlitWords-1:0] rx_flit_i,
  input  sideband_t             rx_sideband_i
);
  // Receiving: one cycle to register the slot, one to check it.
  logic slot_valid_q, heard_q, hello;
  word_t [FlitWords-1:0] slot_flit_q;
  sideband_t slot_sideband_q;
  logic [CrcBits-1:0] slot_crc;
  frame_t frame_q;

  weft_crc #(.FlitWords(FlitWords)) rx_crc (
    .flit_i (slot_flit_q),
    .frame_i(slot_sideband_q.frame),
    .crc_o  (slot_crc)
  );

  always_ff @(posedge clk_i) begin
    slot_valid_q <= rst_ni && rx_valid_i;
    slot_flit_q <= rx_flit_i;
    slot_sideband_q <= rx_sideband_i;
    heard_q <= rst_ni && slot_valid_q && slot_crc == slot_sideband_q.crc;
    crc_error_o <= rst_ni && slot_valid_q && slot_crc != slot_sideband_q.crc;
    flit_o <= slot_flit_q;
    frame_q <= slot_sideband_q.frame;
  end

  weft_link_state state (
    .clk_i,
    .rst_ni,
    .enable_i,
    .timeout_cycles_i,
    .heard_i  (heard_q),
    .message_i(frame_q.message.kind),
    .between_packets_i,
    .hello_o  (hello),
    .up_o,
    .alive_o,
    .link_down_o,
    .peer_reset_o
  );

  sequence_t expected_q;
  logic suspect_q;  // A slot was bad; the next good one shows whether it held a flit.
  logic missed_q;  // It did: the next acknowledgement asks for a replay.
  logic parity_q;
  logic [2:0] phase_q;  // Messages go round: the four limits, then an acknowledgement.
  logic running, in_order, send_ack;

  assign running = up_o && heard_q && !(frame_q.message.kind inside {Hello, Ready});
  assign in_order = frame_q.number == expected_q;
  assign valid_o = running && frame_q.valid && in_order;
  assign far_limit_valid_o = running && frame_q.message.kind >= Credit0;
  assign far_limit_channel_o = frame_q.message.kind[1:0];
  assign far_limit_o = frame_q.message.value;
  assign limit_channel_o = phase_q[1:0];
  assign send_ack = phase_q == 3'(NumChannels);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || !up_o) begin
      expected_q <= '0;
      suspect_q <= 1'b0;
      missed_q <= 1'b0;
      parity_q <= 1'b0;
      phase_q <= '0;
    end else begin
      expected_q <= expected_q + sequence_t'(valid_o);
      if (tx_ready_i) begin
        phase_q <= send_ack ? '0 : phase_q + 1'b1;
        if (send_ack) begin
          parity_q <= parity_q ^ missed_q;
          missed_q <= 1'b0;
        end
      end
      if (crc_error_o) begin
        suspect_q <= 1'b1;
      end else if (running) begin
        suspect_q <= 1'b0;
        if (suspect_q && !in_order) missed_q <= 1'b1;
      end
    end
  end

  // Sending: one cycle to read the replay buffer, one for the CRC.
  logic next_valid;
  sequence_t next_number;
  word_t [FlitWords-1:0] stored_flit, next_flit;
  frame_t next_frame;
  logic [CrcBits-1:0] next_crc;

  weft_replay #(.FlitWords(FlitWords), .ReplayFlits(ReplayFlits)) replay (
    .clk_i,
    .rst_ni,
    .up_i        (up_o),
    .timeout_cycles_i,
    .space_o,
    .reserve_i,
    .valid_i,
    .flit_i,
    .ack_i       (running && frame_q.message.kind < Credit0),
    .ack_parity_i(frame_q.message.kind == AckOdd),
    .ack_number_i(frame_q.message.value),
    .advance_i   (tx_ready_i),
    .valid_o     (next_valid),
    .number_o    (next_number),
    .flit_o      (stored_flit),
    .replay_o
  );

  always_comb begin
    next_frame = '{message: '{kind: hello ? Hello : Ready, value: '0}, default: '0};
    if (up_o) begin
      next_frame.valid = next_valid;
      next_frame.number = next_number;
      next_frame.message = send_ack ?
          '{kind: parity_q ^ missed_q ? AckOdd : AckEven, value: expected_q} :
          '{kind: message_e'({1'b1, phase_q[1:0]}), value: limit_i};
    end
    next_flit = next_frame.valid ? stored_flit : '0;
  end

  weft_crc #(.FlitWords(FlitWords)) tx_crc (
    .flit_i (next_flit),
    .frame_i(next_frame),
    .crc_o  (next_crc)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni || tx_ready_i) begin
      tx_flit_o <= next_flit;
      tx_sideband_o <= '{crc: next_crc, frame: next_frame};
    end
  end
endmodule
