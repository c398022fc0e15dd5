// Generated from rtl/spec/tester.rdl by scripts/generate-rtl. Do not edit.
package weft_tester_regs_pkg;

  typedef struct packed {
    logic [1:0] value;
  } mode_reg_t;

  typedef struct packed {
    logic [15:0] destinations;
    logic [15:0] types;
  } traffic_reg_t;

  typedef struct packed {
    logic [31:0] packets;
  } limit_reg_t;

  typedef struct packed {
    logic [9:0] taken;
    logic [9:0] written;
  } host_side_reg_t;

  typedef struct packed {
    mode_reg_t mode;
    traffic_reg_t traffic;
    limit_reg_t limit;
    host_side_reg_t host_side;
  } control_t;

  typedef struct packed {
    logic [31:0] packets;
  } sent_reg_t;

  typedef struct packed {
    logic [31:0] packets;
  } received_reg_t;

  typedef struct packed {
    logic [31:0] packets;
  } wrong_reg_t;

  typedef struct packed {
    logic [9:0] captured;
    logic [9:0] played;
  } port_side_reg_t;

  typedef struct packed {
    sent_reg_t sent;
    received_reg_t received;
    wrong_reg_t wrong;
    port_side_reg_t port_side;
  } status_t;
endpackage
