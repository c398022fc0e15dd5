// Generated from rtl/spec/registers.rdl by scripts/generate-rtl. Do not edit.
package weft_regs_pkg;
  typedef enum logic [3:0] {
    CountPackets = 4'd0,
    CountFlitHops = 4'd1,
    CountFlits = 4'd2,
    CountLanePackets = 4'd3,
    CountUsefulWords = 4'd4,
    CountStitched = 4'd5,
    CountPieces = 4'd6,
    CountPooled = 4'd7,
    CountTrimmed = 4'd8,
    CountUrgent = 4'd9,
    CountCrcErrors = 4'd10,
    CountReplays = 4'd11,
    CountLinkDowns = 4'd12,
    CountPeerResets = 4'd13,
    CountUntrimmed = 4'd14
  } counter_e;

  typedef struct packed {
    logic [31:0] value;
  } scratch_reg_t;

  typedef struct packed {
    logic urgent;
    logic adapt;
    logic pack;
    logic sequencing;
    logic trim;
    logic pool;
    logic stitch;
  } craft_reg_t;

  typedef struct packed {
    logic [9:0] window_cycles;
  } pool_reg_t;

  typedef struct packed {
    logic [15:0] sync_types;
    logic [15:0] types;
  } urgent_reg_t;

  typedef struct packed {
    logic [15:0] timeout_cycles;
    logic enable;
  } trunk_reg_t;

  typedef struct packed {
    logic [6:0] port;
    logic [3:0] index;
  } counter_select_reg_t;

  typedef struct packed {
    logic enable;
    logic [3:0] link;
  } route_reg_t;

  typedef struct packed {
    scratch_reg_t scratch;
    craft_reg_t craft;
    pool_reg_t pool;
    urgent_reg_t urgent;
    trunk_reg_t trunk;
    counter_select_reg_t counter_select;
    route_reg_t [31:0] route;
  } control_t;

  typedef struct packed {
    logic [7:0] mechanisms;
    logic [5:0] flit_bytes;
    logic [4:0] lanes;
    logic [2:0] ports;
    logic [3:0] gpus;
    logic [2:0] clusters;
  } shape_reg_t;

  typedef struct packed {
    logic [6:0] replay_flits;
    logic [6:0] urgent_packets;
    logic [6:0] packets;
  } buffers_reg_t;

  typedef struct packed {
    logic [19:0] entries;
  } cluster_queue_reg_t;

  typedef struct packed {
    logic [15:0] lanes_up;
  } trunk_status_reg_t;

  typedef struct packed {
    logic [31:0] value;
  } counter_low_reg_t;

  typedef struct packed {
    logic [15:0] value;
  } counter_high_reg_t;

  typedef struct packed {
    logic [31:0] header;
  } first_drop_reg_t;

  typedef struct packed {
    shape_reg_t shape;
    buffers_reg_t buffers;
    cluster_queue_reg_t cluster_queue;
    trunk_status_reg_t [2:0] trunk_status;
    counter_low_reg_t counter_low;
    counter_high_reg_t counter_high;
    first_drop_reg_t first_drop;
  } status_t;
endpackage
