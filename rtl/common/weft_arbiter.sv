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
  input  logic                          enable_i,   // May come late in the cycle.
  input  logic [NumChannels-1:0][N-1:0] waiting_i,
  input  logic [NumChannels-1:0][N-1:0] able_i,     // Of those that wait.
  output channels_t                     chosen_o,   // One-hot, or zero without a grant.
  output logic [N-1:0]                  winner_o,   // Likewise.
  output logic [IndexBits-1:0]          index_o,
  output logic                          in_turn_o   // The winner has passed none that waits.
);
  typedef logic [N-1:0] set_t;

  // Row b holds the requesters whose index has bit b set.
  function automatic set_t [IndexBits-1:0] index_rows();
    for (int b = 0; b < IndexBits; b++) for (int n = 0; n < N; n++) index_rows[b][n] = n[b];
  endfunction
  localparam set_t [IndexBits-1:0] IndexRows = index_rows();

  // All above the lowest of `requesters`. A subtraction would say the same with a carry chain.
  function automatic set_t above(set_t requesters);
    set_t spread = requesters << 1;
    for (int b = 0; b < IndexBits; b++) spread |= spread << (1 << b);
    return spread;
  endfunction

  function automatic set_t first_from(set_t requesters, set_t turn);
    set_t choice = requesters & (turn | {N{(requesters & turn) == '0}});
    return choice & ~above(choice);
  endfunction

  set_t [NumChannels-1:0] turn_q;  // The requester whose turn it is, and all above it.
  history_t history_q;
  channels_t in_turn;

  // Each channel finds its winner while the channel is chosen.
  always_comb begin
    {chosen_o, winner_o, index_o, in_turn} = '0;
    if (enable_i && able_i != '0) begin
      chosen_o = choose({|able_i[3], |able_i[2], |able_i[1], |able_i[0]}, history_q);
      for (int c = 0; c < NumChannels; c++) begin
        if (chosen_o[c]) begin
          winner_o |= first_from(able_i[c], turn_q[c]);
          in_turn[c] = (first_from(waiting_i[c], turn_q[c]) & able_i[c]) != '0;
        end
      end
      for (int b = 0; b < IndexBits; b++) index_o[b] = (winner_o & IndexRows[b]) != '0;
    end
  end

  assign in_turn_o = in_turn != '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      turn_q <= '0;
      history_q <= '0;
    end else if (chosen_o != '0) begin
      history_q <= after_grant(number_of(chosen_o), able_i[1:0] != '0, history_q);
      for (int c = 0; c < NumChannels; c++) if (in_turn[c]) turn_q[c] <= above(winner_o);
    end
  end

  `WEFT_ASSERT(grant_has_a_winner, (chosen_o != '0) == (winner_o != '0))
endmodule
