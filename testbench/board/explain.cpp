#include "weft/board/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "weft/regs/map.h"
#include "weft/system/error.h"

namespace weft::testbench::board {
namespace {

using firmware::Fault;
using firmware::Status;

/// "bit 13 reads 0", for up to four bits.
std::string differing_bits(const Fault& fault) {
  std::uint32_t bits = fault.expected ^ fault.found;
  if (std::popcount(bits) > 4) return fmt::format("{} bits differ", std::popcount(bits));
  std::string text;
  for (; bits != 0; bits &= bits - 1) {
    const int bit = std::countr_zero(bits);
    text +=
        fmt::format("{}bit {} reads {}", text.empty() ? "" : ", ", bit, fault.found >> bit & 1U);
  }
  return text;
}

std::string details(const Fault& fault) {
  const std::string values = fmt::format("{:#010x} for {:#010x}", fault.found, fault.expected);
  switch (fault.status) {
    case Status::kNoAnswer:
      return "check the cable, --port, and that the bitstream is loaded";
    case Status::kBusError:
      return fault.unit == Fault::Unit::kSwitch
                 ? "if the register control holds it in reset, weft board boot lets it go"
                 : "";
    case Status::kAllOnes:
      return "the FPGA is not configured, its PCIe link is down, or this is another BAR";
    case Status::kNotABoard:
    case Status::kNotASwitch:
      return fmt::format("it reads {}; is this the right device and bitstream?", values);
    case Status::kStuckBit:
      return fmt::format("{} (register {:#x} gave {})", differing_bits(fault), fault.where, values);
    case Status::kWrongVersion:
      return fmt::format("it has version {}, and the firmware {}; build both from one commit",
                         fault.found, fault.expected);
    case Status::kErrorNotReported:
      return fmt::format("address {:#x} reads {:#010x}", fault.where, fault.found);
    case Status::kTrunkClockStopped:
      return "check the PLL, trunk_clk_i and the reset";
    case Status::kLaneDeadInLoopback:
      return "the fault is inside the FPGA; check its timing report";
    case Status::kTrunkDown:
      return "if loopback passes, look at the wires or PHY between the switches";
    case Status::kCrcErrors:
      return fmt::format("{} so far; look for a bad wire, or a clock that is too fast",
                         fault.found);
    case Status::kPacketDropped:
      return fmt::format("{} so far, the first with the header {:#010x}", fault.found, fault.where);
    case Status::kWrongPacket:
      if (fault.found == fault.expected)
        return "its type is unknown, or the checker itself is broken";
      return fmt::format("in word {}, {} ({})", fault.where, differing_bits(fault), values);
    case Status::kPacketsMissing:
    case Status::kWrongCount:
      return fmt::format("{} for {}", fault.found, fault.expected);
    case Status::kMechanismIdle:
      return fmt::format("the counter {} is zero", regs::kCounterNames.at(fault.where));
    case Status::kNoSuchMechanism:
      return "weft board info lists those that it has";
    default:
      return "";
  }
}

}  // namespace

std::string explain(const Fault& fault) {
  const std::string place =
      fault.unit == Fault::Unit::kBoard
          ? ""
          : fmt::format("{} {}: ", fault.unit == Fault::Unit::kPort ? "port" : "switch",
                        fault.number);
  const std::string more = details(fault);
  return place + firmware::describe(fault.status) + (more.empty() ? "" : ": " + more);
}

void require(Status status, const firmware::ErrorLog& log) {
  if (status == Status::kOk) return;
  const auto found = std::ranges::find(log.first(), status, &Fault::status);
  throw RunError(explain(found == log.first().end() ? Fault{status} : *found));
}

}  // namespace weft::testbench::board
