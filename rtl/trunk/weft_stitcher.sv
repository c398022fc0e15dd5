/// Turns the scheduler's choices into flits, one a cycle: the first flit, the parent's body, then
/// the rider's if it is a piece. A rider fills the hole from the flit's last word downwards, so
/// neither side needs a shifter. A flit shows two cycles after it is issued.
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
  input  queue_t                parent_i,
  input  queue_t                rider_i,
  input  type_e                 marker_i,  // None, or a flit of its own, in place of a parent.
  output logic                  issue_o,
  // To the cluster queue. A piece stays there until its body's turn comes.
  output queue_t                take_o,
  output logic                  take_rider_o,
  input  packet_t               packet_i,
  input  word_t [FlitWords-2:0] rider_lead_i,
  output logic                  valid_o,
  output word_t [FlitWords-1:0] flit_o
);
  typedef word_t [FlitWords-1:0] flit_t;
  localparam by_type_t LeadWords = lead_words_by_type(FlitWords);
  localparam by_type_t BodyFlits = body_flits_by_type(FlitWords);
  localparam queues_t Long = long_types(FlitWords);

  logic [3:0] left_q;  // Flits of the current body that are still to issue.
  queue_t piece_q;  // Whose body follows it.
  // The flit issued in the cycle before. A body flit starts at word 2 * pair_q + 1.
  logic issued_q, first_q;
  queue_t parent_q, rider_q;
  logic [3:0] pair_q;
  type_e marker_q;
  logic resume;

  assign idle_o = left_q == '0 && piece_q == queue_t'(None);
  assign empty_o = idle_o && !issued_q && !valid_o;
  assign resume = space_i && left_q == '0 && piece_q != queue_t'(None);
  assign issue_o = parent_i != queue_t'(None) || marker_i != None || space_i && !idle_o;
  assign take_o = resume ? piece_q : parent_i;
  assign take_rider_o = rider_i != queue_t'(None) && !Long[rider_i];

  always_ff @(posedge clk_i) begin
    issued_q <= rst_ni && issue_o;
    marker_q <= marker_i;
    if (!rst_ni) begin
      left_q  <= '0;
      piece_q <= queue_t'(None);
    end else if (parent_i != queue_t'(None)) begin
      left_q <= BodyFlits[5'(parent_i)];
      piece_q <= Long[rider_i] ? rider_i : queue_t'(None);
      first_q <= 1'b1;
      parent_q <= parent_i;
      rider_q <= rider_i;
    end else if (resume) begin
      left_q  <= BodyFlits[5'(piece_q)] - 1'b1;
      piece_q <= queue_t'(None);
      pair_q  <= LeadWords[5'(piece_q)] >> 1;
    end else if (space_i && !idle_o) begin
      left_q  <= left_q - 1'b1;
      first_q <= 1'b0;
      pair_q  <= first_q ? LeadWords[5'(parent_q)] >> 1 : pair_q + 4'(FlitWords / 2);
    end
  end

  function automatic flit_t lead(word_t [FlitWords-2:0] words, queue_t kind);
    flit_t flit = '0;
    for (int w = 0; w < FlitWords - 1; w++) flit[w] = 4'(w) < LeadWords[5'(kind)] ? words[w] : '0;
    return flit;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= rst_ni && issued_q;
    if (marker_q != None) begin
      flit_o <= $bits(flit_o)'(marker_q);
    end else if (issued_q && first_q) begin
      automatic flit_t parent = lead(packet_i[FlitWords-2:0], parent_q);
      automatic flit_t rider = lead(rider_lead_i, rider_q);
      if (Long[rider_q]) begin
        automatic piece_t marker = '{kind: Piece, id: 5'(rider_q), default: '0};
        marker.size = 3'(LeadWords[5'(rider_q)]);
        rider = {rider[FlitWords-2:0], marker};
      end
      for (int w = 0; w < FlitWords; w++) flit_o[w] <= parent[w] | rider[FlitWords-1-w];
    end else if (issued_q) begin
      for (int w = 0; w < FlitWords; w++) flit_o[w] <= packet_i[{pair_q+4'((w+1)/2), !w[0]}];
    end
  end
endmodule
