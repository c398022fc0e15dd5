#include "bus_test.h"

#include <array>

#include "accesses.h"
#include "weft/regs/board.h"
#include "weft/regs/map.h"

namespace weft::firmware {
namespace {

static_assert(regs::board::identity::kAddress == regs::identity::kAddress &&
              regs::board::version::kAddress == regs::version::kAddress &&
              regs::board::scratch::kAddress == regs::scratch::kAddress);

/// Any two bits differ in one of these, and so a short between them shows.
constexpr std::array<std::uint32_t, 7> kPatterns{
    0xffff'ffff, 0x5555'5555, 0x3333'3333, 0x0f0f'0f0f, 0x00ff'00ff, 0x0000'ffff, 0};

bool has_three_bits(std::uint32_t word) {
  word &= word - 1;
  return (word & (word - 1)) != 0;
}

}  // namespace

Fault test_bus(RegisterBus& bus, Fault::Unit unit, unsigned number) {
  const bool is_board = unit == Fault::Unit::kBoard;
  Accesses accesses(bus);
  Fault fault{.unit = unit, .number = static_cast<std::uint8_t>(number)};
  const auto differs = [&](std::uint32_t address, std::uint32_t expected, std::uint32_t found) {
    fault.where = address;
    fault.expected = expected;
    fault.found = found;
    return !accesses.ok() || found != expected;
  };
  const auto failed = [&](Status status) {
    fault.status = accesses.ok() ? status : accesses.status();
    return fault;
  };

  const std::uint32_t magic =
      (is_board ? regs::board::identity::kMagic : regs::identity::kMagic).reset;
  if (differs(regs::identity::kAddress, magic, accesses.read(regs::identity::kAddress))) {
    if (fault.found == ~0U) return failed(Status::kAllOnes);
    if (!has_three_bits(fault.found ^ magic)) return failed(Status::kStuckBit);
    return failed(is_board ? Status::kNotABoard : Status::kNotASwitch);
  }
  // Before the version, which a stuck bit would change too.
  const std::uint32_t scratch = accesses.read(regs::scratch::kAddress);
  for (const std::uint32_t pattern : kPatterns) {
    accesses.write(regs::scratch::kAddress, pattern);
    if (differs(regs::scratch::kAddress, pattern, accesses.read(regs::scratch::kAddress))) {
      return failed(Status::kStuckBit);
    }
  }
  accesses.write(regs::scratch::kAddress, scratch);
  const regs::Field major = is_board ? regs::board::version::kMajor : regs::version::kMajor;
  if (differs(regs::version::kAddress, major.reset,
              major.get(accesses.read(regs::version::kAddress)))) {
    return failed(Status::kWrongVersion);
  }
  return {};
}

}  // namespace weft::firmware
