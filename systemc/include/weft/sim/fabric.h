#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>

#include "weft/sim/clock.h"
#include "weft/sim/histogram.h"
#include "weft/sim/instruments.h"
#include "weft/system/system.h"
#include "weft/wire/packet.h"

namespace weft::sim {

class FabricControl;

/// What sits behind a GPU's link: a simulated GPU or a traffic source.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  /// Takes a packet that came out of the switch. It may call Fabric::send().
  virtual void deliver(const wire::Packet& packet) = 0;
};

/// The switches, the links between them and each GPU's link interface, booted by the firmware.
///
/// Every request gets exactly one response, with the request's tag and its source and destination
/// swapped. A GPU's unanswered requests must have different tags. Packets may overtake each other.
/// If a reset loses a request or its response, the requester gets a response with `error` set.
class Fabric {
 public:
  virtual ~Fabric() = default;

  /// `endpoint` must outlive every Clock::run().
  virtual void attach(unsigned gpu, Endpoint& endpoint) = 0;

  /// Queues a packet at the link of GPU packet.source(). It never refuses: tags bound the requests,
  /// and the link stops delivering requests while too many responses wait to leave.
  virtual void send(const wire::Packet& packet) = 0;

  /// Requests that wait at this GPU for the link.
  [[nodiscard]] virtual std::size_t queued_requests(unsigned gpu) const = 0;

  /// `flit_hops`, `trunk.*` (read by the firmware) and `latency_cycles.*` (from send to deliver).
  [[nodiscard]] virtual Metrics metrics() = 0;

  /// `timeline.*`, for a fabric that has trunks.
  [[nodiscard]] virtual Series series() { return {}; }

  [[nodiscard]] virtual FabricControl& control() = 0;
};

enum class SwitchKind : std::uint8_t { kRtl, kSystemc };

/// Throws the bad-input error if no switch of this shape can be built.
void check_shape(const System& system);

/// Checks the shape and, for kRtl, Verilates it unless the cache has it.
void prepare(SwitchKind kind, const System& system, const Instruments& instruments = {});

/// Builds the fabric of `system`, boots it with `craft` in no simulated time, and adds it to
/// `clock`. Calls prepare() first.
std::unique_ptr<Fabric> make_fabric(Clock& clock, SwitchKind kind, const System& system,
                                    Craft craft, std::uint64_t seed,
                                    const Instruments& instruments = {});

}  // namespace weft::sim
