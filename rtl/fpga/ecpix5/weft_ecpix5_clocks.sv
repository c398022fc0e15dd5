/// 50 and 60 MHz from the board's 100, through an oscillator at 600.
module weft_ecpix5_clocks (
  input  logic clk_100mhz_i,
  output logic clk_o,
  output logic trunk_clk_o,
  output logic locked_o
);
  (* FREQUENCY_PIN_CLKI = "100", FREQUENCY_PIN_CLKOP = "50", FREQUENCY_PIN_CLKOS = "60" *)
  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
    .CLKI_DIV(2), .CLKFB_DIV(1), .FEEDBK_PATH("CLKOP"),
    .CLKOP_ENABLE("ENABLED"), .CLKOP_DIV(12), .CLKOP_CPHASE(5),
    .CLKOS_ENABLE("ENABLED"), .CLKOS_DIV(10), .CLKOS_CPHASE(5)
  ) pll (
    .CLKI(clk_100mhz_i), .CLKFB(clk_o), .CLKOP(clk_o), .CLKOS(trunk_clk_o), .LOCK(locked_o),
    .RST(1'b0), .STDBY(1'b0), .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0),
    .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1), .PHASESTEP(1'b1), .PHASELOADREG(1'b1)
  );
endmodule
