/// The NetCrafter switch of one cluster (docs/switch.md). One clock; hold the synchronous reset for
/// at least three cycles. After reset it drops every packet until firmware has set the routes.
module weft_switch
  import weft_wire_pkg::*;
  import weft_regs_pkg::*;
  import weft_pkg::*;
#(
  parameter  int unsigned Clusters      = 2,     // 2 to 4
  parameter  int unsigned Gpus          = 2,     // On this switch: 1 to 8
  parameter  int unsigned Ports         = 2,     // Of each GPU: 1, 2 or 4
  parameter  int unsigned Lanes         = 1,     // Of each trunk: 1, 2, 4, 8 or 16
  parameter  int unsigned FlitBytes     = 16,    // 8, 16 or 32
  parameter  int unsigned QueueEntries  = 1024,  // Flits, divided among the trunks; for each lane
  parameter  int unsigned BufferPackets = 64,    // Each data channel of each input: 1 to 127
  parameter  int unsigned UrgentPackets = 16,    // Each urgent channel: 1 to 127
  parameter  int unsigned ReplayFlits   = 96,    // 2 to 127
  parameter  int unsigned GpuPackets    = 0,     // Each channel of a GPU's port; 0 for as above
  parameter  bit          HasStitch     = 1'b1,
  parameter  bit          HasPool       = 1'b1,
  parameter  bit          HasTrim       = 1'b1,
  parameter  bit          HasSequence   = 1'b1,
  parameter  bit          HasPack       = 1'b1,
  parameter  bit          HasAdapt      = 1'b1,
  parameter  bit          HasUrgent     = 1'b1,
  localparam int unsigned NumPorts      = Gpus * Ports,
  localparam int unsigned NumLanes      = (Clusters - 1) * Lanes
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  // GPU ports; port p of GPU g is number g * Ports + p. A credit bit is a one-cycle pulse.
  input  logic                   port_rx_valid_i [NumPorts],
  input  logic [607:0]           port_rx_packet_i[NumPorts],
  output logic [3:0]             port_rx_credit_o[NumPorts],
  output logic                   port_tx_valid_o [NumPorts],
  output logic [607:0]           port_tx_packet_o[NumPorts],
  input  logic [3:0]             port_tx_credit_i[NumPorts],
  output logic [15:0]            urgent_types_o,  // The types that GPUs are to mark urgent.
  // Trunk lanes; lane l of trunk t is number t * Lanes + l.
  input  logic                   lane_tx_ready_i   [NumLanes],
  output logic [8*FlitBytes-1:0] lane_tx_flit_o    [NumLanes],
  output logic [31:0]            lane_tx_sideband_o[NumLanes],
  input  logic                   lane_rx_valid_i   [NumLanes],
  input  logic [8*FlitBytes-1:0] lane_rx_flit_i    [NumLanes],
  input  logic [31:0]            lane_rx_sideband_i[NumLanes],
  // Registers, on AXI4-Lite.
  input  logic                   axil_awvalid_i,
  output logic                   axil_awready_o,
  input  logic [11:0]            axil_awaddr_i,
  input  logic                   axil_wvalid_i,
  output logic                   axil_wready_o,
  input  logic [31:0]            axil_wdata_i,
  input  logic [3:0]             axil_wstrb_i,
  output logic                   axil_bvalid_o,
  input  logic                   axil_bready_i,
  output logic [1:0]             axil_bresp_o,
  input  logic                   axil_arvalid_i,
  output logic                   axil_arready_o,
  input  logic [11:0]            axil_araddr_i,
  output logic                   axil_rvalid_o,
  input  logic                   axil_rready_i,
  output logic [31:0]            axil_rdata_o,
  output logic [1:0]             axil_rresp_o
);
  localparam int unsigned Trunks = Clusters - 1;
  localparam int unsigned FlitWords = FlitBytes / 4;
  localparam int unsigned Inputs = NumPorts + NumLanes;
  localparam int unsigned DropSink = Inputs;
  localparam int unsigned Outputs = Inputs + 1;
  localparam bit HasUrgentChannels = HasSequence || HasUrgent;

  if (Clusters < 2 || Clusters > 4 || Gpus < 1 || Gpus > 8) begin : g_bad_size
    $fatal(1, "a machine has 2 to 4 clusters of 1 to 8 GPUs");
  end
  if (!$onehot(Ports) || Ports > 4 || !$onehot(Lanes) || Lanes > 16) begin : g_bad_width
    $fatal(1, "Ports (up to 4) and Lanes (up to 16) must be powers of two");
  end
  if (FlitBytes != 8 && FlitBytes != 16 && FlitBytes != 32) begin : g_bad_flit
    $fatal(1, "FlitBytes must be 8, 16 or 32");
  end
  if (BufferPackets < 1 || BufferPackets > 127 || UrgentPackets < 1 || UrgentPackets > 127 ||
      ReplayFlits < 2 || ReplayFlits > 127) begin : g_bad_depth
    $fatal(1, "buffers hold 1 to 127 packets, and the replay buffer 2 to 127 flits");
  end

  /* verilator lint_off UNUSEDSIGNAL */  // The scratch register drives nothing.
  control_t control;
  /* verilator lint_on UNUSEDSIGNAL */
  status_t status;
  logic read, write, error, snapshot;
  logic [11:0] address;
  logic [31:0] write_data;

  weft_axil_bridge bridge (
    .clk_i,
    .rst_ni,
    .awvalid_i   (axil_awvalid_i),
    .awready_o   (axil_awready_o),
    .awaddr_i    (axil_awaddr_i),
    .wvalid_i    (axil_wvalid_i),
    .wready_o    (axil_wready_o),
    .wdata_i     (axil_wdata_i),
    .wstrb_i     (axil_wstrb_i),
    .bvalid_o    (axil_bvalid_o),
    .bready_i    (axil_bready_i),
    .bresp_o     (axil_bresp_o),
    .arvalid_i   (axil_arvalid_i),
    .arready_o   (axil_arready_o),
    .araddr_i    (axil_araddr_i),
    .rvalid_o    (axil_rvalid_o),
    .rready_i    (axil_rready_i),
    .rresp_o     (axil_rresp_o),
    .read_o      (read),
    .write_o     (write),
    .address_o   (address),
    .write_data_o(write_data),
    .error_i     (error)
  );

  weft_regs regs (
    .clk_i,
    .rst_ni,
    .read_i                  (read),
    .write_i                 (write),
    .address_i               (address),
    .write_data_i            (write_data),
    .read_data_o             (axil_rdata_o),
    .error_o                 (error),
    .counter_select_written_o(snapshot),
    .status_i                (status),
    .control_o               (control)
  );

  queues_t sync_types;
  assign sync_types = HasUrgent && control.craft.urgent ? control.urgent.sync_types : '0;
  assign urgent_types_o =
      ((HasSequence && control.craft.sequencing ? control.urgent.types : '0) | sync_types) &
      16'(UrgentTypes);

  // The crossbar. In the cycle of a grant the input reads its memory; in the next, the packet
  // crosses to its output.
  channels_t head_valid[Inputs];
  target_t [NumChannels-1:0] heads[Inputs];
  packet_t popped[Inputs];
  logic [Inputs-1:0] pop;
  channel_t [Inputs-1:0] pop_channel;
  room_t room[Outputs];
  logic [Outputs-1:0] granted;
  logic [Outputs-1:0][$clog2(Inputs)-1:0] source;
  /* verilator lint_off UNUSEDSIGNAL */  // Only lanes have all the queues.
  place_t [Outputs-1:0] place;
  /* verilator lint_on UNUSEDSIGNAL */
  count_t port_counts[Outputs], lane_counts[Outputs];
  logic [2:0][15:0] lanes_up;

  weft_allocator #(.Inputs(Inputs), .Outputs(Outputs)) allocator (
    .clk_i,
    .rst_ni,
    .head_valid_i (head_valid),
    .heads_i      (heads),
    .room_i       (room),
    .pop_o        (pop),
    .pop_channel_o(pop_channel),
    .granted_o    (granted),
    .source_o     (source),
    .place_o      (place)
  );

  for (genvar p = 0; p < NumPorts; p++) begin : g_port
    weft_gpu_port #(
      .Gpus(Gpus), .Ports(Ports), .Trunks(Trunks), .Lanes(Lanes),
      .BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets), .GpuPackets(GpuPackets),
      .HasUrgent(HasUrgentChannels)
    ) port (
      .clk_i,
      .rst_ni,
      .routes_i       (control.route),
      .trim_i         (HasTrim && control.craft.trim),
      .rx_valid_i     (port_rx_valid_i[p]),
      .rx_packet_i    (port_rx_packet_i[p]),
      .rx_credit_o    (port_rx_credit_o[p]),
      .tx_credit_i    (port_tx_credit_i[p]),
      .head_valid_o   (head_valid[p]),
      .heads_o        (heads[p]),
      .pop_i          (pop[p]),
      .pop_channel_i  (pop_channel[p]),
      .packet_o       (popped[p]),
      .granted_i      (granted[p]),
      .granted_channel_i({place[p].urgent, place[p].queue_id[0]}),
      .room_o         (room[p])
    );

    always_ff @(posedge clk_i) begin
      port_tx_valid_o[p] <= rst_ni && granted[p];
      if (granted[p]) port_tx_packet_o[p] <= popped[source[p]];
    end
    assign lane_counts[p] = '0;
  end

  lane_policy_t policy;
  assign policy = '{
    enable: control.trunk.enable,
    timeout_cycles: control.trunk.timeout_cycles,
    stitch: control.craft.stitch,
    pool: control.craft.pool,
    pack: control.craft.pack,
    adapt_pool: control.craft.adapt,
    adapt_trim: control.craft.adapt && control.craft.trim,
    window_cycles: control.pool.window_cycles,
    never_pooled: control.urgent.types | sync_types
  };

  for (genvar t = 0; t < 3; t++) begin : g_trunk
    for (genvar l = 0; l < 16; l++) begin : g_slot
      if (t < Trunks && l < Lanes) begin : g_lane
        localparam int unsigned Lane = t * Lanes + l;
        localparam int unsigned Port = NumPorts + Lane;

        weft_lane #(
          .Gpus(Gpus), .Ports(Ports), .Trunks(Trunks), .Lanes(Lanes), .FlitWords(FlitWords),
          .QueueEntries(QueueEntries / Trunks), .BufferPackets(BufferPackets),
          .UrgentPackets(UrgentPackets), .ReplayFlits(ReplayFlits),
          .HasStitch(HasStitch), .HasPool(HasPool), .HasTrim(HasTrim), .HasPack(HasPack),
          .HasAdapt(HasAdapt), .HasUrgent(HasUrgentChannels)
        ) lane (
          .clk_i,
          .rst_ni,
          .routes_i       (control.route),
          .policy_i       (policy),
          .counter_read_i (snapshot),
          .counter_index_i(control.counter_select.index),
          .count_o        (lane_counts[Port]),
          .alive_o        (lanes_up[t][l]),
          .granted_i      (granted[Port]),
          .place_i        (place[Port]),
          .packet_i       (popped[source[Port]]),
          .room_o         (room[Port]),
          .head_valid_o   (head_valid[Port]),
          .heads_o        (heads[Port]),
          .pop_i          (pop[Port]),
          .pop_channel_i  (pop_channel[Port]),
          .packet_o       (popped[Port]),
          .tx_ready_i     (lane_tx_ready_i[Lane]),
          .tx_flit_o      (lane_tx_flit_o[Lane]),
          .tx_sideband_o  (lane_tx_sideband_o[Lane]),
          .rx_valid_i     (lane_rx_valid_i[Lane]),
          .rx_flit_i      (lane_rx_flit_i[Lane]),
          .rx_sideband_i  (lane_rx_sideband_i[Lane])
        );
      end else begin : g_no_lane
        assign lanes_up[t][l] = 1'b0;
      end
    end
  end

  assign room[DropSink] = '1;
  assign lane_counts[DropSink] = '0;

  for (genvar o = 0; o < Outputs; o++) begin : g_output
    weft_port_counters #(.FlitWords(FlitWords)) counters (
      .clk_i,
      .rst_ni,
      .valid_i(granted[o]),
      .kind_i (popped[source[o]][0][4:0]),
      .index_i(control.counter_select.index),
      .count_o(port_counts[o])
    );
  end

  typedef logic [$clog2(Outputs)-1:0] output_t;
  count_t count_q;
  word_t first_drop_q;
  logic dropped_q, snapshot_q;  // A lane's count comes a cycle after it is asked for.

  always_ff @(posedge clk_i) begin
    snapshot_q <= snapshot;
    if (!rst_ni) begin
      count_q <= '0;
      first_drop_q <= '0;
      dropped_q <= 1'b0;
    end else begin
      if (snapshot_q) begin
        count_q <= control.counter_select.port > port_t'(DropSink) ? '0 :
            port_counts[output_t'(control.counter_select.port)] |
            lane_counts[output_t'(control.counter_select.port)];
      end
      if (granted[DropSink] && !dropped_q) begin
        first_drop_q <= popped[source[DropSink]][0];
        dropped_q <= 1'b1;
      end
    end
  end

  assign status = '{
    shape: '{
      clusters: 3'(Clusters), gpus: 4'(Gpus), ports: 3'(Ports), lanes: 5'(Lanes),
      flit_bytes: 6'(FlitBytes),
      mechanisms: {1'b0, HasUrgent, HasAdapt, HasPack, HasSequence, HasTrim, HasPool, HasStitch}
    },
    buffers: '{
      packets: 7'(BufferPackets), urgent_packets: 7'(UrgentPackets), replay_flits: 7'(ReplayFlits)
    },
    cluster_queue: 20'(QueueEntries),
    trunk_status: lanes_up,
    counter_low: count_q[31:0],
    counter_high: count_q[47:32],
    first_drop: first_drop_q
  };
endmodule
