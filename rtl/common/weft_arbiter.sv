`include "weft_assert.svh"

/// Grants one of N requesters in one of the channels, in the same cycle.
///
/// Within a channel the order is round-robin. A requester that waits but is not able, for want of a
/// credit, is passed over and keeps its turn; otherwise others could take every credit that comes
/// back.
module weft_arbiter
  import weft_pkg::*;
  import weft_priority_pkg::*;
#(
  parameter  int unsigned N         = 4,
  localparam int unsigned IndexBits = $clog2(N)
) (
  input  logic                          clk_i,
  input  logic                          rst_ni,
  input  logic [NumChannels-1:0][N-1:0] able_i,
  output logic                          grant_o,
  output channel_t                      channel_o,
  output logic [N-1:0]                  winner_o,   // One-hot, or zero without a grant.
  output logic [IndexBits-1:0]          index_o,
  input  logic [N-1:0]                  waiting_i,  // In that channel, able or not.
  output logic                          in_turn_o   // The winner has passed none of those.
);
  typedef logic [N-1:0] set_t;

  // Row b holds the requesters whose index has bit b set.
  function automatic set_t [IndexBits-1:0] index_rows();
    for (int b = 0; b < IndexBits; b++) for (int n = 0; n < N; n++) index_rows[b][n] = n[b];
  endfunction
  localparam set_t [IndexBits-1:0] IndexRows = index_rows();

  function automatic set_t first_from(set_t requesters, set_t turn);
    set_t choice = requesters & (turn | {N{(requesters & turn) == '0}});
    return choice & -choice;
  endfunction

  set_t [NumChannels-1:0] turn_q;  // The requester whose turn it is, and all above it.
  history_t history_q;

  assign grant_o = able_i != '0;

  always_comb begin
    channel_o = '0;
    winner_o = '0;
    index_o = '0;
    if (grant_o) begin
      channel_o = choose({|able_i[3], |able_i[2], |able_i[1], |able_i[0]}, history_q);
      winner_o = first_from(able_i[channel_o], turn_q[channel_o]);
      for (int b = 0; b < IndexBits; b++) index_o[b] = (winner_o & IndexRows[b]) != '0;
    end
  end

  assign in_turn_o = grant_o && winner_o == first_from(waiting_i, turn_q[channel_o]);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      turn_q <= '0;
      history_q <= NoHistory;
    end else if (grant_o) begin
      history_q <= after_grant(channel_o, able_i[1:0] != '0, history_q);
      if (in_turn_o) turn_q[channel_o] <= -winner_o ^ winner_o;
    end
  end

  `WEFT_ASSERT(grant_has_a_winner, grant_o == (winner_o != '0))
endmodule
