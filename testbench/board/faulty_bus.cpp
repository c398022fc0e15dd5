#include "weft/board/buses.h"
#include "weft/firmware/tester.h"
#include "weft/regs/map.h"

namespace weft::testbench::board {
namespace {

using firmware::Status;

/// One that the identity and version registers have clear, so that only a test of it shows it.
constexpr std::uint32_t kStuckBit = 1U << 13U;

class FaultyBus final : public HostBus {
 public:
  FaultyBus(std::unique_ptr<HostBus> bus, BoardFault fault) : bus_(std::move(bus)), fault_(fault) {}

  Status read(std::uint32_t address, std::uint32_t& value) override {
    if (fault_ == BoardFault::kAllOnes) {
      value = ~0U;
      return Status::kOk;
    }
    const Status status = bus_->read(address, value);
    if (fault_ == BoardFault::kStuckBit) value &= ~kStuckBit;
    if (fault_ == BoardFault::kOtherVersion &&
        address == firmware::Page::of_switch(0) + regs::version::kAddress) {
      value += regs::version::kMajor.make(1);
    }
    return status;
  }

  Status write(std::uint32_t address, std::uint32_t value) override {
    if (fault_ == BoardFault::kAllOnes) return Status::kOk;
    return bus_->write(address, fault_ == BoardFault::kStuckBit ? value & ~kStuckBit : value);
  }

 private:
  std::unique_ptr<HostBus> bus_;
  BoardFault fault_;
};

}  // namespace

std::unique_ptr<HostBus> with_fault(std::unique_ptr<HostBus> bus, BoardFault fault) {
  if (fault < BoardFault::kStuckBit) return bus;
  return std::make_unique<FaultyBus>(std::move(bus), fault);
}

}  // namespace weft::testbench::board
