/// Sends the packets that a host has laid end to end in a ring of words, at a word a cycle.
module weft_player
  import weft_wire_pkg::*;
  import weft_pkg::*;
  import weft_fpga_pkg::*;
(
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic                         write_i,
  input  logic [$clog2(RingWords)-1:0] write_address_i,
  input  word_t                        write_data_i,
  input  logic                         run_i,
  input  ring_count_t                  written_i,
  output ring_count_t                  played_o,
  output logic                         valid_o,
  input  logic                         ready_i,
  output packet_t                      packet_o
);
  word_t word;
  logic [4:0] place_q, kind;
  logic fetched_q, fetch, take, last;

  assign take = fetched_q && !valid_o;
  assign fetch = run_i && played_o != written_i && (take || !fetched_q);
  assign kind = place_q == '0 ? word[4:0] : packet_o[0][4:0];
  assign last = 8'(place_q) + 1'b1 >= PacketWords[kind];

  weft_ram #(.Width($bits(word_t)), .Depth(RingWords)) ring (
    .clk_i,
    .write_i,
    .write_address_i,
    .write_data_i,
    .read_i        (fetch),
    .read_address_i(played_o[$clog2(RingWords)-1:0]),
    .read_data_o   (word)
  );

  always_ff @(posedge clk_i) begin
    for (int w = 0; w < RequestWords; w++) if (take && place_q == 5'(w)) packet_o[w] <= word;
    if (!rst_ni) begin
      {played_o, fetched_q, place_q, valid_o} <= '0;
    end else begin
      if (fetch) played_o <= played_o + 1'b1;
      if (take) place_q <= last ? '0 : place_q + 1'b1;
      fetched_q <= fetch || fetched_q && !take;
      valid_o <= take ? last : valid_o && !ready_i;
    end
  end
endmodule
