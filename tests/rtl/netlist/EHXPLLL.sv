/// Stands in for the PLL: its clocks are the simulation's, and it locks when the reset ends.
/* verilator lint_off UNUSEDSIGNAL */  // It has the primitive's ports and parameters, and needs few.
/* verilator lint_off UNUSEDPARAM */
module EHXPLLL #(
  parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "",
  parameter CLKOP_ENABLE = "", CLKOP_DIV = 1, CLKOP_CPHASE = 0,
  parameter CLKOS_ENABLE = "", CLKOS_DIV = 1, CLKOS_CPHASE = 0
) (
  input  logic CLKI, CLKFB, RST, STDBY, PLLWAKESYNC, ENCLKOP,
  input  logic PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG,
  output logic CLKOP, CLKOS, LOCK
);
`ifdef WEFT_NETLIST
  assign CLKOP = weft_fpga.clk_i;
  assign CLKOS = weft_fpga.trunk_clk_i;
  assign LOCK  = weft_fpga.rst_ni;
`else  // For the linter.
  assign {CLKOP, CLKOS, LOCK} = {CLKI, CLKI, 1'b1};
`endif
endmodule
