/// The packets that wait for one lane, in a queue for each type. Each type gets an equal share of
/// Entries flits.
///
/// A packet first leaves, which the flags show from the next cycle on. In that cycle or the one
/// before, it is taken from the memory. A cycle can push one packet, take one, and look at the lead
/// of another, the rider. What was taken or looked at shows from the next cycle on.
module weft_cluster_queue
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4,
  parameter int unsigned Entries   = 1024,
  parameter bit          HasStitch = 1'b1
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  push_i,  // A cycle after its grant.
  input  place_t                place_i,
  input  packet_t               packet_i,
  output room_t                 room_o,
  output queues_t               one_o,   // Queues with at least one packet.
  output queues_t               two_o,
  output queues_t               full_o,
  output queues_t               urgent_o,
  input  queues_t               leaving_i,  // One packet or two. Both may come late in the cycle.
  input  queues_t               two_leaving_i,
  input  queue_t                take_i,  // None, or the queue whose head is read.
  output packet_t               packet_o,
  input  queue_t                rider_i,  // If also taken from, its second packet is meant.
  input  logic                  take_rider_i,
  output word_t [FlitWords-2:0] rider_o
);
  // Packets are stored by length, so that short ones do not fill wide memory.
  localparam int unsigned Stores = 3;
  localparam int unsigned StoreWords[Stores] = '{3, 7, RequestWords};

  function automatic int unsigned store_of(int unsigned t);
    return int'(32'(PacketWords[t]) > StoreWords[0]) + int'(32'(PacketWords[t]) > StoreWords[1]);
  endfunction

  // Packets of the types below `t`, in one store or, for Stores, in all.
  function automatic int unsigned slots_below(int unsigned t, int unsigned store);
    int unsigned slots = 0;
    for (int unsigned lower = 0; lower < t; lower++) begin
      if (store == Stores || store_of(lower) == store) slots += queue_depth(lower, FlitWords, Entries);
    end
    return slots;
  endfunction

  localparam int unsigned SlotBits = $clog2(slots_below(NumQueues, Stores));
  typedef logic [SlotBits-1:0] slot_t;
  typedef slot_t slots_t[NumQueues];
  localparam int unsigned CountBits = $clog2(Entries / NumTypes + 1);
  typedef logic [CountBits-1:0] offset_t;  // From a queue's start.

  function automatic slots_t first_slots(bit by_store);
    for (int unsigned t = 0; t < NumQueues; t++) begin
      first_slots[t] = slot_t'(slots_below(t, by_store ? store_of(t) : Stores));
    end
  endfunction

  function automatic offset_t [NumQueues-1:0] last_offsets();
    for (int unsigned t = 0; t < NumQueues; t++) last_offsets[t] = offset_t'(queue_depth(t, FlitWords, Entries) - 1);
  endfunction

  function automatic queues_t stored_in(int unsigned store);
    for (int unsigned t = 0; t < NumQueues; t++) stored_in[t] = KnownTypes[t] && store_of(t) == store;
  endfunction

  localparam offset_t [NumQueues-1:0] Last = last_offsets();
  localparam slots_t StoreBase = first_slots(1'b1);

  if (queue_depth(32'(WriteRequest), FlitWords, Entries) == 0) begin : g_too_small
    $fatal(1, "the cluster queue cannot hold one packet of each type");
  end

  offset_t head_q[NumQueues], tail_q[NumQueues], rider_place;
  queues_t pushed, taken, last_slot;

  function automatic offset_t after(offset_t place, queue_t t);
    return place == Last[t] ? '0 : place + 1'b1;
  endfunction

  assign taken = queues_t'(1) << take_i & queues_t'(KnownTypes);
  assign rider_place = rider_i == take_i ? after(head_q[take_i], take_i) : head_q[rider_i];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      head_q <= '{default: '0};
      tail_q <= '{default: '0};
    end else begin
      if (push_i) tail_q[place_i.queue_id] <= after(tail_q[place_i.queue_id], place_i.queue_id);
      if (taken != '0) head_q[take_i] <= after(head_q[take_i], take_i);
      if (take_rider_i) head_q[rider_i] <= after(rider_place, rider_i);
    end
  end

  weft_queue_levels #(.FlitWords(FlitWords), .Entries(Entries)) levels (
    .clk_i,
    .rst_ni,
    .pushed_i   (pushed),
    .leaving_i,
    .two_leaving_i,
    .one_o,
    .two_o,
    .full_o,
    .last_slot_o(last_slot)
  );

  weft_queue_room gate (
    .clk_i,
    .rst_ni,
    .push_i,
    .place_i,
    .one_i      (one_o),
    .full_i     (full_o),
    .last_slot_i(last_slot),
    .pushed_o   (pushed),
    .urgent_o,
    .room_o
  );

  for (genvar s = 0; s < Stores; s++) begin : g_store
    localparam int unsigned Slots = slots_below(NumQueues, s);
    localparam queues_t Types = stored_in(s);
    typedef logic [$clog2(Slots)-1:0] address_t;
    word_t [StoreWords[s]-1:0] packet;

    weft_ram #(.Width(32 * StoreWords[s]), .Depth(Slots)) ram (
      .clk_i,
      .write_i        ((pushed & Types) != '0),
      .write_address_i(address_t'(StoreBase[place_i.queue_id] + slot_t'(tail_q[place_i.queue_id]))),
      .write_data_i   (packet_i[StoreWords[s]-1:0]),
      .read_i         ((taken & Types) != '0),
      .read_address_i (address_t'(StoreBase[take_i] + slot_t'(head_q[take_i]))),
      .read_data_o    (packet)
    );
  end

  localparam queues_t Shortest = stored_in(0);
  localparam queues_t Longest = stored_in(2);
  queue_t taken_q;

  always_ff @(posedge clk_i) if (taken != '0) taken_q <= take_i;

  assign packet_o = {
    g_store[2].packet[RequestWords-1:StoreWords[1]],
    Longest[taken_q] ? g_store[2].packet[StoreWords[1]-1:StoreWords[0]] :
                       g_store[1].packet[StoreWords[1]-1:StoreWords[0]],
    Longest[taken_q] ? g_store[2].packet[StoreWords[0]-1:0] :
        Shortest[taken_q] ? g_store[0].packet : g_store[1].packet[StoreWords[0]-1:0]
  };

  if (HasStitch) begin : g_riders
    localparam slots_t Base = first_slots(1'b0);

    // A second copy of every lead stands in for a second read port.
    weft_ram #(.Width($bits(rider_o)), .Depth(slots_below(NumQueues, Stores))) leads (
      .clk_i,
      .write_i        (push_i),
      .write_address_i(Base[place_i.queue_id] + slot_t'(tail_q[place_i.queue_id])),
      .write_data_i   (packet_i[FlitWords-2:0]),
      .read_i         (rider_i != queue_t'(None)),
      .read_address_i (Base[rider_i] + slot_t'(rider_place)),
      .read_data_o    (rider_o)
    );
  end else begin : g_no_riders
    assign rider_o = '0;
  end
endmodule
