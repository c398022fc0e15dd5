/// Takes a port's packets, one in three cycles, and compares each with weft_generator's pattern. It
/// passes on the words of the first that differs or is for another GPU; with `capture_i`, of all.
module weft_checker
  import weft_wire_pkg::*;
  import weft_pkg::*;
  import weft_fpga_pkg::*;
#(
  parameter int unsigned Gpu = 0
) (
  input  logic    clk_i,
  input  logic    rst_ni,
  input  logic    capture_i,
  input  logic    valid_i,
  output logic    ready_o,
  input  packet_t packet_i,
  output word_t   wrong_o,
  output logic    word_valid_o,
  input  logic    word_ready_i,
  output word_t   word_o
);
  localparam int unsigned SectorWords = 4;

  enum logic [1:0] {Compare, Judge, PassOn, Release} state_q;
  logic [RequestWords-1:0] differs_q;
  logic [4:0] words_q, word_q;
  header_t header;

  assign header = packet_i[0];
  assign ready_o = state_q == Release;
  assign word_valid_o = state_q == PassOn;
  assign word_o = packet_i[word_q];

  function automatic word_t expected(int unsigned w);
    for (int unsigned sector = 1; sector < 4; sector++) begin
      if (w <= SectorWords && header.kind == TrimmedResponse && header.sector == 2'(sector)) begin
        return pattern(header, w + SectorWords * sector);
      end
    end
    return pattern(header, w);
  endfunction

  always_ff @(posedge clk_i) begin
    case (state_q)
      Compare: begin
        if (valid_i) begin
          state_q <= Judge;
          {words_q, word_q} <= {5'(PacketWords[header.kind]), 5'd0};
          differs_q[0] <= header.destination != 5'(Gpu) || !KnownTypes[header.kind];
          for (int w = 1; w < RequestWords; w++) begin
            differs_q[w] <= 8'(w) < PacketWords[header.kind] && packet_i[w] != expected(w);
          end
        end
      end
      Judge: begin
        state_q <= capture_i || differs_q != '0 && wrong_o == '0 ? PassOn : Release;
        if (!capture_i && differs_q != '0) wrong_o <= wrong_o + 1'b1;
      end
      PassOn: begin
        if (word_ready_i) word_q <= word_q + 1'b1;
        if (word_ready_i && word_q + 1'b1 >= words_q) state_q <= Release;
      end
      default: state_q <= Compare;
    endcase
    if (!rst_ni) begin
      state_q <= Compare;
      wrong_o <= '0;
    end
  end
endmodule
