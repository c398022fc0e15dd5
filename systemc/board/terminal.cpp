#include "weft/sim_board/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <unistd.h>

#include <array>

#include "weft/system/error.h"

namespace weft::sim {
namespace {

constexpr unsigned kCyclesPerBit = 4;  // The fastest that the bridge learns.
constexpr unsigned kBitsPerByte = 10;
constexpr unsigned kAwakeBytes = 2500;  // The bridge gives up on a frame after 1,638.
constexpr int kSleepMs = 20;
constexpr unsigned kBytesPerError = 1499;

/// Finds the bytes on the board's transmit pin.
class Receiver {
 public:
  /// True when `byte` is whole.
  bool sample(bool level) {
    if (cycles_ == 0 && level) return false;
    const unsigned bit = cycles_ / kCyclesPerBit;
    if (cycles_++ % kCyclesPerBit != kCyclesPerBit / 2) return false;
    if (bit + 1 < kBitsPerByte) {
      byte = static_cast<std::uint8_t>(byte >> 1U | (level ? 0x80U : 0));
      return false;
    }
    cycles_ = 0;
    return true;
  }

  std::uint8_t byte = 0;

 private:
  unsigned cycles_ = 0;
};

}  // namespace

BoardTerminal::BoardTerminal(const BoardOptions& options) {
  BoardCircuit::prepare(options.system);
  termios raw{};
  cfmakeraw(&raw);
  raw.c_cflag |= CREAD | CLOCAL;
  std::array<char, 256> name{};
  if (openpty(&master_, &slave_, name.data(), &raw, nullptr) != 0) {
    throw UnavailableError("this machine gives no pseudo-terminal for the simulated board");
  }
  path_ = name.data();
  fcntl(master_, F_SETFL, O_NONBLOCK);
  for (const int descriptor : {master_, slave_}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  thread_ = std::thread([this, options] {
    try {
      simulate(options);
    } catch (const std::exception& error) {
      failure_ = error.what();
      has_failed_ = true;
    }
  });
}

BoardTerminal::~BoardTerminal() {
  is_ending_ = true;
  thread_.join();
  close(slave_);
  close(master_);
}

bool BoardTerminal::is_running() const {
  if (has_failed_) throw RunError("the simulated board stopped: " + failure_);
  pollfd waiting{master_, POLLIN, 0};
  return poll(&waiting, 1, 0) > 0 || !is_asleep_;
}

void BoardTerminal::simulate(const BoardOptions& options) {
  BoardCircuit circuit(options);
  std::uint8_t& rx = circuit.pin("uart_rx_i")[0];
  const std::uint8_t& tx = circuit.pin("uart_tx_o")[0];
  Receiver receiver;
  unsigned bytes = 0;
  const auto on_the_line = [&](std::uint8_t byte) -> std::uint8_t {
    ++bytes;
    return options.serial_is_noisy && bytes % kBytesPerError == 0 ? byte ^ 1U << (bytes % 8) : byte;
  };

  for (unsigned quiet_bytes = 0; !is_ending_; ++quiet_bytes) {
    for (pollfd waiting{master_, POLLIN, 0}; quiet_bytes > kAwakeBytes && !is_ending_;) {
      is_asleep_ = true;
      if (poll(&waiting, 1, kSleepMs) > 0) quiet_bytes = 0;
    }
    is_asleep_ = false;
    unsigned frame = ~0U;
    if (std::uint8_t byte = 0; read(master_, &byte, 1) == 1) {
      frame = (on_the_line(byte) | 0x100U) << 1U;
      quiet_bytes = 0;
    }
    for (unsigned cycle = 0; cycle < kBitsPerByte * kCyclesPerBit; ++cycle) {
      rx = frame >> (cycle / kCyclesPerBit) & 1U;
      circuit.cycle();
      if (!receiver.sample(tx != 0)) continue;
      // As on a real line, a byte that nobody has room for is lost.
      const std::uint8_t byte = on_the_line(receiver.byte);
      if (write(master_, &byte, 1) == 1) quiet_bytes = 0;
    }
  }
}

}  // namespace weft::sim
