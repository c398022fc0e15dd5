/// Turns the scheduler's choices into flits, one a cycle: the first flit, the parent's body, then
/// the rider's if it is a piece. A rider fills the hole from the flit's last word downwards, so
/// neither side needs a shifter. A flit is issued in one cycle, read from the queue in the next, and
/// shows in the one after.
module weft_stitcher
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  space_i,  // The link has room for one more flit.
  output logic                  idle_o,   // No body is left to issue.
  output logic                  empty_o,  // Nor is any flit on its way through.
  input  logic                  start_i,  // A first flit is issued.
  input  type_e                 marker_i,  // None, or a flit of its own, in place of that.
  output logic                  issue_o,
  input  queue_t                parent_i,  // What started in the cycle before.
  input  queue_t                rider_i,
  // To the cluster queue. A piece stays there until its body's turn comes.
  output queues_t               piece_leaving_o,
  output queue_t                take_o,
  output logic                  take_rider_o,
  input  packet_t               packet_i,
  input  word_t [FlitWords-2:0] rider_lead_i,
  output logic                  valid_o,
  output word_t [FlitWords-1:0] flit_o
);
  localparam by_type_t LeadWords = lead_words_by_type(FlitWords);
  localparam by_type_t BodyFlits = body_flits_by_type(FlitWords);
  localparam queues_t Long = long_types(FlitWords);
  localparam int PieceWords = piece_words(FlitWords);

  logic [3:0] left, left_q;  // Flits of the current body that are still to issue.
  queue_t piece, piece_q;  // Whose body follows it.
  // The flit issued in the cycle before.
  logic issued_q;
  queue_t resumed_q;
  type_e issued_marker_q;
  logic resume;

  // A parent comes only after the last body has been issued, so these never overlap.
  assign left = left_q | BodyFlits[5'(parent_i)];
  assign piece = piece_q | (Long[rider_i] ? rider_i : '0);
  assign idle_o = left_q == '0 && piece_q == queue_t'(None) && !Long[parent_i];
  assign empty_o = idle_o && !issued_q && !valid_o;
  assign resume = space_i && left_q == '0 && piece_q != queue_t'(None);
  assign issue_o = start_i || marker_i != None || space_i && !idle_o;
  assign piece_leaving_o = queues_t'(resume) << piece_q & Long;
  assign take_o = parent_i | resumed_q;
  assign take_rider_o = rider_i != queue_t'(None) && !Long[rider_i];

  always_ff @(posedge clk_i) begin
    issued_marker_q <= marker_i;
    if (!rst_ni) begin
      {left_q, piece_q, issued_q, resumed_q} <= '0;
    end else begin
      issued_q  <= issue_o;
      resumed_q <= resume ? piece_q : '0;
      piece_q   <= resume ? '0 : piece;
      left_q    <= resume ? BodyFlits[5'(piece_q)] - 1'b1 : left - 4'(space_i && left != '0);
    end
  end

  // The flit that shows: a marker, a parent with its rider, or a body from word 2 * pair_q + 1 on.
  logic body_q;
  queue_t parent_q, rider_q;
  logic [3:0] pair_q;
  type_e marker_q;

  always_ff @(posedge clk_i) begin
    valid_o  <= rst_ni && issued_q;
    marker_q <= issued_marker_q;
    rider_q  <= rider_i;
    if (issued_q) begin
      body_q <= parent_i == queue_t'(None) && issued_marker_q == None;
      parent_q <= parent_i;
      if (resumed_q != queue_t'(None)) pair_q <= LeadWords[5'(resumed_q)] >> 1;
      else pair_q <= body_q ? pair_q + 4'(FlitWords / 2) : LeadWords[5'(parent_q)] >> 1;
    end
  end

  always_comb begin
    piece_t marker;
    marker = '{kind: Piece, id: 5'(rider_q), size: 3'(LeadWords[5'(rider_q)]), default: '0};
    flit_o = $bits(flit_o)'(marker_q);
    for (int w = 0; w < FlitWords - 1; w++) begin
      if (4'(w) < LeadWords[5'(parent_q)]) flit_o[w] |= packet_i[w];
      if (4'(w) < LeadWords[5'(rider_q)] && !Long[rider_q]) flit_o[FlitWords-1-w] |= rider_lead_i[w];
    end
    if (Long[rider_q]) begin
      flit_o[FlitWords-1] |= marker;
      for (int w = 0; w < PieceWords; w++) begin
        if (4'(w) < LeadWords[5'(rider_q)]) flit_o[FlitWords-2-w] |= rider_lead_i[w];
      end
    end
    if (body_q) begin
      for (int w = 0; w < FlitWords; w++) flit_o[w] |= packet_i[{pair_q+4'((w+1)/2), !w[0]}];
    end
  end
endmodule
