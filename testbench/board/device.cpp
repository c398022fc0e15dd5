#include "device.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "weft/system/error.h"

namespace weft::testbench::board {

Device::Device(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_SYNC | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    const int error = errno;
    const char* const advice = error == EACCES
                                   ? "; a serial port often needs the group dialout, and a BAR root"
                               : error == ENOENT ? "; is the board plugged in? --sim needs none"
                                                 : "";
    throw UnavailableError(fmt::format("--port: cannot open {}: {}{}", path_,
                                       std::generic_category().message(error), advice));
  }
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw UnavailableError(fmt::format("--port: another program is using {}", path_));
  }
}

Device::~Device() { close(descriptor_); }

std::unique_ptr<HostBus> open_bus(const std::string& path, const SerialOptions& options) {
  auto device = std::make_unique<Device>(path);
  if (isatty(device->descriptor()) != 0) return make_serial_bus(std::move(device), options);
  return make_mapped_bus(std::move(device));
}

}  // namespace weft::testbench::board
