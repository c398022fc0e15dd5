#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/firmware/register_bus.h"
#include "weft/wire/packet.h"

namespace weft::firmware {

/// The 4 KiB of one unit within a board's registers. `bus` must outlive it.
class Page final : public RegisterBus {
 public:
  static constexpr std::uint32_t kBytes = 4096;
  static constexpr std::uint32_t of_switch(unsigned cluster) { return kBytes * (1 + cluster); }
  static constexpr std::uint32_t of_port(unsigned port) { return kBytes * (4 + port); }

  Page(RegisterBus& bus, std::uint32_t base) : bus_(bus), base_(base) {}

  Status read(std::uint32_t address, std::uint32_t& value) override {
    return bus_.read(base_ + address, value);
  }
  Status write(std::uint32_t address, std::uint32_t value) override {
    return bus_.write(base_ + address, value);
  }
  Status read_block(std::uint32_t address, std::span<std::uint32_t> values) override {
    return bus_.read_block(base_ + address, values);
  }
  Status write_block(std::uint32_t address, std::span<const std::uint32_t> values) override {
    return bus_.write_block(base_ + address, values);
  }

 private:
  RegisterBus& bus_;
  std::uint32_t base_;
};

/// Drives the tester on one port of the FPGA top (docs/fpga.md). It keeps no state of its own.
class Tester {
 public:
  enum class Mode : std::uint8_t { kJoin, kLoop, kCheck, kCapture };

  struct Counts {
    std::uint32_t sent = 0;
    std::uint32_t received = 0;
    std::uint32_t wrong = 0;
  };

  Tester(RegisterBus& board, unsigned port) : page_(board, Page::of_port(port)) {}

  [[nodiscard]] Status set_mode(Mode mode);

  /// While the board runs, makes packets of these types for these GPUs, until it has made `limit`
  /// since reset. Bit n stands for type or GPU n.
  [[nodiscard]] Status generate(std::uint32_t types, std::uint32_t gpus, std::uint32_t limit);

  [[nodiscard]] Status read_counts(Counts& counts);

  /// Queues as many of `words`, packets laid end to end, as there is room for, and removes those.
  [[nodiscard]] Status play(std::span<const std::uint32_t>& words);

  /// Fills `words` with what was captured, and shortens it to that. A packet may end in a later
  /// call.
  [[nodiscard]] Status take(std::span<std::uint32_t>& words);

  /// The generator's packet with this first word, as the checker expects it.
  static wire::Packet pattern(std::uint32_t header);

 private:
  Page page_;
};

}  // namespace weft::firmware
