#include "shadow.h"

namespace weft::testbench::verify {

void Shadow::write(Time time, std::uint32_t address, std::uint32_t value) {
  Policy next = policy();
  switch (address) {
    case regs::craft::kAddress:
      next.craft = value;
      pack_changes_ += next.pack() != policy().pack() ? 1 : 0;
      break;
    case regs::pool::kAddress:
      next.window_cycles = regs::pool::kWindowCycles.get(value);
      break;
    case regs::urgent::kAddress:
      next.urgent_types = regs::urgent::kTypes.get(value);
      next.sync_types = regs::urgent::kSyncTypes.get(value);
      break;
    case regs::trunk::kAddress:
      timeout_cycles_ = regs::trunk::kTimeoutCycles.get(value);
      if (const bool enable = regs::trunk::kEnable.get(value) != 0; enable != enabled()) {
        (enable ? enabled_at_ : disabled_at_) = time;
      }
      return;
    default:
      if (const unsigned gpu = (address - regs::route::kAddress) / 4; gpu < routes_.size()) {
        routes_[gpu] = value;
      }
      return;
  }
  history_[++changes_ % kHistory] = {time, next};
}

void Shadow::reset(Time time) {
  history_[++changes_ % kHistory] = {time, {}};
  routes_ = {};
  timeout_cycles_ = regs::trunk::kTimeoutCycles.reset;
  reset_at_ = disabled_at_ = time;
}

}  // namespace weft::testbench::verify
