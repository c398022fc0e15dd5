/// A serial port with 8 data bits, no parity and one stop bit. While `learn_i` is high it takes the next
/// byte for 0x80, whose first eight bit times are low, and sets its rate by that: 4 to 4,095 cycles a bit.
module weft_uart (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       rx_i,        // From the pin.
  output logic       tx_o,
  input  logic       learn_i,
  output logic       learnt_o,
  output logic       quiet_o,     // Nothing has come for 16,384 bit times.
  output logic       rx_valid_o,
  output logic [7:0] rx_byte_o,
  input  logic       tx_valid_i,
  output logic       tx_ready_o,
  input  logic [7:0] tx_byte_i
);
  localparam logic [11:0] FewestCycles = 12'd4;

  enum logic [1:0] {Idle, Measure, Receive} state_q;
  logic [11:0] bit_cycles_q, sample_in_q;
  logic [15:0] low_cycles_q;  // From 4, so that dividing rounds. It stops at its top bit.
  logic [3:0] samples_q;
  logic rx;

  weft_synchronizer pin (.clk_i, .value_i(rx_i), .value_o(rx));

  always_ff @(posedge clk_i) begin
    {learnt_o, rx_valid_o} <= '0;
    if (!rst_ni) begin
      state_q <= Idle;
      bit_cycles_q <= FewestCycles;
    end else if (state_q == Measure) begin
      if (!low_cycles_q[15]) low_cycles_q <= low_cycles_q + 1'b1;
      if (rx) state_q <= Idle;
      if (rx && !low_cycles_q[15] && low_cycles_q[14:3] >= FewestCycles) begin
        bit_cycles_q <= low_cycles_q[14:3];
        learnt_o <= 1'b1;
      end
    end else if (state_q == Receive) begin
      sample_in_q <= sample_in_q - 1'b1;
      if (sample_in_q == 12'd1) begin
        sample_in_q <= bit_cycles_q;
        samples_q <= samples_q + 1'b1;
        if (samples_q == 4'd9) rx_valid_o <= 1'b1;
        else rx_byte_o <= {rx, rx_byte_o[7:1]};
        if (samples_q == 4'd9 || samples_q == '0 && rx) state_q <= Idle;
      end
    end else if (!rx) begin
      state_q <= learn_i ? Measure : Receive;
      low_cycles_q <= 16'd5;
      sample_in_q <= bit_cycles_q >> 1;
      samples_q <= '0;
    end
  end

  logic [11:0] tick_in_q;
  logic [14:0] quiet_bits_q;
  logic [9:0] sending_q;  // The bits still to send. The stop bit is the highest that is set.
  logic tick;

  assign tick = tick_in_q == 12'd1;
  assign quiet_o = quiet_bits_q[14];
  assign tx_ready_o = sending_q == '0;

  always_ff @(posedge clk_i) begin
    tick_in_q <= !rst_ni || learnt_o ? 12'd1 : tick ? bit_cycles_q : tick_in_q - 1'b1;
    if (!rst_ni || state_q != Idle) quiet_bits_q <= '0;
    else if (tick && !quiet_o) quiet_bits_q <= quiet_bits_q + 1'b1;
    if (!rst_ni) {sending_q, tx_o} <= 11'd1;
    else if (tx_ready_o) sending_q <= tx_valid_i ? {1'b1, tx_byte_i, 1'b0} : '0;
    else if (tick) {sending_q, tx_o} <= {1'b0, sending_q};
  end
endmodule
