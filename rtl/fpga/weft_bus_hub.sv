/// Takes one access at a time, from the serial bridge or else from AXI4-Lite, and shows it to all pages.
/// If none answers within 15 cycles, because there is no such page or it is in reset, the answer is DECERR.
/// A page's refusal and a partial write are SLVERR.
module weft_bus_hub
  import weft_pkg::*;
  import weft_fpga_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        awvalid_i,
  output logic        awready_o,
  input  logic [19:0] awaddr_i,
  input  logic        wvalid_i,
  output logic        wready_o,
  input  word_t       wdata_i,
  input  logic [3:0]  wstrb_i,
  output logic        bvalid_o,
  input  logic        bready_i,
  output logic [1:0]  bresp_o,
  input  logic        arvalid_i,
  output logic        arready_o,
  input  logic [19:0] araddr_i,
  output logic        rvalid_o,
  input  logic        rready_i,
  output word_t       rdata_o,
  output logic [1:0]  rresp_o,
  input  logic        serial_valid_i,
  input  logic        serial_write_i,
  input  logic [19:0] serial_address_i,
  input  word_t       serial_data_i,
  output answer_t     serial_answer_o,
  output access_t     access_o,
  input  answer_t     answer_i,
  output word_t       errors_o
);
  localparam logic [1:0] Okay = 2'b00, SubordinateError = 2'b10, DecodeError = 2'b11;

  enum logic [1:0] {Idle, Wait, Answer} state_q;
  logic [3:0] waited_q;
  logic serial_q, write_q, partial_q, axi_write;

  assign axi_write = awvalid_i && wvalid_i;

  // A manager holds an address and its data until ready, so they can be copied a cycle early.
  always_ff @(posedge clk_i) begin
    {access_o.read, access_o.write, awready_o, arready_o} <= '0;
    if (!rst_ni) begin
      state_q  <= Idle;
      errors_o <= '0;
    end else if (state_q == Wait) begin
      waited_q <= waited_q + 1'b1;
      rdata_o  <= answer_i.data;
      rresp_o  <= partial_q || answer_i.error ? SubordinateError : answer_i.done ? Okay : DecodeError;
      if (answer_i.done || waited_q == '1) state_q <= Answer;
    end else if (state_q == Answer) begin
      if (serial_q || (write_q ? bready_i : rready_i)) begin
        state_q  <= Idle;
        errors_o <= errors_o + word_t'(rresp_o != Okay);
      end
    end else if (serial_valid_i) begin
      state_q <= Wait;
      {serial_q, write_q, partial_q, waited_q} <= {1'b1, serial_write_i, 5'b0};
      access_o <= {!serial_write_i, serial_write_i, serial_address_i, serial_data_i};
    end else if (axi_write || arvalid_i) begin
      state_q <= Wait;
      {serial_q, write_q, partial_q, waited_q} <= {1'b0, axi_write, axi_write && wstrb_i != '1, 4'b0};
      {awready_o, arready_o} <= {axi_write, !axi_write};
      access_o <= {!axi_write, axi_write && wstrb_i == '1, axi_write ? awaddr_i : araddr_i, wdata_i};
    end
  end

  assign wready_o = awready_o;
  assign bvalid_o = state_q == Answer && !serial_q && write_q;
  assign rvalid_o = state_q == Answer && !serial_q && !write_q;
  assign bresp_o = rresp_o;
  assign serial_answer_o = '{done: state_q == Answer && serial_q, error: rresp_o != Okay, data: rdata_o};
endmodule
