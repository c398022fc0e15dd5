// Generated from rtl/spec/registers.rdl by scripts/generate-rtl. Do not edit.

/// The register block. An access answers in the next cycle; `error_o` then means an
/// unmapped address, or a write to a register that has nothing to write.
module weft_regs (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic read_i,
  input  logic write_i,
  input  logic [11:0] address_i,
  input  logic [31:0] write_data_i,
  output logic [31:0] read_data_o,
  output logic error_o,
  output logic counter_select_written_o,
  input  weft_regs_pkg::status_t status_i,
  output weft_regs_pkg::control_t control_o
);
  always_ff @(posedge clk_i) begin
    counter_select_written_o <= 1'b0;
    if (!rst_ni) begin
      control_o <= '0;
      control_o.pool.window_cycles <= 10'h20;
      control_o.urgent.types <= 16'h60;
      control_o.urgent.sync_types <= 16'h3488;
      control_o.trunk.timeout_cycles <= 16'h200;
    end else if (write_i) begin
      error_o <= 1'b0;
      case (address_i)
        12'h008: begin
          control_o.scratch.value <= write_data_i[31:0];
        end
        12'h020: begin
          control_o.craft.stitch <= write_data_i[0];
          control_o.craft.pool <= write_data_i[1];
          control_o.craft.trim <= write_data_i[2];
          control_o.craft.sequencing <= write_data_i[3];
          control_o.craft.pack <= write_data_i[4];
          control_o.craft.adapt <= write_data_i[5];
          control_o.craft.urgent <= write_data_i[6];
        end
        12'h024: begin
          control_o.pool.window_cycles <= write_data_i[9:0];
        end
        12'h028: begin
          control_o.urgent.types <= write_data_i[15:0];
          control_o.urgent.sync_types <= write_data_i[31:16];
        end
        12'h02c: begin
          control_o.trunk.enable <= write_data_i[0];
          control_o.trunk.timeout_cycles <= write_data_i[31:16];
        end
        12'h040: begin
          control_o.counter_select.index <= write_data_i[3:0];
          counter_select_written_o <= 1'b1;
          control_o.counter_select.port <= write_data_i[14:8];
        end
        12'h080: begin
          control_o.route[0].link <= write_data_i[3:0];
          control_o.route[0].enable <= write_data_i[4];
        end
        12'h084: begin
          control_o.route[1].link <= write_data_i[3:0];
          control_o.route[1].enable <= write_data_i[4];
        end
        12'h088: begin
          control_o.route[2].link <= write_data_i[3:0];
          control_o.route[2].enable <= write_data_i[4];
        end
        12'h08c: begin
          control_o.route[3].link <= write_data_i[3:0];
          control_o.route[3].enable <= write_data_i[4];
        end
        12'h090: begin
          control_o.route[4].link <= write_data_i[3:0];
          control_o.route[4].enable <= write_data_i[4];
        end
        12'h094: begin
          control_o.route[5].link <= write_data_i[3:0];
          control_o.route[5].enable <= write_data_i[4];
        end
        12'h098: begin
          control_o.route[6].link <= write_data_i[3:0];
          control_o.route[6].enable <= write_data_i[4];
        end
        12'h09c: begin
          control_o.route[7].link <= write_data_i[3:0];
          control_o.route[7].enable <= write_data_i[4];
        end
        12'h0a0: begin
          control_o.route[8].link <= write_data_i[3:0];
          control_o.route[8].enable <= write_data_i[4];
        end
        12'h0a4: begin
          control_o.route[9].link <= write_data_i[3:0];
          control_o.route[9].enable <= write_data_i[4];
        end
        12'h0a8: begin
          control_o.route[10].link <= write_data_i[3:0];
          control_o.route[10].enable <= write_data_i[4];
        end
        12'h0ac: begin
          control_o.route[11].link <= write_data_i[3:0];
          control_o.route[11].enable <= write_data_i[4];
        end
        12'h0b0: begin
          control_o.route[12].link <= write_data_i[3:0];
          control_o.route[12].enable <= write_data_i[4];
        end
        12'h0b4: begin
          control_o.route[13].link <= write_data_i[3:0];
          control_o.route[13].enable <= write_data_i[4];
        end
        12'h0b8: begin
          control_o.route[14].link <= write_data_i[3:0];
          control_o.route[14].enable <= write_data_i[4];
        end
        12'h0bc: begin
          control_o.route[15].link <= write_data_i[3:0];
          control_o.route[15].enable <= write_data_i[4];
        end
        12'h0c0: begin
          control_o.route[16].link <= write_data_i[3:0];
          control_o.route[16].enable <= write_data_i[4];
        end
        12'h0c4: begin
          control_o.route[17].link <= write_data_i[3:0];
          control_o.route[17].enable <= write_data_i[4];
        end
        12'h0c8: begin
          control_o.route[18].link <= write_data_i[3:0];
          control_o.route[18].enable <= write_data_i[4];
        end
        12'h0cc: begin
          control_o.route[19].link <= write_data_i[3:0];
          control_o.route[19].enable <= write_data_i[4];
        end
        12'h0d0: begin
          control_o.route[20].link <= write_data_i[3:0];
          control_o.route[20].enable <= write_data_i[4];
        end
        12'h0d4: begin
          control_o.route[21].link <= write_data_i[3:0];
          control_o.route[21].enable <= write_data_i[4];
        end
        12'h0d8: begin
          control_o.route[22].link <= write_data_i[3:0];
          control_o.route[22].enable <= write_data_i[4];
        end
        12'h0dc: begin
          control_o.route[23].link <= write_data_i[3:0];
          control_o.route[23].enable <= write_data_i[4];
        end
        12'h0e0: begin
          control_o.route[24].link <= write_data_i[3:0];
          control_o.route[24].enable <= write_data_i[4];
        end
        12'h0e4: begin
          control_o.route[25].link <= write_data_i[3:0];
          control_o.route[25].enable <= write_data_i[4];
        end
        12'h0e8: begin
          control_o.route[26].link <= write_data_i[3:0];
          control_o.route[26].enable <= write_data_i[4];
        end
        12'h0ec: begin
          control_o.route[27].link <= write_data_i[3:0];
          control_o.route[27].enable <= write_data_i[4];
        end
        12'h0f0: begin
          control_o.route[28].link <= write_data_i[3:0];
          control_o.route[28].enable <= write_data_i[4];
        end
        12'h0f4: begin
          control_o.route[29].link <= write_data_i[3:0];
          control_o.route[29].enable <= write_data_i[4];
        end
        12'h0f8: begin
          control_o.route[30].link <= write_data_i[3:0];
          control_o.route[30].enable <= write_data_i[4];
        end
        12'h0fc: begin
          control_o.route[31].link <= write_data_i[3:0];
          control_o.route[31].enable <= write_data_i[4];
        end
        default: error_o <= 1'b1;
      endcase
    end else if (read_i) begin
      error_o <= 1'b0;
      case (address_i)
        12'h000: read_data_o <= {32'h57454654};
        12'h004: read_data_o <= {16'h1, 16'h0};
        12'h008: read_data_o <= {control_o.scratch.value};
        12'h00c: read_data_o <= {status_i.shape.mechanisms, status_i.shape.flit_bytes, 1'd0, status_i.shape.lanes, 1'd0, status_i.shape.ports, status_i.shape.gpus, 1'd0, status_i.shape.clusters};
        12'h010: read_data_o <= {9'd0, status_i.buffers.replay_flits, 1'd0, status_i.buffers.urgent_packets, 1'd0, status_i.buffers.packets};
        12'h014: read_data_o <= {12'd0, status_i.cluster_queue.entries};
        12'h020: read_data_o <= {25'd0, control_o.craft.urgent, control_o.craft.adapt, control_o.craft.pack, control_o.craft.sequencing, control_o.craft.trim, control_o.craft.pool, control_o.craft.stitch};
        12'h024: read_data_o <= {22'd0, control_o.pool.window_cycles};
        12'h028: read_data_o <= {control_o.urgent.sync_types, control_o.urgent.types};
        12'h02c: read_data_o <= {control_o.trunk.timeout_cycles, 15'd0, control_o.trunk.enable};
        12'h030: read_data_o <= {16'd0, status_i.trunk_status[0].lanes_up};
        12'h034: read_data_o <= {16'd0, status_i.trunk_status[1].lanes_up};
        12'h038: read_data_o <= {16'd0, status_i.trunk_status[2].lanes_up};
        12'h040: read_data_o <= {17'd0, control_o.counter_select.port, 4'd0, control_o.counter_select.index};
        12'h044: read_data_o <= {status_i.counter_low.value};
        12'h048: read_data_o <= {16'd0, status_i.counter_high.value};
        12'h04c: read_data_o <= {status_i.first_drop.header};
        12'h080: read_data_o <= {27'd0, control_o.route[0].enable, control_o.route[0].link};
        12'h084: read_data_o <= {27'd0, control_o.route[1].enable, control_o.route[1].link};
        12'h088: read_data_o <= {27'd0, control_o.route[2].enable, control_o.route[2].link};
        12'h08c: read_data_o <= {27'd0, control_o.route[3].enable, control_o.route[3].link};
        12'h090: read_data_o <= {27'd0, control_o.route[4].enable, control_o.route[4].link};
        12'h094: read_data_o <= {27'd0, control_o.route[5].enable, control_o.route[5].link};
        12'h098: read_data_o <= {27'd0, control_o.route[6].enable, control_o.route[6].link};
        12'h09c: read_data_o <= {27'd0, control_o.route[7].enable, control_o.route[7].link};
        12'h0a0: read_data_o <= {27'd0, control_o.route[8].enable, control_o.route[8].link};
        12'h0a4: read_data_o <= {27'd0, control_o.route[9].enable, control_o.route[9].link};
        12'h0a8: read_data_o <= {27'd0, control_o.route[10].enable, control_o.route[10].link};
        12'h0ac: read_data_o <= {27'd0, control_o.route[11].enable, control_o.route[11].link};
        12'h0b0: read_data_o <= {27'd0, control_o.route[12].enable, control_o.route[12].link};
        12'h0b4: read_data_o <= {27'd0, control_o.route[13].enable, control_o.route[13].link};
        12'h0b8: read_data_o <= {27'd0, control_o.route[14].enable, control_o.route[14].link};
        12'h0bc: read_data_o <= {27'd0, control_o.route[15].enable, control_o.route[15].link};
        12'h0c0: read_data_o <= {27'd0, control_o.route[16].enable, control_o.route[16].link};
        12'h0c4: read_data_o <= {27'd0, control_o.route[17].enable, control_o.route[17].link};
        12'h0c8: read_data_o <= {27'd0, control_o.route[18].enable, control_o.route[18].link};
        12'h0cc: read_data_o <= {27'd0, control_o.route[19].enable, control_o.route[19].link};
        12'h0d0: read_data_o <= {27'd0, control_o.route[20].enable, control_o.route[20].link};
        12'h0d4: read_data_o <= {27'd0, control_o.route[21].enable, control_o.route[21].link};
        12'h0d8: read_data_o <= {27'd0, control_o.route[22].enable, control_o.route[22].link};
        12'h0dc: read_data_o <= {27'd0, control_o.route[23].enable, control_o.route[23].link};
        12'h0e0: read_data_o <= {27'd0, control_o.route[24].enable, control_o.route[24].link};
        12'h0e4: read_data_o <= {27'd0, control_o.route[25].enable, control_o.route[25].link};
        12'h0e8: read_data_o <= {27'd0, control_o.route[26].enable, control_o.route[26].link};
        12'h0ec: read_data_o <= {27'd0, control_o.route[27].enable, control_o.route[27].link};
        12'h0f0: read_data_o <= {27'd0, control_o.route[28].enable, control_o.route[28].link};
        12'h0f4: read_data_o <= {27'd0, control_o.route[29].enable, control_o.route[29].link};
        12'h0f8: read_data_o <= {27'd0, control_o.route[30].enable, control_o.route[30].link};
        12'h0fc: read_data_o <= {27'd0, control_o.route[31].enable, control_o.route[31].link};
        default: begin
          read_data_o <= '0;
          error_o <= 1'b1;
        end
      endcase
    end
  end
endmodule
