#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "step.h"
#include "weft/gpu_model/pool.h"

namespace weft::testbench {

/// Issues one GPU's rows of a CSV in order. A row waits for its cycle and for room at its unit,
/// and never for an earlier row's data.
class RowPlayer {
 public:
  /// It starts in the next cycle that runs. Writes may still be on their way at `on_end`.
  RowPlayer(Stage& stage, const input::Trace& trace, unsigned gpu, Pace pace,
            std::function<void()> on_end);

 private:
  struct Flight final : Step {
    void ended() override { player->land(*this); }

    RowPlayer* player = nullptr;
    unsigned unit = 0;   ///< One past the last for the port.
    unsigned lines = 0;  ///< At the port, unanswered packets.
    // Of a request at the port.
    std::uint64_t address = 0;
    unsigned bytes = 0;
    std::uint64_t entry = 0;  ///< What a walk must find.
  };

  /// Whether there is a row in `row_`, once the next has been fetched if need be.
  bool has_row();
  [[nodiscard]] unsigned unit_of(const input::TraceAccess& row) const;
  void wake(Stage& /*stage*/);
  void issue_rows();
  void issue(unsigned unit);
  void send(Flight& flight, const input::TraceAccess& row);
  void send_writes(Flight& flight, wire::Packet packet, unsigned bytes);
  void request(Flight& flight, const wire::Packet& packet);
  void answered(Flight& flight, const wire::Packet& response);
  void land(Flight& flight);

  Stage& stage_;
  const input::Trace& trace_;
  unsigned gpu_;
  unsigned port_;
  bool paced_;
  std::function<void()> on_end_;
  input::Spool<input::TraceAccess>::Cursor rows_;
  std::optional<input::TraceAccess> row_;  ///< What is left of the row whose turn it is.
  bool asleep_ = true;                     ///< Until that row's cycle.
  std::vector<unsigned> lines_in_flight_;  ///< By unit.
  std::size_t flying_ = 0;
  sim::Pool<Flight> flights_;
};

}  // namespace weft::testbench
