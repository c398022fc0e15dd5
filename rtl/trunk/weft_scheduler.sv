`include "weft_assert.svh"

/// Chooses what a lane sends next: the head of the queue whose turn it is, and with `stitch` a
/// partner that shares its first flit. Either of the two may be the one that rides, so a request
/// leaves on its own turn inside a response instead of draining before the response gets one.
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
  output queue_t    parent_o,        // None when nothing starts.
  output queue_t    rider_o,         // None without one; the parent's own queue for its twin.
  output queues_t   held_o           // Could have gone now, but wait for a partner.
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
      ready |= free_i && one_credit_i[c] ? heads[c] : '0;
      last_credit |= two_credits_i[c] ? '0 : heads[c];
    end
    twins = two_i & SelfPairing & ~last_credit;
  end

  function automatic queues_t partners_of(queue_t t);
    return ready & OtherPartners[t] & ~(last_credit & heads[{urgent_i[t], Responses[t]}]);
  endfunction

  always_comb begin
    held_o = ready & may_wait_i & Pairable & ~urgent_i & ~twins;
    if (held_o != '0) begin
      for (int t = 1; t <= NumTypes; t++) begin
        if (held_o[t]) held_o[t] = partners_of(queue_t'(t)) == '0;
      end
      held_o = never_idle_i && held_o == ready ? '0 : held_o;
    end
  end

  // When packing, a run of short packets would empty the packer, and a turn each would leave too
  // few for them. So one length is due at a time, unless that has kept the turn waiting.
  logic [1:0] shorts_q;  // Packed since the last long one, as a thermometer.
  logic [1:0] passes_q;  // Data packets packed since the last that went in its turn, up to 3.
  queues_t data, due;

  assign data = ready & ~urgent_i & ~held_o;
  assign due = pack_i && passes_q != '1 ? data & (shorts_q[1] ? Long : ~Long) : '0;

  // The types of both classes share one round, so the arbiter's response channels stay idle.
  logic start, in_turn;
  queue_t turn;
  channel_t channel;
  queues_t unused_winner;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {shorts_q, passes_q} <= '0;
    end else if (pack_i && start) begin
      shorts_q <= Long[turn] ? '0 : {shorts_q[0], 1'b1};
      if (channel == '0) passes_q <= in_turn ? '0 : passes_q + 2'(passes_q != '1);
    end
  end

  weft_arbiter #(.N(NumQueues)) arbiter (
    .clk_i,
    .rst_ni,
    .able_i   ({queues_t'(0), ready & urgent_i, queues_t'(0), due != '0 ? due : data}),
    .grant_o  (start),
    .channel_o(channel),
    .winner_o (unused_winner),
    .index_o  (turn),
    .waiting_i(valid_i & (channel == '0 ? ~urgent_i & ~held_o : urgent_i)),
    .in_turn_o(in_turn)
  );

  always_comb begin
    queues_t partners;
    queue_t partner;
    partners = '0;
    partner = queue_t'(None);
    parent_o = queue_t'(None);
    rider_o = queue_t'(None);
    if (start) begin
      parent_o = turn;
      if (stitch_i) partners = partners_of(turn);
      if (partners != '0) begin
        partners &= -partners;
        partner = {|(partners & 16'hff00), |(partners & 16'hf0f0), |(partners & 16'hcccc),
                   |(partners & 16'haaaa)};
        rider_o = partner;
        // A whole packet rides in a long one, never the reverse, which would need a piece.
        if (Long[partner] && !Long[turn]) begin
          parent_o = partner;
          rider_o  = turn;
        end
      end else if (stitch_i && twins[turn]) begin
        rider_o = turn;
      end
    end
  end

  `WEFT_ASSERT(sends_only_what_is_ready,
               ((queues_t'(1) << parent_o | queues_t'(1) << rider_o) & ~ready) <= queues_t'(1))
  `WEFT_ASSERT(urgent_is_never_held, (held_o & urgent_i) == '0)
endmodule
