#pragma once
#include <memory>
#include <string>

#include "weft/board/buses.h"

namespace weft::testbench::board {

/// An open file that no other `weft` has.
class Device {
 public:
  explicit Device(std::string path);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  int descriptor_;
};

std::unique_ptr<HostBus> make_serial_bus(std::unique_ptr<Device> device,
                                         const SerialOptions& options);
std::unique_ptr<HostBus> make_mapped_bus(std::unique_ptr<Device> device);

}  // namespace weft::testbench::board
