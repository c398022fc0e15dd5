/// Matches crossbar inputs to outputs in one cycle. Each input offers the head of one channel whose
/// queue has room, and each output takes one offer. A channel that is blocked is never offered, so
/// it cannot hold up another.
module weft_allocator
  import weft_pkg::*;
  import weft_priority_pkg::*;
#(
  parameter  int unsigned Inputs    = 5,
  parameter  int unsigned Outputs   = 6,
  localparam int unsigned InputBits = $clog2(Inputs)
) (
  input  logic                                  clk_i,
  input  logic                                  rst_ni,
  input  channels_t                             head_valid_i[Inputs],
  input  target_t [NumChannels-1:0]             heads_i     [Inputs],
  input  room_t                                 room_i      [Outputs],
  output logic [Inputs-1:0]                     pop_o,
  output channel_t [Inputs-1:0]                 pop_channel_o,
  // The grants of the cycle before, when the inputs' memories show their packets.
  output logic [Outputs-1:0]                    granted_o,
  output logic [Outputs-1:0][InputBits-1:0]     source_o,
  output place_t [Outputs-1:0]                  place_o
);
  typedef logic [Inputs-1:0] inputs_t;
  typedef logic [$clog2(Outputs)-1:0] output_t;

  inputs_t offering;
  inputs_t [NumChannels-1:0] offers_to[2**$bits(output_t)];
  inputs_t taken[Outputs];

  for (genvar i = 0; i < Inputs; i++) begin : g_input
    channels_t able;
    channel_t channel;
    history_t history_q;

    always_comb begin
      able = '0;
      channel = '0;
      if (head_valid_i[i] != '0) begin
        for (int c = 0; c < NumChannels; c++) begin
          if (head_valid_i[i][c]) begin
            able[c] = room_i[output_t'(heads_i[i][c].port)][heads_i[i][c].place];
          end
        end
        channel = choose(able, history_q);
      end
    end

    always_ff @(posedge clk_i) begin
      if (!rst_ni) history_q <= NoHistory;
      else if (pop_o[i]) history_q <= after_grant(channel, able[1:0] != '0, history_q);
    end

    assign pop_channel_o[i] = channel;
    assign offering[i] = able != '0;
  end

  always_comb begin
    for (int o = 0; o < 2 ** $bits(output_t); o++) offers_to[o] = '0;
    for (int i = 0; i < Inputs; i++) begin
      if (offering[i]) begin
        offers_to[output_t'(heads_i[i][pop_channel_o[i]].port)] |=
            (NumChannels * Inputs)'(1) << (Inputs * pop_channel_o[i] + i);
      end
    end
  end

  for (genvar o = 0; o < Outputs; o++) begin : g_output
    logic grant;
    channel_t channel;
    logic [InputBits-1:0] winner;
    inputs_t waiting;
    logic unused_in_turn;

    weft_arbiter #(.N(Inputs)) arbiter (
      .clk_i,
      .rst_ni,
      .able_i   (offers_to[o]),
      .grant_o  (grant),
      .channel_o(channel),
      .winner_o (taken[o]),
      .index_o  (winner),
      .waiting_i(waiting),
      .in_turn_o(unused_in_turn)
    );

    always_comb begin
      waiting = '0;
      if (grant) begin
        for (int i = 0; i < Inputs; i++) begin
          waiting[i] = head_valid_i[i][channel] & (heads_i[i][channel].port == port_t'(o));
        end
      end
    end

    always_ff @(posedge clk_i) begin
      granted_o[o] <= rst_ni && grant;
      if (grant) begin
        source_o[o] <= winner;
        place_o[o]  <= heads_i[winner][channel].place;
      end
    end
  end

  always_comb begin
    pop_o = '0;
    for (int o = 0; o < Outputs; o++) pop_o |= taken[o];
  end
endmodule
