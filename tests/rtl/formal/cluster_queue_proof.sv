`include "proof.svh"

/// One type's queue in weft_cluster_queue gives back its packets once and in order, as parents or as
/// riders, and offers exactly the room it has, whatever the other queues do. The solver chooses the
/// type, and whether packets are taken as they leave or a cycle later.
module cluster_queue_proof
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 8,
  parameter int unsigned Entries   = 33
) (
  input logic    clk_i,
  input logic    grant_i,
  input place_t  place_i,
  input packet_t packet_i,
  input queue_t  take_i,
  input queue_t  rider_i,
  input logic    take_rider_i,
  input logic    late_i,
  input logic [NumTypes:1] pick_i
);
  localparam queues_t Known = queues_t'(KnownTypes);

  /* verilator lint_off UNUSEDSIGNAL */  // The solver compares a sample of each packet, of known types.
  packet_t packet;
  word_t [FlitWords-2:0] lead;
  queues_t one, two, full, urgent;
  /* verilator lint_on UNUSEDSIGNAL */
  room_t room;
  queue_t take, rider, take_q, rider_q;
  queues_t leaving, rider_leaving;
  place_t place_q;
  logic rst_ni, push_q, take_rider, take_rider_q, late_q;

  first_reset reset (.clk_i, .rst_no(rst_ni));

  // The crossbar pushes a cycle after it saw room, and a rider goes only with a parent.
  always_ff @(posedge clk_i) begin
    push_q  <= rst_ni && grant_i && Known[place_i.queue_id] && room[place_i] &&
        (!place_i.urgent || UrgentTypes[5'(place_i.queue_id)]);
    place_q <= place_i;
    {take_q, rider_q, take_rider_q} <= rst_ni ? {take, rider, take_rider} : '0;
    if (!rst_ni) late_q <= late_i;
  end
  assign take = one[take_i] ? take_i : '0;
  assign rider = take != '0 && (rider_i == take ? two[rider_i] : one[rider_i]) ? rider_i : '0;
  assign take_rider = take_rider_i && rider != '0;
  assign leaving = queues_t'(1) << take & Known;
  assign rider_leaving = queues_t'(take_rider) << rider;

  weft_cluster_queue #(.FlitWords(FlitWords), .Entries(Entries)) queues (
    .clk_i, .rst_ni, .push_i(push_q), .place_i(place_q), .packet_i, .room_o(room), .one_o(one),
    .two_o(two), .full_o(full), .urgent_o(urgent), .leaving_i(leaving | rider_leaving),
    .two_leaving_i(leaving & rider_leaving), .take_i(late_q ? take_q : take), .packet_o(packet),
    .rider_i(late_q ? rider_q : rider), .take_rider_i(late_q ? take_rider_q : take_rider), .rider_o(lead)
  );

  for (genvar t = 1; t <= NumTypes; t++) begin : g_type
    localparam int unsigned Words = 32'(PacketWords[t]);
    localparam int unsigned Depth = Entries / NumTypes / ((Words + FlitWords - 1) / FlitWords);
    logic [$clog2(Depth+2)-1:0] count, place;
    logic first_bit, last_bit, was_urgent, pushed, taken_q, rode_q;
    logic leaves, rides, leaves_q, rides_q;

    assign pushed = push_q && place_q.queue_id == t;

    follower #(.Width(3), .Depth(Depth)) packets (
      .clk_i, .rst_ni, .pushes_i(2'(pushed)), .pick_i(2'(pick_i[t])),
      .data_i({place_q.urgent, packet_i[0][16], packet_i[Words-1][16]}),
      .pops_i(2'(take == t) + 2'(take_rider && rider == t)),
      .count_o(count), .place_o(place), .data_o({was_urgent, first_bit, last_bit})
    );

    assign leaves = take == t && place == 1;
    assign rides = rider == t && place == (take == t ? 2 : 1);

    always_ff @(posedge clk_i) begin
      {leaves_q, rides_q} <= rst_ni ? {leaves, rides} : '0;
      taken_q <= rst_ni && (late_q ? leaves_q || taken_q && take_q == '0 : leaves || taken_q && take == '0);
      rode_q  <= rst_ni && (late_q ? rides_q : rides);
    end

    `WEFT_ASSERT(shows_what_it_holds,
                 {one[t], two[t], full[t]} == {count > 0, count > 1, 32'(count) == Depth})
    `WEFT_ASSERT(offers_its_room, (room[t] || room[NumQueues+t]) == (32'(count) + 32'(pushed) < Depth))
    `WEFT_ASSERT(keeps_urgency, place == 0 || urgent[t] == was_urgent)
    `WEFT_ASSERT(keeps_order_and_data,
                 !taken_q || {packet[0][16], packet[Words-1][16]} == {first_bit, last_bit})
    `WEFT_ASSERT(shows_the_rider, !rode_q || lead[0][16] == first_bit)
    `WEFT_COVER(leaves_a_full_queue, taken_q && 32'(count) == Depth - 1)
    `WEFT_COVER(rides_along, rode_q && late_q)
  end
endmodule
