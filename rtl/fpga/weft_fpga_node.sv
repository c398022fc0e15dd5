/// One switch of the FPGA top, with a tester and a pair of streams on each port.
module weft_fpga_node
  import weft_pkg::*;
  import weft_fpga_pkg::*;
#(
  parameter  int unsigned Cluster       = 0,
  parameter  int unsigned Gpus          = 2,
  parameter  int unsigned Ports         = 1,
  parameter  int unsigned FlitBytes     = 16,
  parameter  int unsigned QueueEntries  = 1024,
  parameter  int unsigned BufferPackets = 64,
  parameter  int unsigned UrgentPackets = 16,
  parameter  int unsigned ReplayFlits   = 96,
  parameter  logic [6:0]  Mechanisms    = 7'h0f,
  localparam int unsigned NumPorts      = Gpus * Ports,
  localparam int unsigned SlotBits      = 8 * FlitBytes + 32
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,
  input  access_t                  access_i,
  output answer_t                  answer_o,
  input  logic                     run_i,
  output queues_t                  urgent_types_o,
  input  logic      [NumPorts-1:0] s_valid_i,
  output logic      [NumPorts-1:0] s_ready_o,
  input  packet_t   [NumPorts-1:0] s_packet_i,
  output channels_t [NumPorts-1:0] s_room_o,
  output logic      [NumPorts-1:0] m_valid_o,
  input  logic      [NumPorts-1:0] m_ready_i,
  output packet_t   [NumPorts-1:0] m_packet_o,
  input  channels_t [NumPorts-1:0] m_pause_i,
  input  logic                     tx_ready_i,
  output logic      [SlotBits-1:0] tx_slot_o,
  input  logic                     rx_valid_i,
  input  logic      [SlotBits-1:0] rx_slot_i
);
  // Four channels of four fill one distributed RAM's 16 words.
  localparam int unsigned GpuPackets = 4;

  logic rx_valid[NumPorts], tx_valid[NumPorts];
  logic [607:0] rx_packet[NumPorts], tx_packet[NumPorts];
  channels_t rx_credit[NumPorts], tx_credit[NumPorts];
  answer_t answers[NumPorts];

  for (genvar p = 0; p < NumPorts; p++) begin : g_port
    packet_t out_packet;
    logic in_valid, in_ready, out_valid, out_ready;

    weft_tester #(.Gpus(2 * Gpus), .Ports(Ports), .Port(Cluster * NumPorts + p)) tester (
      .clk_i,
      .rst_ni,
      .access_i,
      .answer_o      (answers[p]),
      .run_i,
      .urgent_types_i(urgent_types_o),
      .s_valid_i     (s_valid_i[p]),
      .s_ready_o     (s_ready_o[p]),
      .s_packet_i    (s_packet_i[p]),
      .m_valid_o     (m_valid_o[p]),
      .m_ready_i     (m_ready_i[p]),
      .m_packet_o    (m_packet_o[p]),
      .in_valid_o    (in_valid),
      .in_ready_i    (in_ready),
      .in_packet_o   (rx_packet[p]),
      .out_valid_i   (out_valid),
      .out_ready_o   (out_ready),
      .out_packet_i  (out_packet)
    );

    weft_stream_port #(
      .BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets), .GpuPackets(GpuPackets)
    ) streams (
      .clk_i,
      .rst_ni,
      .in_valid_i  (in_valid),
      .in_ready_o  (in_ready),
      .in_header_i (rx_packet[p][31:0]),
      .in_room_o   (s_room_o[p]),
      .out_valid_o (out_valid),
      .out_ready_i (out_ready),
      .out_packet_o(out_packet),
      .out_pause_i (m_pause_i[p]),
      .rx_valid_o  (rx_valid[p]),
      .rx_credit_i (rx_credit[p]),
      .tx_valid_i  (tx_valid[p]),
      .tx_packet_i (tx_packet[p]),
      .tx_credit_o (tx_credit[p])
    );
  end

  logic lane_ready[1], lane_valid[1];
  logic [8*FlitBytes-1:0] tx_flit[1], rx_flit[1];
  word_t tx_sideband[1], rx_sideband[1], read_data;
  logic here, writing_q, reading_q, write_ready, read_ready, written, read, unused_data_ready;
  logic [1:0] write_status, read_status;

  assign {lane_ready[0], lane_valid[0]} = {tx_ready_i, rx_valid_i};
  assign {rx_sideband[0], rx_flit[0]} = rx_slot_i;
  assign tx_slot_o = {tx_sideband[0], tx_flit[0]};

  weft_switch #(
    .Gpus(Gpus), .Ports(Ports), .FlitBytes(FlitBytes), .QueueEntries(QueueEntries),
    .BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets), .ReplayFlits(ReplayFlits),
    .GpuPackets(GpuPackets), .HasStitch(Mechanisms[0]), .HasPool(Mechanisms[1]), .HasTrim(Mechanisms[2]),
    .HasSequence(Mechanisms[3]), .HasPack(Mechanisms[4]), .HasAdapt(Mechanisms[5]), .HasUrgent(Mechanisms[6])
  ) core (
    .clk_i,
    .rst_ni,
    .port_rx_valid_i   (rx_valid),
    .port_rx_packet_i  (rx_packet),
    .port_rx_credit_o  (rx_credit),
    .port_tx_valid_o   (tx_valid),
    .port_tx_packet_o  (tx_packet),
    .port_tx_credit_i  (tx_credit),
    .urgent_types_o,
    .lane_tx_ready_i   (lane_ready),
    .lane_tx_flit_o    (tx_flit),
    .lane_tx_sideband_o(tx_sideband),
    .lane_rx_valid_i   (lane_valid),
    .lane_rx_flit_i    (rx_flit),
    .lane_rx_sideband_i(rx_sideband),
    .axil_awvalid_i    (writing_q),
    .axil_awready_o    (write_ready),
    .axil_awaddr_i     (access_i.address),
    .axil_wvalid_i     (writing_q),
    .axil_wready_o     (unused_data_ready),
    .axil_wdata_i      (access_i.data),
    .axil_wstrb_i      ('1),
    .axil_bvalid_o     (written),
    .axil_bready_i     (1'b1),
    .axil_bresp_o      (write_status),
    .axil_arvalid_i    (reading_q),
    .axil_arready_o    (read_ready),
    .axil_araddr_i     (access_i.address),
    .axil_rvalid_o     (read),
    .axil_rready_i     (1'b1),
    .axil_rdata_o      (read_data),
    .axil_rresp_o      (read_status)
  );

  assign here = access_i.page == page_t'(FirstSwitchPage + Cluster);

  always_ff @(posedge clk_i) begin
    automatic answer_t answer = '0;
    if (written || read) answer = {1'b1, (written ? write_status : read_status) != '0, read_data};
    for (int p = 0; p < NumPorts; p++) answer |= answers[p];
    answer_o  <= answer;
    writing_q <= rst_ni && (here && access_i.write || writing_q && !write_ready);
    reading_q <= rst_ni && (here && access_i.read || reading_q && !read_ready);
  end
endmodule
