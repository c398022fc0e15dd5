/// Makes packets of random types for random GPUs, up to one a cycle. All that follows the first word
/// is a pattern of that word, so weft_checker needs to remember nothing.
module weft_generator
  import weft_wire_pkg::*;
  import weft_pkg::*;
  import weft_fpga_pkg::*;
#(
  parameter int unsigned Gpus  = 4,  // In the machine.
  parameter int unsigned Ports = 1,
  parameter int unsigned Port  = 0   // Numbered across the machine.
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        run_i,
  input  queues_t     types_i,
  input  logic [15:0] destinations_i,
  input  word_t       limit_i,
  input  queues_t     urgent_types_i,
  output logic        valid_o,
  input  logic        ready_i,
  output packet_t     packet_o
);
  function automatic word_t xorshift(word_t state);
    word_t next = state ^ state << 13;
    next ^= next >> 17;
    return next ^ next << 5;
  endfunction

  word_t random_q, made_q;
  header_t header_q;
  logic [3:0] kind, destination;
  logic make;

  assign kind = random_q[3:0];
  assign destination = 4'(random_q[4+:$clog2(Gpus)]);
  assign make = run_i && made_q != limit_i && types_i[kind] && destinations_i[destination] &&
      (ready_i || !valid_o);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {valid_o, made_q} <= '0;
      random_q <= (Port + 1) * 32'h9e3779b9;
    end else begin
      valid_o <= make || valid_o && !ready_i;
      if (run_i) random_q <= xorshift(random_q);
      if (make) made_q <= made_q + 1'b1;
    end
    if (make) begin
      header_q <= '{
        urgent: urgent_types_i[kind], error: random_q[11], trim: random_q[8],
        sector: 5'(kind) == TrimmedResponse ? '0 : random_q[10:9],
        tag: 12'(made_q * Ports + Port % Ports), destination: 5'(destination), source: 5'(Port / Ports),
        kind: 5'(kind)
      };
    end
  end

  always_comb begin
    packet_o[0] = header_q;
    for (int w = 1; w < RequestWords; w++) packet_o[w] = pattern(header_q, w);
  end
endmodule
