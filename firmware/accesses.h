#pragma once
#include <cstdint>

#include "weft/firmware/register_bus.h"

namespace weft::firmware {

/// A run of accesses that stops at the first failure and remembers it.
class Accesses {
 public:
  explicit Accesses(RegisterBus& bus) : bus_(bus) {}

  std::uint32_t read(std::uint32_t address) {
    std::uint32_t value = 0;
    if (ok()) status_ = bus_.read(address, value);
    return value;
  }
  void write(std::uint32_t address, std::uint32_t value) {
    if (ok()) status_ = bus_.write(address, value);
  }

  [[nodiscard]] bool ok() const { return status_ == Status::kOk; }
  [[nodiscard]] Status status() const { return status_; }

 private:
  RegisterBus& bus_;
  Status status_ = Status::kOk;
};

}  // namespace weft::firmware

/// Returns from the calling function unless `call` gives kOk.
#define WEFT_TRY(call)                                                                         \
  do {                                                                                         \
    if (const ::weft::firmware::Status tried = (call); tried != ::weft::firmware::Status::kOk) \
      return tried;                                                                            \
  } while (false)
