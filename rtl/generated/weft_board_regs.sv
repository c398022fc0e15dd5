// Generated from rtl/spec/board.rdl by scripts/generate-rtl. Do not edit.

/// The register block. An access answers in the next cycle; `error_o` then means an
/// unmapped address, or a write to a register that has nothing to write.
module weft_board_regs (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic read_i,
  input  logic write_i,
  input  logic [11:0] address_i,
  input  logic [31:0] write_data_i,
  output logic [31:0] read_data_o,
  output logic error_o,
  input  weft_board_regs_pkg::status_t status_i,
  output weft_board_regs_pkg::control_t control_o
);
  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      control_o <= '0;
    end else if (write_i) begin
      error_o <= 1'b0;
      case (address_i)
        12'h008: begin
          control_o.scratch.value <= write_data_i[31:0];
        end
        12'h020: begin
          control_o.control.hold <= write_data_i[1:0];
          control_o.control.run <= write_data_i[8];
        end
        12'h024: begin
          control_o.trunk.loopback <= write_data_i[1:0];
          control_o.trunk.cut <= write_data_i[9:8];
        end
        default: error_o <= 1'b1;
      endcase
    end else if (read_i) begin
      error_o <= 1'b0;
      case (address_i)
        12'h000: read_data_o <= {32'h57465047};
        12'h004: read_data_o <= {16'h1, 16'h0};
        12'h008: read_data_o <= {control_o.scratch.value};
        12'h00c: read_data_o <= {status_i.commit.value};
        12'h010: read_data_o <= {status_i.build.edited, 7'd0, status_i.build.clock_khz};
        12'h014: read_data_o <= {status_i.bus_errors.count};
        12'h018: read_data_o <= {16'd0, status_i.trunk_clock.cycles};
        12'h01c: read_data_o <= {status_i.cycles.value};
        12'h020: read_data_o <= {23'd0, control_o.control.run, 6'd0, control_o.control.hold};
        12'h024: read_data_o <= {22'd0, control_o.trunk.cut, 6'd0, control_o.trunk.loopback};
        default: begin
          read_data_o <= '0;
          error_o <= 1'b1;
        end
      endcase
    end
  end
endmodule
