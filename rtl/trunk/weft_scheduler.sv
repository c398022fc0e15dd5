`include "weft_assert.svh"

/// Chooses what a lane sends next: the head of the queue whose turn it is, and with `stitch` a
/// partner that shares its first flit. Either of the two may be the one that rides, so a request
/// leaves on its own turn inside a response instead of draining before the response gets one.
///
/// Only what the next choice depends on is worked out in the cycle of this one: the queues that lose
/// a packet and the credits spent. Which of the two rides is settled in the cycle after.
module weft_scheduler
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4
) (
  input  logic      clk_i,
  input  logic      rst_ni,
  input  logic      stitch_i,
  input  logic      pack_i,          // Two short data packets go, then a long one.
  input  logic      never_idle_i,    // Hold no head unless another can go.
  input  logic      free_i,          // The lane can take a first flit.
  input  queues_t   valid_i,
  input  queues_t   urgent_i,
  input  queues_t   two_i,           // Queues with a second packet.
  input  queues_t   may_wait_i,      // Pooling would hold these, had they no partner.
  input  channels_t one_credit_i,
  input  channels_t two_credits_i,
  output queues_t   held_o,          // Could have gone now, but wait for a partner.
  output queue_t    turn_o,          // None when nothing starts.
  output queues_t   leaving_o,       // Queues that lose a packet. A piece does not leave yet.
  output queues_t   two_leaving_o,
  output channels_t spend_o,
  output channels_t spend_two_o,
  // The choice of the cycle before.
  output queue_t    parent_o,        // None if nothing started.
  output queue_t    rider_o          // None without one; the parent's own queue for its twin.
);
  function automatic queues_t [NumQueues-1:0] partner_table();
    for (int unsigned t = 0; t < NumQueues; t++) begin
      partner_table[t] = partner_types(t, FlitWords) & ~(queues_t'(1) << t);
    end
  endfunction

  function automatic queues_t pairable_types(bit with_itself);
    for (int unsigned t = 0; t < NumQueues; t++) begin
      queues_t partners = partner_types(t, FlitWords);
      pairable_types[t] = with_itself ? partners[t] : partners != '0;
    end
  endfunction

  localparam queues_t [NumQueues-1:0] OtherPartners = partner_table();
  localparam queues_t Pairable = pairable_types(1'b0);
  localparam queues_t SelfPairing = pairable_types(1'b1);
  localparam queues_t Long = long_types(FlitWords);
  localparam queues_t Responses = queues_t'(ResponseTypes);

  queues_t heads[NumChannels];  // The queues whose head is in each channel.
  queues_t ready;  // Heads with a credit.
  queues_t last_credit;  // Heads whose channel has no second one.
  queues_t twins;

  always_comb begin
    heads[0] = valid_i & ~urgent_i & ~Responses;
    heads[1] = valid_i & ~urgent_i & Responses;
    heads[2] = valid_i & urgent_i & ~Responses;
    heads[3] = valid_i & urgent_i & Responses;
    ready = '0;
    last_credit = '0;
    for (int c = 0; c < NumChannels; c++) begin
      ready |= one_credit_i[c] ? heads[c] : '0;
      last_credit |= two_credits_i[c] ? '0 : heads[c];
    end
    twins = two_i & SelfPairing & ~last_credit;
  end

  queues_t held;

  always_comb begin
    // What a request may pair with, and what a response may.
    queues_t [1:0] others;
    others = {ready & ~(last_credit & heads[1]), ready & ~(last_credit & heads[0])};
    held = ready & may_wait_i & Pairable & ~urgent_i & ~twins;
    if (held != '0) begin
      for (int t = 1; t <= NumTypes; t++) begin
        if ((others[Responses[t]] & OtherPartners[t]) != '0) held[t] = 1'b0;
      end
      held = never_idle_i && held == ready ? '0 : held;
    end
  end

  assign held_o = free_i ? held : '0;

  // When packing, a run of short packets would empty the packer, and a turn each would leave too
  // few for them. So one length is due at a time, unless that has kept the turn waiting.
  logic [1:0] shorts_q;  // Packed since the last long one, as a thermometer.
  logic [1:0] passes_q;  // Data packets packed since the last that went in its turn, up to 3.
  queues_t data, due;

  assign data = ready & ~urgent_i & ~held;
  assign due = pack_i && passes_q != '1 ? data & (shorts_q[1] ? Long : ~Long) : '0;

  // The types of both classes share one round, so the arbiter's response channels stay idle.
  queues_t turn;
  /* verilator lint_off UNUSEDSIGNAL */
  channels_t chosen;
  /* verilator lint_on UNUSEDSIGNAL */
  logic in_turn, turn_is_long;

  weft_arbiter #(.N(NumQueues)) arbiter (
    .clk_i,
    .rst_ni,
    .enable_i (free_i),
    .waiting_i({queues_t'(0), valid_i & urgent_i, queues_t'(0), valid_i & ~urgent_i & ~held}),
    .able_i   ({queues_t'(0), ready & urgent_i, queues_t'(0), due != '0 ? due : data}),
    .chosen_o (chosen),
    .winner_o (turn),
    .index_o  (turn_o),
    .in_turn_o(in_turn)
  );

  assign turn_is_long = (turn & Long) != '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {shorts_q, passes_q} <= '0;
    end else if (pack_i && turn != '0) begin
      shorts_q <= turn_is_long ? '0 : {shorts_q[0], 1'b1};
      if (chosen[0]) passes_q <= in_turn ? '0 : passes_q + 2'(passes_q != '1);
    end
  end

  function automatic channels_t channels_of(queues_t some);
    for (int c = 0; c < NumChannels; c++) channels_of[c] = (some & heads[c]) != '0;
  endfunction

  queues_t partner, twin;  // One-hot, or zero.
  channels_t turn_channel, partner_channel;

  always_comb begin
    queues_t partners, above;
    {partners, above, partner, twin, turn_channel, partner_channel} = '0;
    if (turn != '0) begin
      turn_channel = channels_of(turn);
      if (stitch_i) begin
        for (int t = 1; t <= NumTypes; t++) partners[t] = (turn & OtherPartners[t]) != '0;
        partners &= ready;
        for (int c = 0; c < NumChannels; c++) if (turn_channel[c]) partners &= ~(last_credit & heads[c]);
        above = partners << 1;
        for (int b = 0; b < $bits(queue_t); b++) above |= above << (1 << b);
        partner = partners & ~above;
        partner_channel = channels_of(partner);
        twin = partners == '0 ? turn & twins : '0;
      end
    end
  end

  assign leaving_o = turn | partner & ~(turn_is_long ? Long : '0);
  assign two_leaving_o = twin & ~Long;
  assign spend_o = turn_channel | partner_channel;
  assign spend_two_o = turn_channel & (twin != '0 ? '1 : partner_channel);

  queue_t turn_q, partner_q;
  logic twin_q, swap;

  always_ff @(posedge clk_i) begin
    turn_q <= rst_ni ? turn_o : '0;
    partner_q <= !rst_ni ? '0 :
        {|(partner & 16'hff00), |(partner & 16'hf0f0), |(partner & 16'hcccc), |(partner & 16'haaaa)};
    twin_q <= twin != '0;
  end

  // A whole packet rides in a long one, never the reverse, which would need a piece.
  assign swap = Long[partner_q] && !Long[turn_q];
  assign parent_o = swap ? partner_q : turn_q;
  assign rider_o = swap || twin_q ? turn_q : partner_q;

  `WEFT_ASSERT(sends_only_what_is_ready, ((turn | partner) & ~ready) == '0)
  `WEFT_ASSERT(urgent_is_never_held, (held_o & urgent_i) == '0)
endmodule
