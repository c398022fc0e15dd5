#include "rtl/rtl_switches.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <vector>

#include "fabric/bits.h"
#include "rtl/axi_lite_bus.h"
#include "rtl/shape_cache.h"
#include "rtl/slot_corrupter.h"
#include "rtl/verilated_switch.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

constexpr unsigned kResetCycles = 3;
constexpr std::size_t kPacketBytes = sizeof(wire::Packet::words);

VerilatedSwitch::Create* load(const Shape& shape, const Instruments& instruments) {
  return reinterpret_cast<VerilatedSwitch::Create*>(
      load_entry(verilate(shape, instruments), VerilatedSwitch::kCreate));
}

template <std::size_t FlitBytes>
class RtlSwitches final : public Switches {
 public:
  RtlSwitches(const Shape& shape, LocalWires& wires, const Watch& watch, std::uint64_t seed)
      : shape_(shape),
        wires_(wires),
        watch_(watch),
        corrupter_(seed),
        has_waves_(!watch.instruments.waves_files.empty()) {
    VerilatedSwitch::Create* const create = load(shape, watch.instruments);
    chips_.reserve(shape.clusters);
    for (unsigned cluster = 0; cluster < shape.clusters; ++cluster) {
      Chip& chip = chips_.emplace_back(create((seed * shape.clusters) + cluster), next_cycle);
      if (!has_waves_) continue;
      const std::string& waves = watch.instruments.waves_files.at(cluster);
      if (!chip.model->open_waves(waves.c_str())) throw InputError("cannot write " + waves);
    }
    for (unsigned cluster = 0; cluster < shape.clusters; ++cluster) {
      connect(cluster);
      reset(cluster);
    }
    slots_.resize(lanes_.size() * shape.trunk_latency_cycles);
  }

  ~RtlSwitches() override {
    const std::string& folder = watch_.instruments.coverage_folder;
    if (folder.empty()) return;
    for (const Chip& chip : chips_) chip.model->write_coverage(folder.c_str());
  }

  void cycle(Cycle now) override {
    move_trunks();
    drive_ports(now);
    const std::int64_t wave_cycle = has_waves_ ? cycle_in_waves() : VerilatedSwitch::kNoWaves;
    for (const Chip& chip : chips_) {
      if (const char* const failure = chip.model->clock(wave_cycle)) [[unlikely]] {
        throw RunError(
            fmt::format("{} in switch {}, cycle {}", failure, &chip - chips_.data(), watch_.now));
      }
    }
    sample_ports(now + shape_.local_latency_cycles);
  }

  firmware::RegisterBus& bus(unsigned cluster) override { return chips_.at(cluster).bus; }

  firmware::Status write_bytes(unsigned cluster, std::uint32_t address, std::uint32_t value,
                               unsigned strobe) override {
    return chips_.at(cluster).bus.write_bytes(address, value, strobe);
  }

  void set_error_rate(double rate) override { corrupter_.set_rate(rate); }

  void set_cut(unsigned from_cluster, unsigned to_cluster, bool cut) override {
    for (Lane& lane : lanes_) {
      if (lane.cluster == from_cluster && lane.far_cluster == to_cluster) lane.cut = cut;
    }
  }

  /// The other inputs keep their values, at first random ones, which reset must ignore.
  void reset(unsigned cluster) override {
    const Chip& chip = chips_.at(cluster);
    *chip.pins.rst_n = 0;
    for (unsigned n = 0; n < kResetCycles; ++n) chip.model->clock(VerilatedSwitch::kNoWaves);
    *chip.pins.rst_n = 1;
    std::memset(chip.pins.port_rx_valid, 0, shape_.ports_per_switch());
    std::memset(chip.pins.port_tx_credit, 0, shape_.ports_per_switch());
  }

 private:
  static constexpr std::size_t kFlitWords = FlitBytes / 4;

  struct Chip {
    Chip(VerilatedSwitch* created, const std::function<void()>& next_cycle)
        : model(created), pins(model->pins()), bus(pins, next_cycle) {}

    std::unique_ptr<VerilatedSwitch> model;
    VerilatedSwitch::Pins pins;
    AxiLiteBus bus;
  };

  /// The pins of one GPU port.
  struct Port {
    std::uint8_t* rx_valid;
    std::byte* rx_packet;
    const std::uint8_t* rx_credit;
    const std::uint8_t* tx_valid;
    const std::byte* tx_packet;
    std::uint8_t* tx_credit;
  };

  /// The pins at both ends of one direction of a lane.
  struct Lane {
    std::uint8_t* tx_ready;
    const std::byte* tx_flit;
    const std::uint32_t* tx_sideband;
    std::uint8_t* rx_valid;
    std::byte* rx_flit;
    std::uint32_t* rx_sideband;
    unsigned cluster;
    unsigned number;
    unsigned far_cluster;
    bool cut = false;
  };

  struct Slot {
    std::array<std::uint32_t, kFlitWords + 1> words{};  ///< The flit, then the sideband.
    bool valid = false;
  };

  void connect(unsigned cluster) {
    const VerilatedSwitch::Pins& pins = chips_[cluster].pins;
    for (unsigned p = 0; p < shape_.ports_per_switch(); ++p) {
      ports_.push_back({pins.port_rx_valid + p,
                        static_cast<std::byte*>(pins.port_rx_packet) + (p * kPacketBytes),
                        pins.port_rx_credit + p, pins.port_tx_valid + p,
                        static_cast<const std::byte*>(pins.port_tx_packet) + (p * kPacketBytes),
                        pins.port_tx_credit + p});
    }
    for (unsigned l = 0; l < shape_.lanes_per_switch(); ++l) {
      const Shape::LaneEnd end = shape_.far_end(cluster, l);
      const VerilatedSwitch::Pins& far = chips_[end.cluster].pins;
      lanes_.push_back({pins.lane_tx_ready + l,
                        static_cast<const std::byte*>(pins.lane_tx_flit) + (l * FlitBytes),
                        pins.lane_tx_sideband + l, far.lane_rx_valid + end.lane,
                        static_cast<std::byte*>(far.lane_rx_flit) + (end.lane * FlitBytes),
                        far.lane_rx_sideband + end.lane, cluster, l, end.cluster});
    }
  }

