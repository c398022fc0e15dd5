/// Cuts a read response to the sector that its header names, if the route chose to.
module weft_trim
  import weft_wire_pkg::*;
  import weft_pkg::*;
(
  input  logic    valid_i,
  input  queue_t  queue_i,
  input  packet_t packet_i,
  output logic    cut_o,
  output packet_t packet_o
);
  localparam int unsigned SectorWords = 4;
  header_t header;

  always_comb begin
    header = packet_i[0];
    cut_o = valid_i && queue_i == queue_t'(TrimmedResponse) && header.kind == ReadResponse;
    packet_o = packet_i;
    if (cut_o) header.kind = TrimmedResponse;
    packet_o[0] = header;
    packet_o[SectorWords:1] = '0;
    for (int s = 0; s < 4; s++) begin
      if ((cut_o ? header.sector : 2'd0) == 2'(s)) packet_o[SectorWords:1] |= packet_i[SectorWords*s+1+:SectorWords];
    end
  end
endmodule
