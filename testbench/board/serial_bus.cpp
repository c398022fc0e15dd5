// The host's end of weft_uart_bridge. docs/fpga.md has the frames.
#include <fmt/core.h>
#include <linux/serial.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "device.h"
#include "weft/system/error.h"

namespace weft::testbench::board {
namespace {

using firmware::kRegisterBytes;
using firmware::Status;
using Bytes = std::vector<std::uint8_t>;

constexpr std::uint8_t kSync = 0x80;
constexpr std::uint8_t kDone = 0x5a;
constexpr std::uint8_t kRefused = 0xe1;
constexpr std::size_t kWordsPerFrame = 64;
constexpr unsigned kTries = 4;
constexpr std::size_t kMostStrayBytes = 4096;
constexpr int kPollMs = 10;

constexpr std::pair<unsigned, speed_t> kSpeeds[] = {
    {19'200, B19200},      {38'400, B38400},      {57'600, B57600},      {115'200, B115200},
    {230'400, B230400},    {460'800, B460800},    {500'000, B500000},    {921'600, B921600},
    {1'000'000, B1000000}, {1'500'000, B1500000}, {2'000'000, B2000000}, {3'000'000, B3000000}};

std::uint8_t crc_of(std::span<const std::uint8_t> bytes) {
  std::uint8_t crc = 0xff;
  for (const std::uint8_t byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc << 1U) ^ ((crc & 0x80U) != 0 ? 0x07 : 0);
  }
  return crc;
}

void append_checked(Bytes& frame, std::uint32_t word) {
  for (unsigned shift = 0; shift < 32; shift += 8) frame.push_back(word >> shift);
  frame.push_back(crc_of(std::span(frame).last(kRegisterBytes)));
}

Bytes start_frame(bool writes, std::uint32_t address, std::size_t words) {
  Bytes frame{kSync};
  append_checked(frame, (writes ? 1U << 31U : 0) | address << 8U | (words - 1));
  return frame;
}

speed_t speed_of(unsigned baud) {
  std::string known;
  for (const auto& [rate, speed] : kSpeeds) {
    if (rate == baud) return speed;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", rate);
  }
  throw InputError(fmt::format("--baud: {} is not one of {}", baud, known));
}

class SerialBus final : public HostBus {
 public:
  SerialBus(std::unique_ptr<Device> device, SerialOptions options)
      : device_(std::move(device)), options_(std::move(options)) {
    termios line{};
    cfmakeraw(&line);
    line.c_cflag |= CREAD | CLOCAL;
    cfsetspeed(&line, speed_of(options_.baud));
    if (tcsetattr(descriptor(), TCSANOW, &line) != 0) {
      throw UnavailableError(fmt::format("{} cannot run at {} baud; try another --baud",
                                         device_->path(), options_.baud));
    }
    tcflush(descriptor(), TCIOFLUSH);
    // A USB adapter would otherwise hold each answer for 16 ms.
    if (serial_struct port{}; ioctl(descriptor(), TIOCGSERIAL, &port) == 0) {
      port.flags |= ASYNC_LOW_LATENCY;
      ioctl(descriptor(), TIOCSSERIAL, &port);
    }
  }

  Status read(std::uint32_t address, std::uint32_t& value) override {
    return read_block(address, {&value, 1});
  }
  Status write(std::uint32_t address, std::uint32_t value) override {
    return write_block(address, {&value, 1});
  }

  Status read_block(std::uint32_t address, std::span<std::uint32_t> values) override {
    return in_frames(address, values, [this](std::uint32_t at, std::span<std::uint32_t> part) {
      return exchange(start_frame(/*writes=*/false, at, part.size()), part);
    });
  }

  Status write_block(std::uint32_t address, std::span<const std::uint32_t> values) override {
    return in_frames(address, values,
                     [this](std::uint32_t at, std::span<const std::uint32_t> part) {
                       Bytes frame = start_frame(/*writes=*/true, at, part.size());
                       for (const std::uint32_t value : part) append_checked(frame, value);
                       return exchange(frame, {});
                     });
  }

  [[nodiscard]] std::uint64_t retries() const override { return retries_; }

 private:
  [[nodiscard]] int descriptor() const { return device_->descriptor(); }

  template <typename Word>
  static Status in_frames(std::uint32_t address, std::span<Word> values, auto send) {
    if (address + values.size_bytes() > kSpaceBytes) return Status::kBusError;
    while (!values.empty()) {
      const auto part = values.first(std::min(values.size(), kWordsPerFrame));
      if (const Status status = send(address, part); status != Status::kOk) return status;
      address += part.size_bytes();
      values = values.subspan(part.size());
    }
    return Status::kOk;
  }

  /// Repeating an access does no harm: no register changes by being read, or by being written
  /// twice.
  Status exchange(const Bytes& frame, std::span<std::uint32_t> values) {
    Bytes answer(values.size_bytes() + 2);
    for (unsigned tries = 0; tries < kTries; ++tries) {
      if (tries != 0) ++retries_;
      if (!transfer(POLLOUT, frame.size(), [&](std::size_t done) {
            return ::write(descriptor(), &frame[done], frame.size() - done);
          }))
        continue;
      if (!receive(answer)) continue;
      const std::uint8_t verdict = answer[values.size_bytes()];
      if (crc_of(answer) == 0 && (verdict == kDone || verdict == kRefused)) {
        std::ranges::copy(std::span(answer).first(values.size_bytes()),
                          reinterpret_cast<std::uint8_t*>(values.data()));
        return verdict == kDone ? Status::kOk : Status::kBusError;
      }
      Bytes stray(kMostStrayBytes);
      receive(stray);
    }
    return Status::kNoAnswer;
  }

  bool receive(Bytes& bytes) {
    return transfer(POLLIN, bytes.size(), [&](std::size_t done) {
      return ::read(descriptor(), &bytes[done], bytes.size() - done);
    });
  }

  /// Calls `move(done)` until `bytes` have moved. False if the line was silent for too long.
  bool transfer(short event, std::size_t bytes, auto move) {
    auto last = std::chrono::steady_clock::now();
    for (std::size_t done = 0; done < bytes;) {
      pollfd ready{descriptor(), event, 0};
      poll(&ready, 1, kPollMs);
      const ssize_t moved = move(done);
      if ((ready.revents & (POLLHUP | POLLERR)) != 0 ||
          (moved < 0 && errno != EAGAIN && errno != EINTR)) {
        throw RunError(fmt::format("{} has gone away; was the board unplugged?", device_->path()));
      }
      const auto now = std::chrono::steady_clock::now();
      if (moved > 0) done += static_cast<std::size_t>(moved);
      if (moved > 0 || (options_.may_still_answer && options_.may_still_answer())) last = now;
      if (now - last > options_.timeout) return false;
    }
    return true;
  }

  std::unique_ptr<Device> device_;
  SerialOptions options_;
  std::uint64_t retries_ = 0;
};

}  // namespace

std::unique_ptr<HostBus> make_serial_bus(std::unique_ptr<Device> device,
                                         const SerialOptions& options) {
  return std::make_unique<SerialBus>(std::move(device), options);
}

}  // namespace weft::testbench::board