  /// Waves cannot have negative times, so a window that starts in the boot is shifted to zero.
  [[nodiscard]] std::int64_t cycle_in_waves() const {
    const Instruments& instruments = watch_.instruments;
    const Time first =
        instruments.waves_first == Instruments{}.waves_first ? 0 : instruments.waves_first;
    if (watch_.now < first || watch_.now > instruments.waves_last) return VerilatedSwitch::kNoWaves;
    return watch_.now - std::min<Time>(first, 0);
  }

  void show_arrivals() {
    for (std::size_t n = 0; n < lanes_.size(); ++n) {
      Slot& slot = slots_[next_slot_ + n];
      const Shape::LaneEnd end = shape_.far_end(lanes_[n].cluster, lanes_[n].number);
      // Between slots the pins mean nothing, whether they look right or not.
      if (!slot.valid) slot.words[kFlitWords] ^= static_cast<std::uint32_t>(watch_.now & 1);
      watch_.tell(&Probe::slot_in, end.cluster, end.lane,
                  std::span<const std::uint32_t>(slot.words.data(), slot.valid ? kFlitWords : 0),
                  slot.words[kFlitWords]);
    }
  }

  void move_trunks() {
    if (watch_.has_probes()) [[unlikely]] {
      show_arrivals();
    }
    pace_ += shape_.lane_slots_per_cycle;
    const bool ready = pace_ >= Shape::kOne;
    pace_ &= Shape::kOne - 1;
    for (const Lane& lane : lanes_) {
      Slot& slot = slots_[next_slot_++];
      *lane.rx_valid = slot.valid;
      *lane.rx_sideband = slot.words[kFlitWords];
      std::memcpy(lane.rx_flit, slot.words.data(), FlitBytes);
      *lane.tx_ready = ready;
      slot.valid = ready && !lane.cut;
      slot.words[kFlitWords] = *lane.tx_sideband;
      std::memcpy(slot.words.data(), lane.tx_flit, FlitBytes);
      if (ready) {
        watch_.tell(&Probe::slot, lane.cluster, lane.number,
                    std::span<const std::uint32_t>(slot.words.data(), kFlitWords),
                    *lane.tx_sideband);
        corrupter_.pass(slot.words);
      }
    }
    if (next_slot_ == slots_.size()) next_slot_ = 0;
  }

  void drive_ports(Cycle now) {
    for (auto& wire = wires_.packets_up; !wire.empty() && wire.front().due <= now; wire.pop()) {
      const Port& port = ports_[wire.front().port];
      *port.rx_valid = 1;
      std::memcpy(port.rx_packet, wire.front().packet.words.data(), kPacketBytes);
    }
    for (auto& wire = wires_.credits_up; !wire.empty() && wire.front().due <= now; wire.pop()) {
      *ports_[wire.front().port].tx_credit |= wire.front().channels;
    }
  }

  void sample_ports(Cycle due) {
    // Gathered into sets first: a branch for each pin would be mispredicted all the time.
    const unsigned ports = shape_.ports_per_switch();
    for (std::uint32_t first = 0; first < ports_.size(); first += ports) {
      const Port pins = ports_[first];
      std::uint32_t credits = 0;
      std::uint32_t packets = 0;
      for (unsigned p = 0; p < ports; ++p) {
        credits |= std::uint32_t{pins.rx_credit[p] != 0} << p;
        packets |= std::uint32_t{pins.tx_valid[p]} << p;
        pins.rx_valid[p] = 0;
        pins.tx_credit[p] = 0;
      }
      for_each_bit(credits, [&](unsigned p) {
        wires_.credits_down.push() = {due, first + p, pins.rx_credit[p]};
      });
      for_each_bit(packets, [&](unsigned p) {
        LocalWires::Packet& departure = wires_.packets_down.push();
        departure.due = due;
        departure.port = first + p;
        std::memcpy(departure.packet.words.data(), pins.tx_packet + (p * kPacketBytes),
                    kPacketBytes);
      });
    }
    for (std::size_t n = 0; n < chips_.size(); ++n) {
      wires_.urgent_types[n] = *chips_[n].pins.urgent_types;
    }
  }

  const Shape& shape_;
  LocalWires& wires_;
  const Watch& watch_;
  SlotCorrupter corrupter_;
  bool has_waves_;
  std::vector<Chip> chips_;
  std::vector<Port> ports_;
  std::vector<Lane> lanes_;
  std::vector<Slot> slots_;  ///< A delay line: one slot for each lane and cycle of latency.
  std::size_t next_slot_ = 0;
  std::uint64_t pace_ = 0;
};

}  // namespace

std::unique_ptr<Switches> make_rtl_switches(const Shape& shape, LocalWires& wires,
                                            const Watch& watch, std::uint64_t seed) {
  switch (shape.flit_bytes) {
    case 8:
      return std::make_unique<RtlSwitches<8>>(shape, wires, watch, seed);
    case 16:
      return std::make_unique<RtlSwitches<16>>(shape, wires, watch, seed);
    default:
      return std::make_unique<RtlSwitches<32>>(shape, wires, watch, seed);
  }
}

}  // namespace weft::sim
