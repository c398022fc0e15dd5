/// Turns the scheduler's choices into flits, loose (stitched or not) or packed. When a packet waits
/// and the policy wants the other format, it finishes what it has begun and sends a marker first.
module weft_framer
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4,
  parameter bit          HasPack   = 1'b1
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  up_i,       // A lane starts with loose flits.
  input  logic                  pack_i,
  input  logic                  waiting_i,  // A packet does, and a credit shows that the far side is up.
  output logic                  packing_o,
  input  logic                  space_i,    // The link has room for one more flit.
  output logic                  free_o,     // A packet may start.
  output logic                  empty_o,    // No part of one is on its way through.
  input  queue_t                start_i,    // None, or the queue whose turn it is.
  output logic                  issue_o,
  input  queue_t                parent_i,   // What started in the cycle before.
  input  queue_t                rider_i,
  output queues_t               piece_leaving_o,
  output queue_t                take_o,
  output logic                  take_rider_o,
  input  packet_t               packet_i,
  input  word_t [FlitWords-2:0] rider_lead_i,
  output logic                  valid_o,
  output word_t [FlitWords-1:0] flit_o
);
  word_t [FlitWords-1:0] loose_flit;
  queue_t loose_take;
  type_e marker;
  logic was_packing, idle, loose_empty, loose_issue, loose_valid;

  weft_stitcher #(.FlitWords(FlitWords)) stitcher (
    .clk_i,
    .rst_ni,
    .space_i,
    .idle_o  (idle),
    .empty_o (loose_empty),
    .start_i (!packing_o && start_i != queue_t'(None)),
    .marker_i(marker),
    .issue_o (loose_issue),
    .parent_i(was_packing ? queue_t'(None) : parent_i),
    .rider_i,
    .piece_leaving_o,
    .take_o  (loose_take),
    .take_rider_o,
    .packet_i,
    .rider_lead_i,
    .valid_o (loose_valid),
    .flit_o  (loose_flit)
  );

  if (HasPack) begin : g_pack
    word_t [FlitWords-1:0] packed_flit;
    logic packer_free, drained, packed_issue, packed_valid, change;

    weft_packer #(.FlitWords(FlitWords)) packer (
      .clk_i,
      .rst_ni,
      .space_i,
      .free_o   (packer_free),
      .drained_o(drained),
      .start_i  (packing_o ? start_i : queue_t'(None)),
      .packet_i,
      .issue_o  (packed_issue),
      .valid_o  (packed_valid),
      .flit_o   (packed_flit)
    );

    assign change = pack_i != packing_o && waiting_i && idle && drained && space_i;
    assign marker = !change ? None : pack_i ? PackedMarker : LooseMarker;
    assign free_o = pack_i == packing_o && (packing_o ? packer_free : idle && space_i);
    assign empty_o = loose_empty && drained && !packed_valid;
    assign issue_o = loose_issue || packed_issue;
    assign take_o = packing_o ? start_i : loose_take;
    assign valid_o = loose_valid || packed_valid;
    assign flit_o = packed_valid ? packed_flit : loose_flit;

    always_ff @(posedge clk_i) begin
      was_packing <= packing_o;
      if (!rst_ni || !up_i) packing_o <= 1'b0;
      else if (change) packing_o <= pack_i;
    end
  end else begin : g_no_pack
    logic unused_inputs;
    assign unused_inputs = ^{up_i, pack_i, waiting_i};
    assign {packing_o, was_packing} = '0;
    assign marker = None;
    assign free_o = idle && space_i;
    assign {empty_o, issue_o, take_o} = {loose_empty, loose_issue, loose_take};
    assign {valid_o, flit_o} = {loose_valid, loose_flit};
  end
endmodule
