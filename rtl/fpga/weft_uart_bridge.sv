/// Makes the register accesses that frames on a serial port ask for (docs/fpga.md). No access is made
/// for a part of a frame whose CRC is wrong; the bridge then says nothing until the line has been quiet.
module weft_uart_bridge
  import weft_pkg::*;
  import weft_fpga_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        rx_i,
  output logic        tx_o,
  output logic        valid_o,  // Until `answer_i.done`.
  output logic        write_o,
  output logic [19:0] address_o,
  output word_t       data_o,
  input  answer_t     answer_i
);
  localparam logic [7:0] Done = 8'h5a, Refused = 8'he1;

  function automatic logic [7:0] crc_after(logic [7:0] crc, logic [7:0] next);
    logic [7:0] remainder = crc ^ next;
    for (int b = 0; b < 8; b++) remainder = remainder << 1 ^ (remainder[7] ? 8'h07 : '0);
    return remainder;
  endfunction

  enum logic [2:0] {Learn, Header, Word, Access, SendWord, SendStatus, SendCrc, Discard} state_q;
  logic [2:0] bytes_q;
  logic [7:0] more_words_q, crc_q, rx_byte, tx_byte;
  logic refused_q, learnt, quiet, rx_valid, tx_ready;

  weft_uart uart (
    .clk_i,
    .rst_ni,
    .rx_i,
    .tx_o,
    .learn_i   (state_q == Learn),
    .learnt_o  (learnt),
    .quiet_o   (quiet),
    .rx_valid_o(rx_valid),
    .rx_byte_o (rx_byte),
    .tx_valid_i(state_q inside {SendWord, SendStatus, SendCrc}),
    .tx_ready_o(tx_ready),
    .tx_byte_i (tx_byte)
  );

  assign valid_o = state_q == Access;
  assign tx_byte = state_q == SendWord ? data_o[7:0] : state_q == SendCrc ? crc_q : refused_q ? Refused : Done;

  logic last_word, word_done;
  assign last_word = more_words_q == '0;
  assign word_done = write_o ? state_q == Access && answer_i.done :
                               state_q == SendWord && tx_ready && bytes_q == 3'd3;

  always_ff @(posedge clk_i) begin
    case (state_q)
      Learn: begin
        {bytes_q, crc_q, refused_q} <= {3'd0, 8'hff, 1'b0};
        if (learnt) state_q <= Header;
      end
      Header, Word: begin
        if (quiet) begin
          state_q <= Learn;
        end else if (rx_valid && bytes_q != 3'd4) begin
          {bytes_q, crc_q, data_o} <= {bytes_q + 1'b1, crc_after(crc_q, rx_byte), rx_byte, data_o[31:8]};
        end else if (rx_valid) begin
          {bytes_q, crc_q} <= {3'd0, 8'hff};
          if (state_q == Header) {write_o, address_o, more_words_q} <= {data_o[31], data_o[27:0]};
          state_q <= rx_byte != crc_q ? Discard : state_q == Header && data_o[31] ? Word : Access;
        end
      end
      Access: begin
        if (answer_i.done) begin
          state_q <= SendWord;
          {refused_q, data_o} <= {refused_q || answer_i.error, answer_i.data};
        end
      end
      SendWord: begin
        if (tx_ready) {bytes_q, crc_q, data_o} <= {bytes_q + 1'b1, crc_after(crc_q, tx_byte), data_o >> 8};
      end
      SendStatus: begin
        if (tx_ready) begin
          state_q <= SendCrc;
          crc_q   <= crc_after(crc_q, tx_byte);
        end
      end
      SendCrc: if (tx_ready) state_q <= Learn;
      default: if (quiet) state_q <= Learn;
    endcase
    if (word_done) begin
      state_q <= last_word ? SendStatus : write_o ? Word : Access;
      bytes_q <= '0;
      more_words_q <= more_words_q - 1'b1;
      address_o <= address_o + 20'd4;
    end
    if (!rst_ni) state_q <= Learn;
  end
endmodule
