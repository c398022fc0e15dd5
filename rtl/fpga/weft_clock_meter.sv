/// Counts the cycles of another clock in each 1,024 of this one, in steps of 8. The other may be up to
/// four times as fast.
module weft_clock_meter (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        other_clk_i,
  input  logic        other_rst_ni,
  output logic [15:0] cycles_o
);
  logic [3:0] divider_q;
  logic [9:0] window_q, steps_q;
  logic slow, slow_q;

  always_ff @(posedge other_clk_i) divider_q <= other_rst_ni ? divider_q + 1'b1 : '0;

  weft_synchronizer divided (.clk_i, .value_i(divider_q[3]), .value_o(slow));

  always_ff @(posedge clk_i) begin
    slow_q <= slow;
    if (!rst_ni) begin
      {window_q, steps_q, cycles_o} <= '0;
    end else begin
      window_q <= window_q + 1'b1;
      steps_q  <= (window_q == '1 ? '0 : steps_q) + 10'(slow != slow_q);
      if (window_q == '1) cycles_o <= 16'({steps_q, 3'b0});
    end
  end
endmodule
