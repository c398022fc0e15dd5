// Generated from rtl/spec/tester.rdl by scripts/generate-rtl. Do not edit.

/// The register block. An access answers in the next cycle; `error_o` then means an
/// unmapped address, or a write to a register that has nothing to write.
module weft_tester_regs (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic read_i,
  input  logic write_i,
  input  logic [11:0] address_i,
  input  logic [31:0] write_data_i,
  output logic [31:0] read_data_o,
  output logic error_o,
  input  weft_tester_regs_pkg::status_t status_i,
  output weft_tester_regs_pkg::control_t control_o
);
  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      control_o <= '0;
    end else if (write_i) begin
      error_o <= 1'b0;
      case (address_i)
        12'h000: begin
          control_o.mode.value <= write_data_i[1:0];
        end
        12'h004: begin
          control_o.traffic.types <= write_data_i[15:0];
          control_o.traffic.destinations <= write_data_i[31:16];
        end
        12'h008: begin
          control_o.limit.packets <= write_data_i[31:0];
        end
        12'h020: begin
          control_o.host_side.written <= write_data_i[9:0];
          control_o.host_side.taken <= write_data_i[25:16];
        end
        default: error_o <= 1'b1;
      endcase
    end else if (read_i) begin
      error_o <= 1'b0;
      case (address_i)
        12'h000: read_data_o <= {30'd0, control_o.mode.value};
        12'h004: read_data_o <= {control_o.traffic.destinations, control_o.traffic.types};
        12'h008: read_data_o <= {control_o.limit.packets};
        12'h010: read_data_o <= {status_i.sent.packets};
        12'h014: read_data_o <= {status_i.received.packets};
        12'h018: read_data_o <= {status_i.wrong.packets};
        12'h020: read_data_o <= {6'd0, control_o.host_side.taken, 6'd0, control_o.host_side.written};
        12'h024: read_data_o <= {6'd0, status_i.port_side.captured, 6'd0, status_i.port_side.played};
        default: begin
          read_data_o <= '0;
          error_o <= 1'b1;
        end
      endcase
    end
  end
endmodule
