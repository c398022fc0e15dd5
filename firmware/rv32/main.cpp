// The whole firmware on a bare RV32 core that has the FPGA top's registers in its address space: it
// tests the board, boots it, and then keeps it running. A debugger finds the first errors in
// `weft_log`.
#include <cstddef>
#include <cstdint>

#include "weft/firmware/self_test.h"
#include "weft/regs/board.h"

// From memory.ld.
extern "C" volatile std::uint32_t weft_registers[];
extern "C" std::byte weft_bss_start[];
extern "C" std::byte weft_bss_end[];

weft::firmware::ErrorLog weft_log;

namespace weft::firmware {
namespace {

/// For a core that takes no trap on a bus error: the board's own count shows it.
class MappedBus final : public RegisterBus {
 public:
  Status read(std::uint32_t address, std::uint32_t& value) override {
    const std::uint32_t before = errors();
    value = weft_registers[address / kRegisterBytes];
    return errors() == before ? Status::kOk : Status::kBusError;
  }
  Status write(std::uint32_t address, std::uint32_t value) override {
    const std::uint32_t before = errors();
    weft_registers[address / kRegisterBytes] = value;
    return errors() == before ? Status::kOk : Status::kBusError;
  }

 private:
  static std::uint32_t errors() {
    return weft_registers[regs::board::bus_errors::kAddress / kRegisterBytes];
  }
};

void run() {
  MappedBus bus;
  Board board(bus, weft_log);
  for (const SelfTestStep& step : kSelfTest) {
    if (step.run(board) != Status::kOk) return;
  }
  if (board.boot(Policy::with(board.shape().mechanisms)) != Status::kOk) return;
  for (;;) {
    for (unsigned n = 0; n < Board::kSwitches; ++n) static_cast<void>(board.supervisor(n).poll());
  }
}

}  // namespace
}  // namespace weft::firmware

// The compiler calls these two for copies and clears of its own.
extern "C" [[gnu::used]] void* memset(void* to, int value, std::size_t bytes) {
  for (std::size_t n = 0; n < bytes; ++n)
    static_cast<volatile char*>(to)[n] = static_cast<char>(value);
  return to;
}

extern "C" [[gnu::used]] void* memcpy(void* to, const void* from, std::size_t bytes) {
  for (std::size_t n = 0; n < bytes; ++n)
    static_cast<volatile char*>(to)[n] = static_cast<const char*>(from)[n];
  return to;
}

extern "C" void weft_main() {
  memset(weft_bss_start, 0, static_cast<std::size_t>(weft_bss_end - weft_bss_start));
  weft::firmware::run();
}
