#include "model/registers.h"

namespace weft::sim::model {
namespace {

const regs::Register* find(std::uint32_t address) {
  if (address % 4 != 0) return nullptr;
  for (const regs::Register& known : regs::kRegisters) {
    if (address >= known.address && address < known.address + (4 * known.count)) return &known;
  }
  return nullptr;
}

}  // namespace

Registers::Registers(const Shape& shape) {
  for (const regs::Register& known : regs::kRegisters) {
    for (unsigned n = 0; n < known.count; ++n) at(known.address, n) = known.reset;
  }
  at(regs::shape::kAddress) =
      regs::shape::kClusters.make(shape.clusters) | regs::shape::kGpus.make(shape.gpus) |
      regs::shape::kPorts.make(shape.ports) | regs::shape::kLanes.make(shape.lanes) |
      regs::shape::kFlitBytes.make(shape.flit_bytes) |
      regs::shape::kMechanisms.make(find(regs::craft::kAddress)->writable_bits);
  at(regs::buffers::kAddress) = regs::buffers::kPackets.make(shape.buffer_packets) |
                                regs::buffers::kUrgentPackets.make(shape.urgent_packets) |
                                regs::buffers::kReplayFlits.make(shape.replay_flits);
  at(regs::cluster_queue::kAddress) = regs::cluster_queue::kEntries.make(shape.queue_entries);
}

bool Registers::is_mapped(std::uint32_t address) { return find(address) != nullptr; }

bool Registers::write(std::uint32_t address, std::uint32_t value) {
  const regs::Register* const known = find(address);
  if (known == nullptr || known->writable_bits == 0) return false;
  at(address) = value & known->writable_bits;
  return true;
}

}  // namespace weft::sim::model
