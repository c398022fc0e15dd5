`include "proof.svh"

/// In weft_allocator at most 8 urgent packets leave an input past data that had room, and every
/// packet that leaves had room and is granted to its own output. Heads and room change freely.
module allocator_proof
  import weft_pkg::*;
#(
  parameter int unsigned Inputs  = 3,
  parameter int unsigned Outputs = 3
) (
  input logic                      clk_i,
  input channels_t                 head_valid_i[Inputs],
  input target_t [NumChannels-1:0] heads_i     [Inputs],
  input room_t                     room_i      [Outputs]
);
  typedef logic [$clog2(Outputs)-1:0] output_t;

  channels_t head_valid[Inputs];
  logic [Inputs-1:0] pop, pop_q;
  channel_t [Inputs-1:0] channel;
  logic [Outputs-1:0] granted;
  logic [Outputs-1:0][$clog2(Inputs)-1:0] source;
  place_t [Outputs-1:0] place;
  logic rst_ni;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  weft_allocator #(.Inputs(Inputs), .Outputs(Outputs)) allocator (
    .clk_i, .rst_ni, .head_valid_i(head_valid), .heads_i, .room_i, .pop_o(pop),
    .pop_channel_o(channel), .granted_o(granted), .source_o(source), .place_o(place)
  );

  always_ff @(posedge clk_i) pop_q <= rst_ni ? pop : '0;

  `WEFT_ASSERT(a_grant_for_each_pop, $countones(granted) == $countones(pop_q))

  for (genvar i = 0; i < Inputs; i++) begin : g_input
    channels_t able;
    logic [3:0] urgent_run_q;
    output_t output_q;
    place_t place_q;

    for (genvar c = 0; c < NumChannels; c++) begin : g_channel
      localparam room_t Places = places_of(c);
      assign head_valid[i][c] =
          head_valid_i[i][c] && 32'(heads_i[i][c].port) < Outputs && Places[heads_i[i][c].place];
      assign able[c] = head_valid[i][c] && room_i[output_t'(heads_i[i][c].port)][heads_i[i][c].place];
    end

    always_ff @(posedge clk_i) begin
      if (!rst_ni || pop[i] && !channel[i][1]) urgent_run_q <= '0;
      else if (pop[i] && able[1:0] != '0) urgent_run_q <= urgent_run_q + 1'b1;
      output_q <= output_t'(heads_i[i][channel[i]].port);
      place_q  <= heads_i[i][channel[i]].place;
    end

    `WEFT_ASSERT(pops_only_with_room, !pop[i] || able[channel[i]])
    `WEFT_ASSERT(grants_its_target,
                 !pop_q[i] || granted[output_q] && source[output_q] == i && place[output_q] == place_q)
    `WEFT_ASSERT(data_go_after_8_urgent, urgent_run_q <= 8)
    `WEFT_COVER(data_pass_urgent, urgent_run_q == 8 && pop[i] && able[3:2] != '0)
  end
endmodule
