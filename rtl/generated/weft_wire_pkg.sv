// Generated from rtl/spec/packets.toml by scripts/generate-rtl. Do not edit.
package weft_wire_pkg;
  typedef enum logic [4:0] {
    None = 5'd0,
    WriteRequest = 5'd1,
    PartialWrite = 5'd2,
    AtomicRequest = 5'd3,
    ReadRequest = 5'd4,
    WalkRequest = 5'd5,
    WalkResponse = 5'd6,
    AtomicResponse = 5'd7,
    ReadResponse = 5'd8,
    TrimmedResponse = 5'd9,
    Signal = 5'd10,
    WriteResponse = 5'd11,
    Invalidate = 5'd12,
    InvalidateResponse = 5'd13,
    Downgrade = 5'd14,
    DowngradeResponse = 5'd15,
    LooseMarker = 5'd29,
    PackedMarker = 5'd30,
    Piece = 5'd31
  } type_e;

  typedef struct packed {
    logic urgent;
    logic error;
    logic [1:0] sector;
    logic trim;
    logic [11:0] tag;
    logic [4:0] destination;
    logic [4:0] source;
    logic [4:0] kind;
  } header_t;

  typedef struct packed {
    logic [18:0] zero;
    logic [2:0] size;
    logic [4:0] id;
    logic [4:0] kind;
  } piece_t;

  localparam int unsigned NumTypes = 13;
  localparam int unsigned RequestWords = 19;
  localparam int unsigned RefetchBit = 80;

  // Sets of types: bit n stands for code n.
  localparam logic [31:0] KnownTypes = 32'h3ffe;
  localparam logic [31:0] ResponseTypes = 32'h2bc0;
  localparam logic [31:0] UrgentTypes = 32'h3cfc;

  // Header and payload words, by code.
  localparam logic [31:0][7:0] PacketWords =
      256'h00_00_00_00_00_00_00_00_00_00_00_00_00_00_00_00_00_00_01_03_01_05_05_11_03_03_03_03_07_07_13_00;
endpackage
