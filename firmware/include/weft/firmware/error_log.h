#pragma once
#include <array>
#include <cstdint>
#include <span>

#include "weft/firmware/status.h"

namespace weft::firmware {

/// What went wrong, and where. docs/firmware.md says what the numbers mean for each status.
struct Fault {
  enum class Unit : std::uint8_t { kBoard, kSwitch, kPort };

  Status status = Status::kOk;
  Unit unit = Unit::kBoard;
  std::uint8_t number = 0;  ///< Of the switch or port.
  std::uint32_t where = 0;
  std::uint32_t expected = 0;
  std::uint32_t found = 0;
};

/// Keeps the first faults, since later ones tend to follow from them, and counts all.
class ErrorLog {
 public:
  /// Ignores kOk. Returns the fault's status.
  Status note(const Fault& fault) {
    if (fault.status == Status::kOk) return Status::kOk;
    if (count_ < first_.size()) first_[count_] = fault;
    if (count_ != ~0U) ++count_;
    return fault.status;
  }

  [[nodiscard]] std::span<const Fault> first() const {
    return std::span(first_).first(count_ < first_.size() ? count_ : first_.size());
  }
  [[nodiscard]] std::uint32_t count() const { return count_; }
  void clear() { count_ = 0; }

 private:
  std::array<Fault, 8> first_{};
  std::uint32_t count_ = 0;
};

}  // namespace weft::firmware
