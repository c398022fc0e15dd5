#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "fabric/census.h"
#include "fabric/fault_injector.h"
#include "fabric/gpu_links.h"
#include "fabric/manager.h"
#include "fabric/switches.h"
#include "fabric/transactions.h"
#include "fabric/watch.h"
#include "weft/sim/fabric.h"
#include "weft/sim/fabric_control.h"
#include "weft/sim/shape.h"

namespace weft::sim {

/// Joins the switches to the GPUs' links, boots them through the firmware, and times each packet.
/// It sleeps, and the switches' clock stops, while no packet is under way.
class MachineFabric final : public Fabric,
                            private FabricControl,
                            private Clocked,
                            private Endpoint {
 public:
  using MakeSwitches =
      std::function<std::unique_ptr<Switches>(const Shape&, LocalWires&, const Watch&)>;

  MachineFabric(Clock& clock, const System& system, Craft craft, std::uint64_t seed,
                const Instruments& instruments, const MakeSwitches& make_switches);

  void attach(unsigned gpu, Endpoint& endpoint) override;
  void send(const wire::Packet& packet) override;
  [[nodiscard]] std::size_t queued_requests(unsigned gpu) const override;
  [[nodiscard]] Metrics metrics() override;
  [[nodiscard]] Series series() override { return census_.timeline(clock_.now()); }
  [[nodiscard]] FabricControl& control() override { return *this; }

 private:
  void run_firmware(unsigned cluster, std::string name, Manager::Task task) override;
  void send_undeliverable(unsigned gpu, const wire::Packet& packet) override;
  void reset_idle_switch(unsigned cluster, Manager::Task before_boot) override;
  void stop_faults() override;
  void tick(Cycle now) override;
  void deliver(const wire::Packet& packet) override;

  void boot();
  void clock_switches();
  void clock_switches_watched();
  void stay_awake(Cycle cycles);
  void reset_switch(unsigned cluster);
  void block_all(unsigned sending_channels);
  void recover();
  [[noreturn]] void report_stall();
  [[nodiscard]] firmware::Totals read_totals();

  Clock& clock_;
  Shape shape_;
  firmware::Policy policy_;
  Watch watch_;
  LocalWires wires_;
  GpuLinks links_;
  std::unique_ptr<Switches> switches_;
  Manager manager_;
  FaultInjector injector_;
  std::array<Endpoint*, wire::kMaxGpus> endpoints_{};
  Cycle cycle_ = 0;  ///< Edges that the switches have seen.
  Cycle last_progress_ = 0;
  Cycle awake_until_ = 0;
  Cycle settle_cycles_;  ///< For a packet's credits and acknowledgements to get home.
  std::uint64_t under_way_ = 0;
  std::vector<std::uint32_t> sent_at_;  ///< By transaction; the clock's low bits.
  Cycle in_flight_cycles_ = 0;
  Census census_;

  std::optional<Transactions> transactions_;  ///< Only where switches are reset.
  std::optional<Time> recovering_since_;
  std::uint64_t resets_ = 0;
  std::uint64_t failed_requests_ = 0;
};

}  // namespace weft::sim
