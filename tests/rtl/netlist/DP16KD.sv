/// The ECP5's block RAM, for which Yosys has no model, as the design uses it: 18 or 36 bits wide, written
/// through port A and read through port B, on one clock. A read of the word being written gives noise.
module DP16KD #(
  parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18, REGMODE_B = "NOREG"
) (
  input  logic CLKA, CEA, WEA, OCEA, RSTA, CSA0, CSA1, CSA2,
  input  logic CLKB, CEB, WEB, OCEB, RSTB, CSB0, CSB1, CSB2,
  input  logic ADA0, ADA1, ADA2, ADA3, ADA4, ADA5, ADA6, ADA7, ADA8, ADA9, ADA10, ADA11, ADA12, ADA13,
  input  logic ADB0, ADB1, ADB2, ADB3, ADB4, ADB5, ADB6, ADB7, ADB8, ADB9, ADB10, ADB11, ADB12, ADB13,
  input  logic DIA0, DIA1, DIA2, DIA3, DIA4, DIA5, DIA6, DIA7, DIA8, DIA9, DIA10, DIA11, DIA12, DIA13,
      DIA14, DIA15, DIA16, DIA17,
  input  logic DIB0, DIB1, DIB2, DIB3, DIB4, DIB5, DIB6, DIB7, DIB8, DIB9, DIB10, DIB11, DIB12, DIB13,
      DIB14, DIB15, DIB16, DIB17,
  output logic DOA0, DOA1, DOA2, DOA3, DOA4, DOA5, DOA6, DOA7, DOA8, DOA9, DOA10, DOA11, DOA12, DOA13,
      DOA14, DOA15, DOA16, DOA17,
  output logic DOB0, DOB1, DOB2, DOB3, DOB4, DOB5, DOB6, DOB7, DOB8, DOB9, DOB10, DOB11, DOB12, DOB13,
      DOB14, DOB15, DOB16, DOB17
);
  if (DATA_WIDTH_A != DATA_WIDTH_B || DATA_WIDTH_A < 18 || REGMODE_B != "NOREG") begin : g_mode
    $fatal(1, "the netlist uses a block RAM in a mode that this model lacks");
  end

  localparam bit Wide = DATA_WIDTH_A == 36;

  logic [35:0] words_q[1024], written, read_q, mask;
  logic [9:0] write_address, read_address;

  assign written = {DIB17, DIB16, DIB15, DIB14, DIB13, DIB12, DIB11, DIB10, DIB9, DIB8, DIB7, DIB6,
      DIB5, DIB4, DIB3, DIB2, DIB1, DIB0, DIA17, DIA16, DIA15, DIA14, DIA13, DIA12, DIA11, DIA10, DIA9,
      DIA8, DIA7, DIA6, DIA5, DIA4, DIA3, DIA2, DIA1, DIA0};
  assign {DOB17, DOB16, DOB15, DOB14, DOB13, DOB12, DOB11, DOB10, DOB9, DOB8, DOB7, DOB6, DOB5, DOB4,
      DOB3, DOB2, DOB1, DOB0, DOA17, DOA16, DOA15, DOA14, DOA13, DOA12, DOA11, DOA10, DOA9, DOA8, DOA7,
      DOA6, DOA5, DOA4, DOA3, DOA2, DOA1, DOA0} = Wide ? read_q : {read_q[17:0], 18'b0};
  assign write_address = {ADA13, ADA12, ADA11, ADA10, ADA9, ADA8, ADA7, ADA6, ADA5, ADA4 && !Wide};
  assign read_address = {ADB13, ADB12, ADB11, ADB10, ADB9, ADB8, ADB7, ADB6, ADB5, ADB4 && !Wide};
  assign mask = CEA && WEA ? {{9{ADA3 && Wide}}, {9{ADA2 && Wide}}, {9{ADA1}}, {9{ADA0}}} : '0;

  always_ff @(posedge CLKA) begin
    if (mask != '0) words_q[write_address] <= words_q[write_address] & ~mask | written & mask;
  end

  always_ff @(posedge CLKB) begin
    if (CEB) read_q <= words_q[read_address];
    if (CEB && read_address == write_address && mask != '0) read_q <= 36'({$urandom, $urandom});
    if (RSTB) read_q <= '0;
  end
endmodule
