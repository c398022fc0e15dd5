// Generated from rtl/spec/board.rdl by scripts/generate-rtl. Do not edit.
package weft_board_regs_pkg;

  typedef struct packed {
    logic [31:0] value;
  } scratch_reg_t;

  typedef struct packed {
    logic run;
    logic [1:0] hold;
  } control_reg_t;

  typedef struct packed {
    logic [1:0] cut;
    logic [1:0] loopback;
  } trunk_reg_t;

  typedef struct packed {
    scratch_reg_t scratch;
    control_reg_t control;
    trunk_reg_t trunk;
  } control_t;

  typedef struct packed {
    logic [31:0] value;
  } commit_reg_t;

  typedef struct packed {
    logic edited;
    logic [23:0] clock_khz;
  } build_reg_t;

  typedef struct packed {
    logic [31:0] count;
  } bus_errors_reg_t;

  typedef struct packed {
    logic [15:0] cycles;
  } trunk_clock_reg_t;

  typedef struct packed {
    logic [31:0] value;
  } cycles_reg_t;

  typedef struct packed {
    commit_reg_t commit;
    build_reg_t build;
    bus_errors_reg_t bus_errors;
    trunk_clock_reg_t trunk_clock;
    cycles_reg_t cycles;
  } status_t;
endpackage
