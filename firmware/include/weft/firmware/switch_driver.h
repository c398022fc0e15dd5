#pragma once
#include <array>
#include <cstdint>

#include "weft/firmware/register_bus.h"
#include "weft/firmware/status.h"
#include "weft/regs/map.h"

namespace weft::firmware {

/// What a switch says of itself.
struct Identity {
  unsigned clusters = 0;
  unsigned gpus = 0;
  unsigned ports = 0;
  unsigned lanes = 0;
  unsigned flit_bytes = 0;
  unsigned mechanisms = 0;  ///< As the bits of the `craft` register.

  [[nodiscard]] unsigned first_lane() const { return gpus * ports; }
  [[nodiscard]] unsigned drop_sink() const { return first_lane() + ((clusters - 1) * lanes); }

  /// How the switch of `cluster` reaches `gpu`. GPUs are numbered cluster by cluster, and the
  /// trunks lead to the other clusters in rising order.
  [[nodiscard]] unsigned usual_link(unsigned cluster, unsigned gpu) const {
    const unsigned home = gpu / gpus;
    return home == cluster ? gpu % gpus : gpus + (home < cluster ? home : home - 1);
  }
};

/// The link of a GPU whose packets are to be dropped.
inline constexpr unsigned kNoLink = 0xff;

struct Policy {
  bool stitch = false;
  bool pool = false;
  bool trim = false;
  bool sequence = false;
  bool pack = false;
  bool adapt = false;
  bool urgent = false;
  unsigned window_cycles = regs::pool::kWindowCycles.reset;
  std::uint32_t urgent_types = regs::urgent::kTypes.reset;  ///< Bit n stands for type code n.
  std::uint32_t sync_types = regs::urgent::kSyncTypes.reset;

  /// With the mechanisms that `craft` has, as the bits of that register.
  static Policy with(unsigned craft);
};

/// Each counter summed over a switch's ports and lanes.
struct Totals {
  std::array<std::uint64_t, regs::kNumCounters> counts{};
  std::uint64_t dropped = 0;

  [[nodiscard]] std::uint64_t operator[](regs::Counter counter) const {
    return counts[static_cast<unsigned>(counter)];
  }
};

/// Boots and manages one switch. Use it from one thread; `bus` must outlive it.
/// Every call checks its arguments before its first register write.
class SwitchDriver {
 public:
  explicit SwitchDriver(RegisterBus& bus) : bus_(bus) {}

  /// Checks that the bus leads to a switch that this firmware can drive. Call it first.
  [[nodiscard]] Status identify();
  [[nodiscard]] const Identity& identity() const { return identity_; }

  /// Gives every GPU of the machine its usual link, for the switch of `cluster`.
  [[nodiscard]] Status set_routes(unsigned cluster);

  /// `link` is a local GPU's number, the number of GPUs plus a trunk's, or kNoLink. Safe under
  /// load: a packet keeps the route that it got on entry, so later ones may overtake it.
  [[nodiscard]] Status set_route(unsigned gpu, unsigned link);

  /// What set_policy() would refuse.
  [[nodiscard]] Status check(const Policy& policy) const;

  /// Safe under load: each packet is treated wholly by the old policy or wholly by the new.
  [[nodiscard]] Status set_policy(const Policy& policy);

  /// Lets the lanes start; they come up once the far switches do the same. `timeout_cycles` must
  /// exceed a lane's round trip. Set the routes first.
  [[nodiscard]] Status start_trunks(unsigned timeout_cycles);

  /// The lanes lose their unacknowledged flits, at both ends.
  [[nodiscard]] Status stop_trunks();

  /// Looks up to `polls` times for all lanes to be up. kTrunkDown if they never were.
  [[nodiscard]] Status wait_for_trunks(unsigned polls);

  /// All 48 bits are from one cycle. `port` numbers the crossbar's outputs.
  [[nodiscard]] Status read_counter(unsigned port, regs::Counter counter, std::uint64_t& value);
  [[nodiscard]] Status read_lanes(regs::Counter counter, std::uint64_t& sum);
  [[nodiscard]] Status read_totals(Totals& totals);

 private:
  [[nodiscard]] bool identified() const { return identity_.clusters != 0; }

  RegisterBus& bus_;
  Identity identity_;
};

}  // namespace weft::firmware
