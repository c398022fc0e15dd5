#pragma once
#include <array>
#include <cstdint>

#include "model/type_set.h"
#include "weft/regs/map.h"
#include "weft/sim/shape.h"
#include "weft/wire/layout.h"

namespace weft::sim::model {

/// One output's counters.
class Counters {
 public:
  [[nodiscard]] std::uint64_t& operator[](regs::Counter counter) {
    return counts_[static_cast<unsigned>(counter)];
  }

 private:
  std::array<std::uint64_t, regs::kNumCounters> counts_{};
};

/// The words of docs/registers.md, as they are after reset, and which of them a bus may reach.
class Registers {
 public:
  explicit Registers(const Shape& shape);

  [[nodiscard]] static bool is_mapped(std::uint32_t address);

  /// Keeps the writable bits. False, with nothing changed, if `address` has none.
  [[nodiscard]] bool write(std::uint32_t address, std::uint32_t value);

  /// The switch's own side: any mapped word, read-only ones too.
  [[nodiscard]] std::uint32_t& at(std::uint32_t address, unsigned element = 0) {
    return words_[(address / 4) + element];
  }
  [[nodiscard]] std::uint32_t at(std::uint32_t address, unsigned element = 0) const {
    return words_[(address / 4) + element];
  }

  [[nodiscard]] bool stitch() const { return craft(regs::craft::kStitch); }
  [[nodiscard]] bool pool() const { return craft(regs::craft::kPool); }
  [[nodiscard]] bool trim() const { return craft(regs::craft::kTrim); }
  [[nodiscard]] bool sequencing() const { return craft(regs::craft::kSequencing); }
  [[nodiscard]] bool pack() const { return craft(regs::craft::kPack); }
  [[nodiscard]] bool adapt() const { return craft(regs::craft::kAdapt); }
  [[nodiscard]] unsigned window_cycles() const {
    return regs::pool::kWindowCycles.get(at(regs::pool::kAddress));
  }
  /// What the GPUs are to send in the urgent channels.
  [[nodiscard]] TypeSet marked_types() const {
    return ((sequencing() ? urgent_types() : 0) | sync_types()) & kMayBeUrgent;
  }
  [[nodiscard]] TypeSet never_pooled() const { return urgent_types() | sync_types(); }
  [[nodiscard]] bool trunks_enabled() const {
    return regs::trunk::kEnable.get(at(regs::trunk::kAddress)) != 0;
  }
  [[nodiscard]] unsigned timeout_cycles() const {
    return regs::trunk::kTimeoutCycles.get(at(regs::trunk::kAddress));
  }

 private:
  [[nodiscard]] bool craft(regs::Field field) const {
    return field.get(at(regs::craft::kAddress)) != 0;
  }

  [[nodiscard]] TypeSet urgent_types() const {
    return regs::urgent::kTypes.get(at(regs::urgent::kAddress));
  }
  [[nodiscard]] TypeSet sync_types() const {
    return craft(regs::craft::kUrgent) ? regs::urgent::kSyncTypes.get(at(regs::urgent::kAddress))
                                       : 0;
  }

  static constexpr regs::Register kLast = regs::kRegisters.back();
  std::array<std::uint32_t, (kLast.address / 4) + kLast.count> words_{};
};

}  // namespace weft::sim::model
