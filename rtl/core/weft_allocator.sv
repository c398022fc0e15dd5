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

  localparam room_t [NumChannels-1:0] Places = {places_of(3), places_of(2), places_of(1), places_of(0)};

  channels_t offer[Inputs];  // One-hot, or zero.
  queue_t offered_queue[Inputs];
  inputs_t [NumChannels-1:0] offers, waiting_for[2**$bits(output_t)];
  inputs_t taken[Outputs];

  for (genvar i = 0; i < Inputs; i++) begin : g_input
    channels_t able;
    history_t history_q;

    always_comb begin
      room_t room;
      {room, able, offer[i], offered_queue[i]} = '0;
      if (head_valid_i[i] != '0) begin
        for (int c = 0; c < NumChannels; c++) begin
          if (head_valid_i[i][c]) begin
            room = room_i[output_t'(heads_i[i][c].port)] & Places[c];
            able[c] = room[heads_i[i][c].place];
          end
        end
        offer[i] = choose(able, history_q);
        for (int c = 0; c < NumChannels; c++) begin
          if (offer[i][c]) offered_queue[i] |= heads_i[i][c].place.queue_id;
        end
      end
    end

    always_ff @(posedge clk_i) begin
      if (!rst_ni) history_q <= '0;
      else if (pop_o[i]) history_q <= after_grant(pop_channel_o[i], able[1:0] != '0, history_q);
    end

    assign pop_channel_o[i] = number_of(offer[i]);
  end

  always_comb begin
    offers = '0;
    for (int o = 0; o < 2 ** $bits(output_t); o++) waiting_for[o] = '0;
    for (int i = 0; i < Inputs; i++) begin
      for (int c = 0; c < NumChannels; c++) begin
        if (head_valid_i[i][c]) waiting_for[output_t'(heads_i[i][c].port)][c][i] = 1'b1;
        offers[c][i] = offer[i][c];
      end
    end
  end

  for (genvar o = 0; o < Outputs; o++) begin : g_output
    channels_t chosen;
    logic [InputBits-1:0] winner;
    logic unused_in_turn;

    weft_arbiter #(.N(Inputs)) arbiter (
      .clk_i,
      .rst_ni,
      .enable_i (1'b1),
      .waiting_i(waiting_for[o]),
      .able_i   (waiting_for[o] & offers),
      .chosen_o (chosen),
      .winner_o (taken[o]),
      .index_o  (winner),
      .in_turn_o(unused_in_turn)
    );

    always_ff @(posedge clk_i) begin
      granted_o[o] <= rst_ni && chosen != '0;
      source_o[o]  <= winner;
      place_o[o]   <= '{urgent: chosen[3:2] != '0, queue_id: offered_queue[winner]};
    end
  end

  always_comb begin
    pop_o = '0;
    for (int o = 0; o < Outputs; o++) pop_o |= taken[o];
  end
endmodule
