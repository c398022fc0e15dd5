#include "weft/sim_board/circuit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "rtl/shape_cache.h"
#include "rtl/verilated_board.h"
#include "weft/sim/shape.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

constexpr unsigned kResetEdges = 32;  // The ECPIX-5's wrapper makes a reset of its own, of 16.
constexpr unsigned kSlotsPerError = 211;
constexpr unsigned kSidebandBytes = 4;

Shape shape_of(const System& system) {
  const Shape shape(system);
  if (shape.clusters != 2) {
    throw InputError(
        fmt::format("clusters is {}, but the FPGA top has two switches", shape.clusters));
  }
  if (shape.lanes != 1) {
    throw InputError(fmt::format(
        "trunk.bandwidth needs {} lanes, but the FPGA top's trunk has one, of {:g} GB/s",
        shape.lanes, 1e-9 * static_cast<double>(system.clock_hz * shape.flit_bytes)));
  }
  return shape;
}

void require(const char* failed_assertion) {
  if (failed_assertion != nullptr) throw RunError(failed_assertion);
}

}  // namespace

void BoardCircuit::prepare(const System& system) { verilate_board(shape_of(system)); }

BoardCircuit::BoardCircuit(const BoardOptions& options) : options_(options) {
  const Shape shape = shape_of(options.system);
  const auto create = reinterpret_cast<VerilatedBoard::Create*>(
      load_entry(verilate_board(shape), VerilatedBoard::kCreate));
  top_.reset(create(options.seed));
  slots_out_ = pin("trunk_m_axis_tdata_o");
  slots_in_ = pin("trunk_s_axis_tdata_i");
  valid_out_ = pin("trunk_m_axis_tvalid_o");
  valid_in_ = pin("trunk_s_axis_tvalid_i");
  slot_bytes_ = shape.flit_bytes + kSidebandBytes;
  trunk_rate_ = options.trunk_clock_is_stopped ? 0 : shape.lane_slots_per_cycle * 6 / 5;

  std::memcpy(pin("commit_i").data(), &options.commit, sizeof(options.commit));
  pin("edited_i")[0] = options.is_edited ? 1 : 0;
  pin("trunk_m_axis_tready_i")[0] = 0b11;
  for (const std::uint8_t level : {0, 1}) {
    pin("rst_ni")[0] = level;
    for (unsigned edge = 0; edge < kResetEdges; ++edge) {
      require(top_->rise(VerilatedBoard::Clock::kSwitches));
      trunk_edge();
    }
  }
}

BoardCircuit::~BoardCircuit() = default;

std::span<std::uint8_t> BoardCircuit::pin(std::string_view name) {
  const std::span<std::uint8_t> bytes = top_->pin(name);
  if (bytes.empty()) throw RunError(fmt::format("the FPGA top has no port {}", name));
  return bytes;
}

void BoardCircuit::settle() { top_->settle(); }

void BoardCircuit::trunk_edge() {
  std::ranges::copy(slots_out_.first(slot_bytes_),
                    slots_in_.begin() + static_cast<std::ptrdiff_t>(slot_bytes_));
  std::ranges::copy(slots_out_.subspan(slot_bytes_, slot_bytes_), slots_in_.begin());
  valid_in_[0] = options_.trunk_is_open ? 0 : (valid_out_[0] << 1U | valid_out_[0] >> 1U) & 0b11U;
  if (options_.trunk_is_noisy && ++trunk_edges_ % kSlotsPerError == 0) {
    slots_in_[trunk_edges_ % (2 * slot_bytes_)] ^= 1U;
  }
  require(top_->rise(VerilatedBoard::Clock::kTrunk));
}

void BoardCircuit::cycle() {
  require(top_->rise(VerilatedBoard::Clock::kSwitches));
  for (trunk_phase_ += trunk_rate_; trunk_phase_ >= Shape::kOne; trunk_phase_ -= Shape::kOne)
    trunk_edge();
}

}  // namespace weft::sim
