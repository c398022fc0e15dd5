/// Types and packet arithmetic shared by the whole switch (docs/wire-format.md).
package weft_pkg;
  import weft_wire_pkg::*;

  typedef logic [31:0] word_t;
  typedef word_t [RequestWords-1:0] packet_t;

  /// Channels have separate buffers and credits. The number is {urgent, response}.
  localparam int unsigned NumChannels = 4;
  typedef logic [1:0] channel_t;
  typedef logic [NumChannels-1:0] channels_t;

  /// A queue behind a crossbar output: a packet type at a lane; at a GPU port, 1 for responses.
  localparam int unsigned NumQueues = 16;
  typedef logic [3:0] queue_t;
  typedef logic [NumQueues-1:0] queues_t;

  typedef struct packed {
    logic   urgent;
    queue_t queue_id;
  } place_t;

  /// Bit n: the output can take a packet for place n.
  typedef logic [2*NumQueues-1:0] room_t;

  /// The places that a channel's packets can have: those of its types, and those at a GPU port and at
  /// the drop sink.
  function automatic room_t places_of(channel_t channel);
    queues_t queues = queues_t'(channel[0] ? ResponseTypes : ~ResponseTypes);
    queues &= queues_t'(channel[1] ? UrgentTypes : KnownTypes);
    queues |= queues_t'({channel[0], 1'b1});
    return room_t'(queues) << (channel[1] ? NumQueues : 0);
  endfunction

  /// Crossbar ports: the GPUs' ports, then the trunks' lanes, then (as an output) the drop sink.
  typedef logic [6:0] port_t;

  typedef struct packed {
    port_t  port;
    place_t place;
  } target_t;

  /// Counters wrap after three days of counting one a cycle at 1 GHz.
  typedef logic [47:0] count_t;
  typedef logic [8:0] events_t;  // What a counter of a bank can gather between two visits.

  /// What a lane needs to know of the registers.
  typedef struct packed {
    logic [15:0] timeout_cycles;
    queues_t     never_pooled;
    logic [9:0]  window_cycles;
    logic        adapt_trim;
    logic        adapt_pool;
    logic        pack;
    logic        pool;
    logic        stitch;
    logic        enable;
  } lane_policy_t;

  /// Sequence numbers and credit counts both wrap at 128.
  typedef logic [6:0] sequence_t;

  typedef enum logic [2:0] {
    AckEven = 3'd0,
    AckOdd  = 3'd1,
    Hello   = 3'd2,
    Ready   = 3'd3,
    Credit0 = 3'd4,
    Credit1 = 3'd5,
    Credit2 = 3'd6,
    Credit3 = 3'd7
  } message_e;

  typedef struct packed {
    sequence_t value;
    message_e  kind;
  } message_t;

  localparam int unsigned CrcBits = 14;

  /// The part of the sideband that the CRC covers.
  typedef struct packed {
    message_t  message;
    sequence_t number;
    logic      valid;
  } frame_t;

  typedef struct packed {
    logic [CrcBits-1:0] crc;
    frame_t             frame;
  } sideband_t;

  /// Words in a packet's first flit. The odd part goes first, so that only a first flit has a hole.
  function automatic int unsigned lead_words(int unsigned kind, int unsigned flit_words);
    return int'(PacketWords[kind]) % flit_words;
  endfunction

  /// The full flits that follow the first.
  function automatic int unsigned body_flits(int unsigned kind, int unsigned flit_words);
    return int'(PacketWords[kind]) / flit_words;
  endfunction

  /// The two above as tables, for logic to look up.
  typedef logic [31:0][3:0] by_type_t;

  function automatic by_type_t lead_words_by_type(int unsigned flit_words);
    for (int kind = 0; kind < 32; kind++) lead_words_by_type[kind] = 4'(lead_words(kind, flit_words));
  endfunction

  function automatic by_type_t body_flits_by_type(int unsigned flit_words);
    for (int kind = 0; kind < 32; kind++) body_flits_by_type[kind] = 4'(body_flits(kind, flit_words));
  endfunction

  /// Packets in a type's share of a cluster queue of `entries` flits.
  function automatic int unsigned queue_depth(int unsigned kind, int unsigned flit_words, int unsigned entries);
    return KnownTypes[kind] ? entries / NumTypes / (body_flits(kind, flit_words) + 1) : 0;
  endfunction

  /// The types that take more than one flit.
  function automatic queues_t long_types(int unsigned flit_words);
    queues_t types = '0;
    for (int unsigned kind = 1; kind <= NumTypes; kind++) begin
      types[kind] = body_flits(kind, flit_words) != 0;
    end
    return types;
  endfunction

  /// The types that can share a first flit with `kind`. Two long packets need a word more, for the
  /// ID and size of the one that goes as a piece.
  function automatic queues_t partner_types(int unsigned kind, int unsigned flit_words);
    queues_t types = '0;
    for (int unsigned other = 1; other <= NumTypes; other++) begin
      logic piece = body_flits(kind, flit_words) != 0 && body_flits(other, flit_words) != 0;
      types[other] = KnownTypes[kind] &&
          lead_words(kind, flit_words) + lead_words(other, flit_words) + int'(piece) <= flit_words;
    end
    return types;
  endfunction

  /// The longest lead that goes as a piece.
  function automatic int unsigned piece_words(int unsigned flit_words);
    queues_t long_ones = long_types(flit_words);
    int unsigned most = 0;
    for (int unsigned kind = 1; kind <= NumTypes; kind++) begin
      if (long_ones[kind] && (partner_types(kind, flit_words) & long_ones) != '0 &&
          lead_words(kind, flit_words) > most) begin
        most = lead_words(kind, flit_words);
      end
    end
    return most;
  endfunction
endpackage
