/// Finds the packets in packed flits, for weft_unstitcher to restore. It shows each flit in a window
/// behind the end of the one before, so every lead and every flit's worth of a body is whole in the
/// window of the flit that ends it. No latency.
module weft_unpacker
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter  int unsigned FlitWords   = 4,
  localparam int unsigned WindowWords = 2 * FlitWords - 1
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  input  logic                    valid_i,
  input  word_t [FlitWords-1:0]   flit_i,
  output logic                    between_packets_o,  // This flit continues none.
  output word_t [FlitWords-2:0]   before_o,           // The window's part below `flit_i`.
  output logic  [WindowWords-1:0] wholes_o,           // Where the one-flit packets that end here start.
  output logic                    lead_valid_o,       // The lead of a longer one ends here.
  output word_t [FlitWords-2:0]   lead_o,
  output word_t [FlitWords-1:0]   body_o              // Of the last such lead, from the next flit on.
);
  localparam by_type_t LeadWords = lead_words_by_type(FlitWords);
  localparam by_type_t BodyFlits = body_flits_by_type(FlitWords);
  typedef logic [$clog2(FlitWords)-1:0] offset_t;

  logic [4:0] next_d, next_q;  // Where the next packet starts, from this flit's first word.
  logic [FlitWords-2:0] cut_d, cut_q;  // Where a lead starts that the last flit cut short.
  offset_t body_d, body_q;
  word_t [WindowWords-1:0] window;

  assign window = {flit_i, before_o};
  assign between_packets_o = next_q == '0;

  always_comb begin
    logic [WindowWords-1:0] leads;
    logic [4:0] kind;
    kind = '0;
    leads = WindowWords'(cut_q);
    next_d = next_q;
    cut_d = '0;
    body_d = body_q;
    wholes_o = '0;
    lead_valid_o = 1'b0;
    lead_o = '0;
    body_o = '0;
    if (valid_i) begin
      body_o = window[$clog2(WindowWords)'(body_q)+:FlitWords];
      for (int w = 0; w < FlitWords; w++) begin
        kind = flit_i[w][4:0];
        if (next_d == 5'(w) && KnownTypes[kind]) begin
          next_d = 5'(w) + 5'(PacketWords[kind]);
          if (LeadWords[kind] <= 4'(FlitWords - w)) leads[FlitWords-1+w] = 1'b1;
          else cut_d |= (FlitWords - 1)'(1 << w >> 1);
        end
      end
      next_d = next_d > 5'(FlitWords) ? next_d - 5'(FlitWords) : '0;
      for (int p = 0; p < WindowWords; p++) begin
        kind = window[p][4:0];
        wholes_o[p] = leads[p] && BodyFlits[kind] == '0;
        if (leads[p] && !wholes_o[p]) begin
          lead_valid_o = 1'b1;
          for (int w = 0; w < FlitWords - 1 && p + w < WindowWords; w++) lead_o[w] |= window[p+w];
          body_d = offset_t'(p) + offset_t'(LeadWords[kind]);
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) {next_q, cut_q} <= '0;
    else if (valid_i) {next_q, cut_q} <= {next_d, cut_d};
    if (valid_i) {before_o, body_q} <= {flit_i[FlitWords-1:1], body_d};
  end
endmodule
