/// Stands between a port's outside streams and the switch. By its mode it joins them, loops the streams
/// back, or takes the GPU's place with a generator, a player and a checker. Change the mode only while no
/// packet moves. The upper half of its page writes the player's ring and reads the capture ring.
module weft_tester
  import weft_pkg::*;
  import weft_fpga_pkg::*;
  import weft_tester_regs_pkg::*;
#(
  parameter int unsigned Gpus  = 4,  // In the machine.
  parameter int unsigned Ports = 1,
  parameter int unsigned Port  = 0   // Numbered across the machine.
) (
  input  logic    clk_i,
  input  logic    rst_ni,
  input  access_t access_i,
  output answer_t answer_o,
  input  logic    run_i,
  input  queues_t urgent_types_i,
  // The outside.
  input  logic    s_valid_i,
  output logic    s_ready_o,
  input  packet_t s_packet_i,
  output logic    m_valid_o,
  input  logic    m_ready_i,
  output packet_t m_packet_o,
  // The switch's side.
  output logic    in_valid_o,
  input  logic    in_ready_i,
  output packet_t in_packet_o,
  input  logic    out_valid_i,
  output logic    out_ready_o,
  input  packet_t out_packet_i
);
  localparam logic [1:0] Join = 2'd0, Loop = 2'd1, Capture = 2'd3;

  control_t control;
  word_t register, captured_word, passed_word, sent_q, received_q, wrong;
  ring_count_t played, captured_q;
  logic here, in_rings, refused, answer_q, joined, looped, testing;

  assign here = access_i.page == page_t'(FirstTesterPage + Port);
  assign in_rings = access_i.address[11] && access_i.address[1:0] == '0;

  weft_tester_regs regs (
    .clk_i,
    .rst_ni,
    .read_i      (here && access_i.read),
    .write_i     (here && access_i.write),
    .address_i   (access_i.address),
    .write_data_i(access_i.data),
    .read_data_o (register),
    .error_o     (refused),
    .status_i    ('{sent: sent_q, received: received_q, wrong: wrong, port_side: {captured_q, played}}),
    .control_o   (control)
  );

  assign answer_o = !answer_q ? '0 : in_rings ? {2'b10, captured_word} : {1'b1, refused, register};
  assign joined = control.mode.value == Join;
  assign looped = control.mode.value == Loop;
  assign testing = !joined && !looped;

  packet_t made_packet, played_packet;
  logic made_valid, played_valid, checked, passing, ring_has_room;

  weft_generator #(.Gpus(Gpus), .Ports(Ports), .Port(Port)) generator (
    .clk_i,
    .rst_ni,
    .run_i         (run_i && testing),
    .types_i       (control.traffic.types),
    .destinations_i(control.traffic.destinations),
    .limit_i       (control.limit.packets),
    .urgent_types_i,
    .valid_o       (made_valid),
    .ready_i       (testing && in_ready_i && !played_valid),
    .packet_o      (made_packet)
  );

  weft_player player (
    .clk_i,
    .rst_ni,
    .write_i        (here && in_rings && access_i.write),
    .write_address_i(access_i.address[10:2]),
    .write_data_i   (access_i.data),
    .run_i          (run_i && testing),
    .written_i      (control.host_side.written),
    .played_o       (played),
    .valid_o        (played_valid),
    .ready_i        (testing && in_ready_i),
    .packet_o       (played_packet)
  );

  weft_checker #(.Gpu(Port / Ports)) check (
    .clk_i,
    .rst_ni,
    .capture_i   (control.mode.value == Capture),
    .valid_i     (testing && out_valid_i),
    .ready_o     (checked),
    .packet_i    (out_packet_i),
    .wrong_o     (wrong),
    .word_valid_o(passing),
    .word_ready_i(ring_has_room),
    .word_o      (passed_word)
  );

  assign ring_has_room = (captured_q ^ control.host_side.taken) != ring_count_t'(RingWords);

  weft_ram #(.Width($bits(word_t)), .Depth(RingWords)) captures (
    .clk_i,
    .write_i        (passing && ring_has_room),
    .write_address_i(captured_q[8:0]),
    .write_data_i   (passed_word),
    .read_i         (here && in_rings && access_i.read),
    .read_address_i (access_i.address[10:2]),
    .read_data_o    (captured_word)
  );

  assign in_valid_o = joined ? s_valid_i : testing && (made_valid || played_valid);
  assign in_packet_o = joined ? s_packet_i : played_valid ? played_packet : made_packet;
  assign s_ready_o = joined ? in_ready_i : looped && m_ready_i;
  assign m_valid_o = joined ? out_valid_i : looped && s_valid_i;
  assign m_packet_o = looped ? s_packet_i : out_packet_i;
  assign out_ready_o = joined ? m_ready_i : checked;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {answer_q, sent_q, received_q, captured_q} <= '0;
    end else begin
      answer_q <= here && (access_i.read || access_i.write);
      if (in_valid_o && in_ready_i) sent_q <= sent_q + 1'b1;
      if (out_valid_i && out_ready_o) received_q <= received_q + 1'b1;
      if (passing && ring_has_room) captured_q <= captured_q + 1'b1;
    end
  end
endmodule
