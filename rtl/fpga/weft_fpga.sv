/// The FPGA top (docs/fpga.md): two switches, a tester on each port, and the two ends of their trunk.
/// Join each trunk stream to the other switch's, directly or through a PHY. All but the trunk's streams
/// is on `clk_i`. The reset may change at any time; hold it for eight cycles of the slower clock.
module weft_fpga
  import weft_pkg::*;
  import weft_fpga_pkg::*;
#(
  parameter  int unsigned Gpus          = 2,       // These are weft_switch's.
  parameter  int unsigned Ports         = 1,
  parameter  int unsigned FlitBytes     = 16,
  parameter  int unsigned QueueEntries  = 1024,
  parameter  int unsigned BufferPackets = 64,
  parameter  int unsigned UrgentPackets = 16,
  parameter  int unsigned ReplayFlits   = 96,
  parameter  logic [6:0]  Mechanisms    = 7'h0f,   // Built in, as the bits of `craft`.
  parameter  int unsigned ClockKhz      = 50_000,  // Only reported.
  localparam int unsigned NumPorts      = 2 * Gpus * Ports,
  localparam int unsigned SlotBits      = 8 * FlitBytes + 32
) (
  input  logic                    clk_i,
  input  logic                    trunk_clk_i,
  input  logic                    rst_ni,
  input  logic [31:0]             commit_i,  // Tie these two to what was built.
  input  logic                    edited_i,
  input  logic                    uart_rx_i,
  output logic                    uart_tx_o,
  // GPU ports, numbered across both switches, with port 0 in the lowest bits.
  input  logic [NumPorts-1:0]     s_axis_tvalid_i,
  output logic [NumPorts-1:0]     s_axis_tready_o,
  input  logic [608*NumPorts-1:0] s_axis_tdata_i,
  output logic [4*NumPorts-1:0]   s_room_o,
  output logic [NumPorts-1:0]     m_axis_tvalid_o,
  input  logic [NumPorts-1:0]     m_axis_tready_i,
  output logic [608*NumPorts-1:0] m_axis_tdata_o,
  input  logic [4*NumPorts-1:0]   m_pause_i,
  output logic [31:0]             urgent_types_o,  // Sixteen bits for each switch's GPUs.
  // Each switch's end of the trunk. A beat is a slot: the flit, and above it the sideband.
  output logic [1:0]              trunk_m_axis_tvalid_o,
  input  logic [1:0]              trunk_m_axis_tready_i,
  output logic [2*SlotBits-1:0]   trunk_m_axis_tdata_o,
  input  logic [1:0]              trunk_s_axis_tvalid_i,
  input  logic [2*SlotBits-1:0]   trunk_s_axis_tdata_i,
  // Registers.
  input  logic                    axil_awvalid_i,
  output logic                    axil_awready_o,
  input  logic [19:0]             axil_awaddr_i,
  input  logic                    axil_wvalid_i,
  output logic                    axil_wready_o,
  input  logic [31:0]             axil_wdata_i,
  input  logic [3:0]              axil_wstrb_i,
  output logic                    axil_bvalid_o,
  input  logic                    axil_bready_i,
  output logic [1:0]              axil_bresp_o,
  input  logic                    axil_arvalid_i,
  output logic                    axil_arready_o,
  input  logic [19:0]             axil_araddr_i,
  output logic                    axil_rvalid_o,
  input  logic                    axil_rready_i,
  output logic [31:0]             axil_rdata_o,
  output logic [1:0]              axil_rresp_o
);
  localparam int unsigned Each = NumPorts / 2;

  logic core_rst_n, trunk_rst_n;

  weft_synchronizer core_reset (.clk_i, .value_i(rst_ni), .value_o(core_rst_n));
  weft_synchronizer trunk_reset (.clk_i(trunk_clk_i), .value_i(rst_ni), .value_o(trunk_rst_n));

  access_t access;
  answer_t serial_answer, own_answer, node_answers[2];
  logic serial_valid, serial_write;
  logic [19:0] serial_address;
  word_t serial_data, bus_errors;

  weft_uart_bridge serial (
    .clk_i,
    .rst_ni   (core_rst_n),
    .rx_i     (uart_rx_i),
    .tx_o     (uart_tx_o),
    .valid_o  (serial_valid),
    .write_o  (serial_write),
    .address_o(serial_address),
    .data_o   (serial_data),
    .answer_i (serial_answer)
  );

  weft_bus_hub hub (
    .clk_i,
    .rst_ni          (core_rst_n),
    .awvalid_i       (axil_awvalid_i),
    .awready_o       (axil_awready_o),
    .awaddr_i        (axil_awaddr_i),
    .wvalid_i        (axil_wvalid_i),
    .wready_o        (axil_wready_o),
    .wdata_i         (axil_wdata_i),
    .wstrb_i         (axil_wstrb_i),
    .bvalid_o        (axil_bvalid_o),
    .bready_i        (axil_bready_i),
    .bresp_o         (axil_bresp_o),
    .arvalid_i       (axil_arvalid_i),
    .arready_o       (axil_arready_o),
    .araddr_i        (axil_araddr_i),
    .rvalid_o        (axil_rvalid_o),
    .rready_i        (axil_rready_i),
    .rdata_o         (axil_rdata_o),
    .rresp_o         (axil_rresp_o),
    .serial_valid_i  (serial_valid),
    .serial_write_i  (serial_write),
    .serial_address_i(serial_address),
    .serial_data_i   (serial_data),
    .serial_answer_o (serial_answer),
    .access_o        (access),
    .answer_i        (own_answer | node_answers[0] | node_answers[1]),
    .errors_o        (bus_errors)
  );

  /* verilator lint_off UNUSEDSIGNAL */  // The scratch register drives nothing.
  weft_board_regs_pkg::control_t control;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [15:0] trunk_cycles;
  word_t register, cycles_q;
  logic here, refused, answer_q;

  assign here = access.page == '0;
  assign own_answer = answer_q ? {1'b1, refused, register} : '0;

  always_ff @(posedge clk_i) begin
    answer_q <= here && (access.read || access.write);
    cycles_q <= core_rst_n ? cycles_q + 1'b1 : '0;
  end

  weft_board_regs regs (
    .clk_i,
    .rst_ni      (core_rst_n),
    .read_i      (here && access.read),
    .write_i     (here && access.write),
    .address_i   (access.address),
    .write_data_i(access.data),
    .read_data_o (register),
    .error_o     (refused),
    .status_i    ('{commit: commit_i, build: {edited_i, 24'(ClockKhz)}, bus_errors: bus_errors,
                    trunk_clock: trunk_cycles, cycles: cycles_q}),
    .control_o   (control)
  );

  weft_clock_meter meter (
    .clk_i,
    .rst_ni      (core_rst_n),
    .other_clk_i (trunk_clk_i),
    .other_rst_ni(trunk_rst_n),
    .cycles_o    (trunk_cycles)
  );

  for (genvar n = 0; n < 2; n++) begin : g_switch
    logic [SlotBits-1:0] tx_slot, rx_slot;
    logic running_q, tx_ready, rx_valid;

    always_ff @(posedge clk_i) running_q <= core_rst_n && !control.control.hold[n];

    weft_fpga_node #(
      .Cluster(n), .Gpus(Gpus), .Ports(Ports), .FlitBytes(FlitBytes), .QueueEntries(QueueEntries),
      .BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets), .ReplayFlits(ReplayFlits),
      .Mechanisms(Mechanisms)
    ) node (
      .clk_i,
      .rst_ni        (running_q),
      .access_i      (access),
      .answer_o      (node_answers[n]),
      .run_i         (control.control.run),
      .urgent_types_o(urgent_types_o[16*n+:16]),
      .s_valid_i     (s_axis_tvalid_i[Each*n+:Each]),
      .s_ready_o     (s_axis_tready_o[Each*n+:Each]),
      .s_packet_i    (s_axis_tdata_i[608*Each*n+:608*Each]),
      .s_room_o      (s_room_o[4*Each*n+:4*Each]),
      .m_valid_o     (m_axis_tvalid_o[Each*n+:Each]),
      .m_ready_i     (m_axis_tready_i[Each*n+:Each]),
      .m_packet_o    (m_axis_tdata_o[608*Each*n+:608*Each]),
      .m_pause_i     (m_pause_i[4*Each*n+:4*Each]),
      .tx_ready_i    (tx_ready),
      .tx_slot_o     (tx_slot),
      .rx_valid_i    (rx_valid),
      .rx_slot_i     (rx_slot)
    );

    weft_trunk_end #(.SlotBits(SlotBits)) trunk (
      .clk_i,
      .rst_ni          (core_rst_n),
      .loopback_i      (control.trunk.loopback[n]),
      .cut_i           (control.trunk.cut[n]),
      .tx_ready_o      (tx_ready),
      .tx_slot_i       (tx_slot),
      .rx_valid_o      (rx_valid),
      .rx_slot_o       (rx_slot),
      .trunk_clk_i,
      .trunk_rst_ni    (trunk_rst_n),
      .trunk_tx_valid_o(trunk_m_axis_tvalid_o[n]),
      .trunk_tx_ready_i(trunk_m_axis_tready_i[n]),
      .trunk_tx_slot_o (trunk_m_axis_tdata_o[SlotBits*n+:SlotBits]),
      .trunk_rx_valid_i(trunk_s_axis_tvalid_i[n]),
      .trunk_rx_slot_i (trunk_s_axis_tdata_i[SlotBits*n+:SlotBits])
    );
  end
endmodule
