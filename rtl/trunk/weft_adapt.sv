/// Turns trimming off where trimmed lines get fetched again, by clearing the `trim` flag of reads
/// on their way out. Each region of addresses has a score, which refetches raise and other trimmed
/// reads lower. Where trimming is off the score sinks slowly, so that it is tried again. Trying it
/// on a few lines all the time would be worse: nearly every warp would wait for one of them.
/// No latency; a read's effect on its score shows two cycles later.
module weft_adapt
  import weft_wire_pkg::*;
  import weft_pkg::*;
(
  input  logic    clk_i,
  input  logic    rst_ni,
  input  logic    valid_i,
  input  packet_t packet_i,
  output logic    cleared_o,
  output packet_t packet_o
);
  localparam int unsigned Regions = 16;
  typedef logic [$clog2(Regions)-1:0] region_t;
  // The range is wide because warps run in step: thousands of first reads come before any refetch.
  typedef logic [11:0] score_t;
  localparam score_t Threshold = 12'd64;
  localparam score_t RefetchWeight = 12'd2;

  score_t scores_q[Regions];
  logic [Regions-1:0] off_q;
  header_t header;
  region_t region, region_q;
  logic [4:0] spared_q;  // Reads that a score left whole; each 32nd counts as trimmed.
  logic read, refetch, spared, refetch_q, trimmed_q;

  always_comb begin
    header = packet_i[0];
    read = valid_i && header.kind == ReadRequest;
    region = packet_i[1][27:24] ^ packet_i[1][23:20];
    refetch = read && packet_i[RefetchBit/32][RefetchBit%32];
    cleared_o = read && header.trim && (refetch || off_q[region]);
    spared = cleared_o && !refetch;
    header.trim &= !cleared_o;
    packet_o = packet_i;
    packet_o[0] = header;
  end

  always_ff @(posedge clk_i) begin
    region_q  <= region;
    refetch_q <= rst_ni && refetch;
    trimmed_q <= rst_ni && (read && header.trim || spared && spared_q == '1);
    spared_q  <= rst_ni ? spared_q + 5'(spared) : '0;
    if (!rst_ni) begin
      scores_q <= '{default: '0};
      off_q <= '0;
    end else if (refetch_q || trimmed_q) begin
      automatic score_t score = scores_q[region_q];
      if (!refetch_q) score -= score_t'(score != '0);
      else if (score <= ~RefetchWeight) score += RefetchWeight;
      scores_q[region_q] <= score;
      off_q[region_q] <= score >= Threshold;
    end
  end
endmodule
