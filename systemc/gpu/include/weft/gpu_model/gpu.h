#pragma once
#include <deque>
#include <memory_resource>
#include <string>

#include "weft/gpu_model/context.h"
#include "weft/gpu_model/memory.h"
#include "weft/gpu_model/memory_unit.h"
#include "weft/gpu_model/mmu.h"
#include "weft/gpu_model/port.h"
#include "weft/sim/fabric.h"

namespace weft::sim {

/// The memory system of one simulated GPU, attached to the context's fabric. Work enters through a
/// Coalescer on one of its units; docs/simulated-gpu.md follows an access from there.
class Gpu final : public Endpoint {
 public:
  Gpu(Context& context, unsigned index)
      : memory_(context, index),
        port_(context, index),
        mmu_(context, index, memory_.timing(), port_),
        accesses_(context.arena),
        units_(&context.arena) {
    for (unsigned i = 0; i < context.system.gpu.compute_units; ++i) {
      units_.emplace_back(MemoryUnit::Shared{context, index, memory_, mmu_, port_, accesses_}, i);
    }
    context.fabric.attach(index, *this);
  }

  Memory& memory() { return memory_; }
  Port& port() { return port_; }
  /// `nic` gets the requests for its window, and answers them. It may be null.
  void attach_nic(Endpoint* nic) { nic_ = nic; }
  MemoryUnit& unit(unsigned index) { return units_[index]; }

  /// A line for a hang report; empty if no request is in the fabric.
  [[nodiscard]] std::string describe_unanswered() const { return port_.describe_unanswered(); }

  void deliver(const wire::Packet& packet) override {
    if (packet.is_response()) {
      port_.receive(packet);
    } else if (nic_ != nullptr && AddressSpace::is_for_nic(packet.address()) &&
               packet.type() != wire::PacketType::kInvalidate) {
      nic_->deliver(packet);
    } else {
      memory_.serve(packet);
    }
  }

 private:
  Endpoint* nic_ = nullptr;
  Memory memory_;
  Port port_;
  Mmu mmu_;
  Pool<Access> accesses_;
  std::pmr::deque<MemoryUnit> units_;
};

}  // namespace weft::sim
