/// One lane of a trunk. Outwards: trim, the cluster queue, pool and sequence, stitch or pack, then
/// the link. Inwards: the link, unstitching, and a buffer for each channel.
module weft_lane
  import weft_wire_pkg::*;
  import weft_regs_pkg::*;
  import weft_pkg::*;
#(
  parameter int unsigned Gpus          = 2,
  parameter int unsigned Ports         = 2,
  parameter int unsigned Trunks        = 1,
  parameter int unsigned Lanes         = 1,
  parameter int unsigned FlitWords     = 4,
  parameter int unsigned QueueEntries  = 1024,
  parameter int unsigned BufferPackets = 64,
  parameter int unsigned UrgentPackets = 16,
  parameter int unsigned ReplayFlits   = 96,
  parameter bit          HasStitch     = 1'b1,
  parameter bit          HasPool       = 1'b1,
  parameter bit          HasTrim       = 1'b1,
  parameter bit          HasUrgent     = 1'b1,  // Any type may use the urgent channels.
  parameter bit          HasPack       = 1'b1,
  parameter bit          HasAdapt      = 1'b1
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,
  input  route_reg_t [31:0]     routes_i,
  input  lane_policy_t          policy_i,
  input  logic                  counter_read_i,
  input  logic [3:0]            counter_index_i,
  output count_t                count_o,
  output logic                  alive_o,
  // As a crossbar output.
  input  logic                  granted_i,
  input  place_t                place_i,
  input  packet_t               packet_i,
  output room_t                 room_o,
  // As a crossbar input.
  output channels_t             head_valid_o,
  output target_t [NumChannels-1:0] heads_o,
  input  logic                  pop_i,
  input  channel_t              pop_channel_i,
  output packet_t               packet_o,
  // The wire.
  input  logic                  tx_ready_i,
  output word_t [FlitWords-1:0] tx_flit_o,
  output sideband_t             tx_sideband_o,
  input  logic                  rx_valid_i,
  input  word_t [FlitWords-1:0] rx_flit_i,
  input  sideband_t             rx_sideband_i
);
  queues_t head_valid, head_urgent, two_queued, full, may_wait, held;
  queues_t leaving, two_leaving, piece_leaving;
  packet_t adapted_packet, trimmed_packet, taken_packet;
  word_t [FlitWords-2:0] rider_lead;
  word_t [FlitWords-1:0] out_flit, in_flit;
  queue_t starting, parent, rider, take;
  channels_t one_credit, two_credits, spend, spend_two;
  channel_t limit_channel, far_limit_channel;
  sequence_t limit, far_limit;
  logic trimmed, untrimmed, take_rider, space, out_valid, in_valid, up, far_limit_valid;
  logic crc_error, replay, link_down, peer_reset;

  if (HasAdapt && HasTrim) begin : g_adapt
    weft_adapt adapt (
      .clk_i,
      .rst_ni,
      .valid_i  (granted_i && policy_i.adapt_trim),
      .packet_i,
      .cleared_o(untrimmed),
      .packet_o (adapted_packet)
    );
  end else begin : g_no_adapt
    logic unused_policy;
    assign unused_policy = policy_i.adapt_trim;
    assign {untrimmed, adapted_packet} = {1'b0, packet_i};
  end

  weft_trim trim (
    .valid_i (HasTrim && granted_i),
    .queue_i (place_i.queue_id),
    .packet_i(adapted_packet),
    .cut_o   (trimmed),
    .packet_o(trimmed_packet)
  );

  weft_cluster_queue #(.FlitWords(FlitWords), .Entries(QueueEntries), .HasStitch(HasStitch)) queues (
    .clk_i,
    .rst_ni,
    .push_i       (granted_i),
    .place_i,
    .packet_i     (trimmed_packet),
    .room_o,
    .one_o        (head_valid),
    .two_o        (two_queued),
    .full_o       (full),
    .urgent_o     (head_urgent),
    .leaving_i    (leaving | piece_leaving),
    .two_leaving_i(two_leaving),
    .take_i       (take),
    .packet_o     (taken_packet),
    .rider_i      (rider),
    .take_rider_i (take_rider),
    .rider_o      (rider_lead)
  );

  logic free, packing, issue, empty;

  if (HasPool) begin : g_pool
    queues_t open;
    weft_pool pool (
      .clk_i,
      .window_cycles_i(policy_i.window_cycles),
      .occupied_i     (head_valid),
      .open_o         (open)
    );
    // Holding a full queue would hold up the packets behind it in the crossbar too.
    assign may_wait =
        policy_i.pool && policy_i.stitch && !packing ? open & ~full & ~policy_i.never_pooled : '0;
  end else begin : g_no_pool
    logic unused_policy;
    assign unused_policy = ^{full, policy_i.pool, policy_i.window_cycles, policy_i.never_pooled};
    assign may_wait = '0;
  end

  weft_scheduler #(.FlitWords(FlitWords)) scheduler (
    .clk_i,
    .rst_ni,
    .stitch_i     (HasStitch && policy_i.stitch && !packing),
    .pack_i       (packing),
    .never_idle_i (HasAdapt && policy_i.adapt_pool),
    .free_i       (free && up),
    .valid_i      (head_valid),
    .urgent_i     (head_urgent),
    .two_i        (two_queued),
    .may_wait_i   (may_wait),
    .one_credit_i (one_credit),
    .two_credits_i(two_credits),
    .held_o       (held),
    .turn_o       (starting),
    .leaving_o    (leaving),
    .two_leaving_o(two_leaving),
    .spend_o      (spend),
    .spend_two_o  (spend_two),
    .parent_o     (parent),
    .rider_o      (rider)
  );

  weft_framer #(.FlitWords(FlitWords), .HasPack(HasPack)) framer (
    .clk_i,
    .rst_ni,
    .up_i           (up),
    .pack_i         (policy_i.pack),
    .waiting_i      (head_valid != '0 && one_credit != '0 && up),
    .packing_o      (packing),
    .space_i        (space),
    .free_o         (free),
    .empty_o        (empty),
    .start_i        (starting),
    .issue_o        (issue),
    .parent_i       (parent),
    .rider_i        (rider),
    .piece_leaving_o(piece_leaving),
    .take_o         (take),
    .take_rider_o   (take_rider),
    .packet_i       (taken_packet),
    .rider_lead_i   (rider_lead),
    .valid_o        (out_valid),
    .flit_o         (out_flit)
  );

  weft_link #(.FlitWords(FlitWords), .ReplayFlits(ReplayFlits)) link (
    .clk_i,
    .rst_ni,
    .enable_i           (policy_i.enable),
    .timeout_cycles_i   (policy_i.timeout_cycles),
    .up_o               (up),
    .alive_o,
    .between_packets_i  (empty),
    .space_o            (space),
    .reserve_i          (issue),
    .valid_i            (out_valid),
    .flit_i             (out_flit),
    .valid_o            (in_valid),
    .flit_o             (in_flit),
    .limit_channel_o    (limit_channel),
    .limit_i            (limit),
    .far_limit_valid_o  (far_limit_valid),
    .far_limit_channel_o(far_limit_channel),
    .far_limit_o        (far_limit),
    .crc_error_o        (crc_error),
    .replay_o           (replay),
    .link_down_o        (link_down),
    .peer_reset_o       (peer_reset),
    .tx_ready_i,
    .tx_flit_o,
    .tx_sideband_o,
    .rx_valid_i,
    .rx_flit_i,
    .rx_sideband_i
  );

  logic restored_valid;
  packet_t restored;
  channel_t restored_channel;

  weft_unstitcher #(
    .FlitWords(FlitWords), .HasStitch(HasStitch), .HasPack(HasPack),
    .Credits(2 * (BufferPackets + UrgentPackets))
  ) unstitcher (
    .clk_i,
    .rst_ni  (rst_ni && up),
    .valid_i (in_valid),
    .flit_i  (in_flit),
    .valid_o (restored_valid),
    .packet_o(restored)
  );

  weft_input #(
    .Gpus(Gpus), .Ports(Ports), .Trunks(Trunks), .Lanes(Lanes),
    .BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets), .HasUrgent(HasUrgent),
    .FromTrunk(1'b1)
  ) buffer (
    .clk_i,
    .rst_ni,
    .routes_i,
    .trim_i        (1'b0),
    .push_i        (restored_valid),
    .packet_i      (restored),
    .push_channel_o(restored_channel),
    .head_valid_o,
    .heads_o,
    .pop_i,
    .pop_channel_i,
    .packet_o
  );

  weft_lane_credits #(.BufferPackets(BufferPackets), .UrgentPackets(UrgentPackets)) flow (
    .clk_i,
    .rst_ni,
    .up_i               (up),
    .far_limit_valid_i  (far_limit_valid),
    .far_limit_channel_i(far_limit_channel),
    .far_limit_i        (far_limit),
    .spend_i            (spend),
    .spend_two_i        (spend_two),
    .one_credit_o       (one_credit),
    .two_credits_o      (two_credits),
    .arrived_i          (restored_valid),
    .arrived_channel_i  (restored_channel),
    .freed_i            (pop_i),
    .freed_channel_i    (pop_channel_i),
    .limit_channel_i    (limit_channel),
    .limit_o            (limit)
  );

  weft_lane_counters #(
    .FlitWords(FlitWords), .HasStitch(HasStitch), .HasPool(HasPool), .HasTrim(HasTrim),
    .HasUrgent(HasUrgent), .HasAdapt(HasAdapt)
  ) counters (
    .clk_i,
    .rst_ni,
    .flit_i      (out_valid),
    .parent_i    (parent),
    .rider_i     (rider),
    .urgent_i    (head_urgent),
    .held_i      (held),
    .trimmed_i   (trimmed),
    .untrimmed_i (untrimmed),
    .crc_error_i (crc_error),
    .replay_i    (replay),
    .link_down_i (link_down),
    .peer_reset_i(peer_reset),
    .read_i      (counter_read_i),
    .index_i     (counter_index_i),
    .count_o
  );
endmodule
