`include "weft_assert.svh"

/// Restores packets from a lane's flits, loose or packed. It takes a flit every cycle and gives at
/// most a packet a cycle: a long one just after its last flit, and one that is shorter than a flit in
/// the next free cycle. Packets of one type keep their order.
module weft_unstitcher
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4,
  parameter bit          HasStitch = 1'b1,
  parameter bit          HasPack   = 1'b1,
  parameter int unsigned Credits   = 160  // Of all channels: no more packets can be under way.
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,  // Also low while the link restarts.
  input  logic                  valid_i,
  input  word_t [FlitWords-1:0] flit_i,
  output logic                  valid_o,
  output packet_t               packet_o
);
  typedef logic [3:0] flits_t;
  localparam by_type_t LeadWords = lead_words_by_type(FlitWords);
  localparam by_type_t BodyFlits = body_flits_by_type(FlitWords);
  localparam int PieceWords = HasPack ? FlitWords - 1 : piece_words(FlitWords);

  /* verilator lint_off UNUSEDSIGNAL */  // Framing needs only types and sizes.
  header_t parent;
  piece_t marker;
  /* verilator lint_on UNUSEDSIGNAL */
  assign parent = flit_i[0];
  assign marker = flit_i[FlitWords-1];

  // Long packets are put together in a register.
  packet_t long_q;
  logic long_done_q;
  flits_t left_q;  // Body flits still to come.
  logic [3:0] pair_q;  // They start at word 2 * pair_q + 1, since every lead is odd.
  flits_t piece_flits_q;  // The body of a piece, which follows its parent's.
  logic [1:0] piece_pair_q;
  word_t [FlitWords-2:0] piece_q;
  logic resume_q;  // The next flit is the first of that body.
  logic first, new_format, packed_q;

  localparam int unsigned WindowWords = 2 * FlitWords - 1;
  logic [WindowWords-1:0] packed_wholes;
  word_t [FlitWords-2:0] flit_before, packed_lead;
  word_t [FlitWords-1:0] body;
  logic packed_lead_valid;

  if (HasPack) begin : g_packed
    word_t [FlitWords-1:0] packed_body;
    logic between_packets;

    weft_unpacker #(.FlitWords(FlitWords)) unpacker (
      .clk_i,
      .rst_ni,
      .valid_i          (valid_i && packed_q),
      .flit_i,
      .between_packets_o(between_packets),
      .before_o         (flit_before),
      .wholes_o         (packed_wholes),
      .lead_valid_o     (packed_lead_valid),
      .lead_o           (packed_lead),
      .body_o           (packed_body)
    );

    assign body = packed_q ? packed_body : flit_i;
    assign new_format = valid_i && left_q == '0 && between_packets &&
        parent.kind inside {LooseMarker, PackedMarker};

    always_ff @(posedge clk_i) begin
      if (!rst_ni) packed_q <= 1'b0;
      else if (new_format) packed_q <= parent.kind == PackedMarker;
    end
  end else begin : g_loose
    assign {packed_wholes, flit_before, packed_lead, packed_lead_valid, new_format, packed_q} = '0;
    assign body = flit_i;
  end

  assign first = valid_i && left_q == '0 && !packed_q && !new_format;

  always_ff @(posedge clk_i) begin
    long_done_q <= 1'b0;
    if (!rst_ni) begin
      left_q <= '0;
    end else if (first) begin
      long_q[FlitWords-2:0] <= flit_i[FlitWords-2:0];
      left_q <= BodyFlits[parent.kind];
      pair_q <= LeadWords[parent.kind] >> 1;
      for (int w = 0; w < FlitWords - 1; w++) piece_q[w] <= flit_i[FlitWords-2-w];
      piece_flits_q <= HasStitch && marker.kind == Piece ? BodyFlits[marker.id] : '0;
      piece_pair_q <= marker.size[2:1];
      resume_q <= 1'b0;
    end else if (valid_i && left_q != '0) begin
      for (int w = 0; w < PieceWords; w++) if (resume_q) long_q[w] <= piece_q[w];
      for (int w = 0; w < FlitWords; w++) long_q[{pair_q+4'((w+1)/2), !w[0]}] <= body[w];
      resume_q <= 1'b0;
      left_q <= left_q - 1'b1;
      pair_q <= pair_q + 4'(FlitWords / 2);
      if (left_q == flits_t'(1)) begin
        long_done_q <= 1'b1;
        left_q <= piece_flits_q;
        pair_q <= 4'(piece_pair_q);
        piece_flits_q <= '0;
        resume_q <= HasStitch;
      end
    end
    // A packed lead waits like a piece, since the packet before it may end in the same flit.
    if (rst_ni && packed_lead_valid) begin
      piece_q <= packed_lead;
      left_q <= BodyFlits[packed_lead[0][4:0]];
      pair_q <= LeadWords[packed_lead[0][4:0]] >> 1;
      piece_flits_q <= '0;
      resume_q <= 1'b1;
    end
  end

  // Whole packets can come several to a flit, so they wait, still in their flit, for a free cycle.
  typedef struct packed {
    logic has_rider;
    logic has_parent;
    word_t [FlitWords-1:0] flit;
  } loose_t;
  struct packed {
    logic [WindowWords-1:0] starts;
    word_t [FlitWords-2:0] flit_before;
    loose_t loose;
  } head;
  localparam int unsigned EntryBits = HasPack ? $bits(head) : $bits(loose_t);
  logic [EntryBits-1:0] entry;
  word_t [WindowWords-1:0] window;
  // Bit 0 is a loose parent, bit 1 its rider, and the others are the places of a packed window.
  logic [WindowWords+1:0] gone_q, waiting, next;
  logic whole_parent, whole_rider, head_valid, give_whole, head_done;

  assign whole_parent = first && BodyFlits[parent.kind] == '0;
  assign whole_rider = first && HasStitch && marker.kind != None && marker.kind != Piece;
  assign head = $bits(head)'(entry);
  assign window = {head.loose.flit, head.flit_before};
  assign waiting = {head.starts, head.loose.has_rider, head.loose.has_parent} & ~gone_q;
  assign next = waiting & -waiting;
  assign give_whole = head_valid && !long_done_q;
  assign head_done = give_whole && waiting == next;

  weft_fifo #(.Width(EntryBits), .Depth(Credits)) wholes (
    .clk_i,
    .rst_ni,
    .push_i (whole_parent || whole_rider || packed_wholes != '0),
    .data_i (EntryBits'({packed_wholes, flit_before, whole_rider, whole_parent, flit_i})),
    .valid_o(head_valid),
    .data_o (entry),
    .pop_i  (head_done)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni || head_done) gone_q <= '0;
    else if (give_whole) gone_q <= gone_q | next;
  end

  assign valid_o = long_done_q || head_valid;

  always_comb begin
    packet_o = long_q;
    if (give_whole) begin
      for (int w = 0; w < FlitWords - 1; w++) begin
        packet_o[w] = next[0] ? head.loose.flit[w] : next[1] ? head.loose.flit[FlitWords-1-w] : '0;
      end
      for (int p = 0; p < WindowWords; p++) begin
        if (next[p+2]) begin
          for (int w = 0; w < FlitWords - 1 && p + w < WindowWords; w++) packet_o[w] |= window[p+w];
        end
      end
    end
  end

  `WEFT_ASSERT(first_flit_has_a_type, !first || KnownTypes[parent.kind])
endmodule
