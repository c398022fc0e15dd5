/// Types shared by the parts of the FPGA top (docs/fpga.md).
package weft_fpga_pkg;
  import weft_wire_pkg::*;
  import weft_pkg::*;

  /// The address space is in pages of 4 KiB: the top's own, the switches', then each port's tester.
  typedef logic [7:0] page_t;
  localparam int unsigned FirstSwitchPage = 1;
  localparam int unsigned FirstTesterPage = 4;

  /// A register access inside the top. `read` or `write` is high for one cycle; the rest stays until
  /// the answer.
  typedef struct packed {
    logic        read;
    logic        write;
    page_t       page;
    logic [11:0] address;
    word_t       data;
  } access_t;

  /// All zero except in the one cycle of `done`, so that the pages' answers can be merged.
  typedef struct packed {
    logic  done;
    logic  error;
    word_t data;
  } answer_t;

  /// A place in one of a tester's rings of 512 words, and a bit that tells full from empty.
  localparam int unsigned RingWords = 512;
  typedef logic [9:0] ring_count_t;

  /* verilator lint_off UNUSEDSIGNAL */  // Each takes what it needs from a header.
  function automatic channel_t channel_of(header_t header);
    return {header.urgent, ResponseTypes[header.kind]};
  endfunction

  /// Word `n` of a generated packet. Every bit changes with the tag, and no two words are alike.
  function automatic word_t pattern(header_t header, int unsigned n);
    return {header.tag, ~header.tag, header.tag[7:0] ^ 8'(header.source)} ^ n * 32'h9e3779b9;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */
endpackage
