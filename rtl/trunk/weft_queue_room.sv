`include "weft_assert.svh"

/// Tells the crossbar which queues of weft_cluster_queue can take a packet, counting the one that is
/// being pushed. A queue holds urgent packets or data, never both: after a change of policy it drains
/// before it takes the other kind.
module weft_queue_room
  import weft_wire_pkg::*;
  import weft_pkg::*;
(
  input  logic    clk_i,
  input  logic    rst_ni,
  input  logic    push_i,
  input  place_t  place_i,
  input  queues_t one_i,
  input  queues_t full_i,
  input  queues_t last_slot_i,
  output queues_t pushed_o,
  output queues_t urgent_o,
  output room_t   room_o
);
  queues_t room, closed, urgent;

  assign pushed_o = queues_t'(push_i) << place_i.queue_id & queues_t'(KnownTypes);
  assign room = ~full_i & ~(last_slot_i & pushed_o);
  assign closed = one_i | pushed_o;
  assign urgent = (place_i.urgent ? urgent_o | pushed_o : urgent_o & ~pushed_o) & queues_t'(UrgentTypes);
  assign room_o = {room & (urgent | ~closed), room & ~(urgent & closed)};

  always_ff @(posedge clk_i) urgent_o <= rst_ni ? urgent : '0;

  `WEFT_ASSERT(one_kind_a_queue, (pushed_o & one_i & (place_i.urgent ? ~urgent_o : urgent_o)) == '0)
endmodule
