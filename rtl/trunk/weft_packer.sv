`include "weft_assert.svh"

/// Lays packets end to end in flits. It takes in up to two flits' worth of a packet a cycle, into a
/// ring of four flits, so that long packets make up for short ones and the link gets a full flit
/// every cycle. A flit shows in the cycle after it is issued, and holds what was taken in before.
module weft_packer
  import weft_wire_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned FlitWords = 4
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  logic                  space_i,    // The link has room for one more flit.
  output logic                  free_o,     // A packet may start.
  output logic                  drained_o,  // No word waits to be issued.
  input  queue_t                start_i,    // None, or the queue whose head is taken.
  input  packet_t               packet_i,   // That head, from the next cycle on.
  output logic                  issue_o,
  output logic                  valid_o,
  output word_t [FlitWords-1:0] flit_o
);
  localparam int unsigned ChunkWords = 2 * FlitWords;
  localparam int unsigned RingWords = 4 * FlitWords;
  localparam int unsigned LaneBits = $clog2(ChunkWords);
  localparam int unsigned Chunks = 32 / ChunkWords;
  typedef logic [5:0] words_t;
  typedef logic [$clog2(RingWords)-1:0] place_t;
  typedef word_t [ChunkWords-1:0] chunk_t;

  words_t level_q;  // Words taken in and not yet issued.
  words_t left_q;  // Words of the current packet still to take in.
  logic [1:0] row_q;  // Of the ring, where the next flit starts.
  words_t wanted, vacant, room, count;
  logic full, flush;

  assign vacant = words_t'(space_i ? RingWords + FlitWords : RingWords) - level_q;
  assign room = vacant < words_t'(ChunkWords) ? vacant : words_t'(ChunkWords);
  assign free_o = vacant != '0 && left_q == '0;
  assign drained_o = level_q == '0 && left_q == '0;
  assign wanted = left_q | words_t'(PacketWords[5'(start_i)]);
  assign count = wanted < room ? wanted : room;
  assign full = space_i && level_q >= words_t'(FlitWords);
  assign flush = space_i && !full && level_q != '0 && left_q == '0 && start_i == queue_t'(None);
  assign issue_o = full || flush;

  // The chunk taken in, and the flit issued, in the cycle before.
  words_t count_q, flit_words_q;
  place_t place_q;
  logic [4:0] from_q;  // The chunk's first word in its packet.
  logic [1:0] flit_row_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {level_q, left_q, row_q, count_q, valid_o} <= '0;
    end else begin
      level_q <= flush ? '0 : level_q + count - (full ? words_t'(FlitWords) : '0);
      left_q  <= wanted - count;
      row_q   <= row_q + 2'(issue_o);
      count_q <= count;
      valid_o <= issue_o;
    end
    place_q <= place_t'(row_q * FlitWords) + place_t'(level_q);
    from_q <= left_q == '0 ? '0 : from_q + 5'(count_q);
    flit_row_q <= row_q;
    flit_words_q <= level_q;
  end

  word_t [RingWords-1:0] ring_q;

  always_ff @(posedge clk_i) begin
    if (count_q != '0) begin
      automatic chunk_t [Chunks-1:0] chunks = $bits(chunks)'(packet_i);
      automatic logic [LaneBits-1:0] turn = place_q[LaneBits-1:0] - from_q[LaneBits-1:0];
      automatic chunk_t chunk;
      // Word n of the packet goes to lane n % ChunkWords, and the lanes turn to their places.
      for (int w = 0; w < ChunkWords; w++) begin
        automatic logic [4-LaneBits:0] row = from_q[4:LaneBits];
        if (w < 32'(from_q[LaneBits-1:0])) row++;
        chunk[w] = chunks[row][w];
      end
      for (int b = 0; b < LaneBits; b++) begin
        if (turn[b]) chunk = chunk << (32 << b) | chunk >> ($bits(chunk) - (32 << b));
      end
      for (int w = 0; w < RingWords; w++) begin
        automatic place_t offset = place_t'(w) - place_q;
        if (words_t'(offset) < count_q) ring_q[w] <= chunk[w%ChunkWords];
      end
    end
  end

  for (genvar w = 0; w < FlitWords; w++) begin : g_word
    assign flit_o[w] = words_t'(w) < flit_words_q ? ring_q[{flit_row_q, $clog2(FlitWords)'(w)}] : '0;
  end

  `WEFT_ASSERT(starts_only_when_free, start_i == queue_t'(None) || free_o)
  `WEFT_ASSERT(ring_holds, level_q <= words_t'(RingWords))
endmodule
