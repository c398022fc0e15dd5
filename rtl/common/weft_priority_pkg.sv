/// The choice among channels, the same at every point where they compete. Urgent ones go first,
/// but data get a grant after UrgentRun urgent ones have passed them. Requests and responses take
/// turns.
package weft_priority_pkg;
  import weft_pkg::*;

  localparam logic [3:0] UrgentRun = 4'd8;

  typedef struct packed {
    logic [3:0] run;            // Urgent grants since data last had one, while data could have gone.
    logic [1:0] requests_last;  // Of the data and of the urgent pair, which went last.
  } history_t;

  /// One of `able`, or none if that is empty.
  function automatic channels_t choose(channels_t able, history_t history);
    logic urgent = able[3:2] != '0 && !(able[1:0] != '0 && history.run >= UrgentRun);
    channels_t rival = {able[2], able[3], able[0], able[1]};
    channels_t went_last = {
      !history.requests_last[1], history.requests_last[1],
      !history.requests_last[0], history.requests_last[0]
    };
    return able & ~(rival & went_last) & (urgent ? 4'b1100 : 4'b0011);
  endfunction

  /// The number of the one channel in `chosen`.
  function automatic channel_t number_of(channels_t chosen);
    return {(chosen & 4'b1100) != '0, (chosen & 4'b1010) != '0};
  endfunction

  function automatic history_t after_grant(channel_t channel, logic data_able, history_t history);
    history_t next = history;
    next.run = channel[1] ? history.run + 4'(data_able) : '0;
    next.requests_last[channel[1]] = !channel[0];
    return next;
  endfunction
endpackage
