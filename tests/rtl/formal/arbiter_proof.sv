`include "proof.svh"

/// weft_arbiter lets at most 8 urgent grants pass data, and starves no requester of any channel.
/// The solver chooses one requester, which may lose and regain its credit; the others are able
/// whenever they wait.
module arbiter_proof
  import weft_pkg::*;
#(
  parameter int unsigned N = 4
) (
  input logic                          clk_i,
  input logic [NumChannels-1:0][N-1:0] able_i,
  input logic                          waits_i,
  input channel_t                      channel_i,
  input logic [$clog2(N)-1:0]          index_i
);
  channel_t channel, channel_q;  // The chosen requester is `index_q` of `channel_q`.
  logic [$clog2(N)-1:0] index, index_q;
  logic [N-1:0] winner;
  logic [NumChannels-1:0][N-1:0] waiting;
  channels_t chosen;
  logic rst_ni, grant, able, waits, ours;
  logic [3:0] urgent_run_q;  // Urgent grants that passed data, since data last had one.
  logic [4:0] channel_passed_q;  // Grants to other channels while the chosen one stayed able.
  logic [$clog2(N):0] passed_q;  // Grants in its channel that passed the requester while it was able.

  first_reset reset (.clk_i, .rst_no(rst_ni));

  assign able = able_i[channel_q][index_q];
  assign waits = able || waits_i;
  assign ours = grant && channel == channel_q;
  assign grant = chosen != '0;
  assign channel = {chosen[3] || chosen[2], chosen[3] || chosen[1]};
  assign waiting = able_i | (NumChannels * N)'(waits) << N * channel_q + 32'(index_q);
  logic unused_in_turn;

  weft_arbiter #(.N(N)) arbiter (
    .clk_i, .rst_ni, .enable_i(1'b1), .waiting_i(waiting), .able_i, .chosen_o(chosen),
    .winner_o(winner), .index_o(index), .in_turn_o(unused_in_turn)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) {channel_q, index_q} <= {channel_i, 32'(index_i) < N ? index_i : '0};

    if (!rst_ni || grant && !channel[1]) urgent_run_q <= '0;
    else if (grant && able_i[1:0] != '0) urgent_run_q <= urgent_run_q + 1'b1;

    if (!rst_ni || ours || able_i[channel_q] == '0) channel_passed_q <= '0;
    else channel_passed_q <= channel_passed_q + 1'b1;

    if (!rst_ni || !waits || ours && index == index_q) passed_q <= '0;
    else if (ours && able) passed_q <= passed_q + 1'b1;
  end

  `WEFT_ASSERT(grants_one_that_is_able,
               able_i == '0 ? !grant : grant && winner == N'(1) << index && able_i[channel][index])
  `WEFT_ASSERT(chooses_one_channel, (chosen & chosen - 1'b1) == '0)
  `WEFT_ASSERT(data_go_after_8_urgent, urgent_run_q <= 8)
  `WEFT_ASSERT(no_channel_starves, channel_passed_q <= 17)
  `WEFT_ASSERT(no_requester_starves, 32'(passed_q) < N)
  `WEFT_COVER(data_wait_for_8, urgent_run_q == 8)
  `WEFT_COVER(a_channel_waits_for_17, channel_passed_q == 17)
  `WEFT_COVER(a_requester_waits_for_all_others, 32'(passed_q) == N - 1)
endmodule
