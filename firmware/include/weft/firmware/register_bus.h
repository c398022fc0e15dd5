#pragma once
#include <cstdint>
#include <span>

#include "weft/firmware/status.h"

namespace weft::firmware {

inline constexpr std::uint32_t kRegisterBytes = 4;

/// The way to the registers of a switch or a board. An access has taken effect when it returns kOk.
class RegisterBus {
 public:
  [[nodiscard]] virtual Status read(std::uint32_t address, std::uint32_t& value) = 0;
  [[nodiscard]] virtual Status write(std::uint32_t address, std::uint32_t value) = 0;

  /// Consecutive registers, for a bus that has something faster than one access after another.
  [[nodiscard]] virtual Status read_block(std::uint32_t address, std::span<std::uint32_t> values) {
    for (std::uint32_t& value : values) {
      if (const Status status = read(address, value); status != Status::kOk) return status;
      address += kRegisterBytes;
    }
    return Status::kOk;
  }
  [[nodiscard]] virtual Status write_block(std::uint32_t address,
                                           std::span<const std::uint32_t> values) {
    for (const std::uint32_t value : values) {
      if (const Status status = write(address, value); status != Status::kOk) return status;
      address += kRegisterBytes;
    }
    return Status::kOk;
  }

 protected:
  ~RegisterBus() = default;
};

}  // namespace weft::firmware
