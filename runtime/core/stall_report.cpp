#include "weft/runtime/stall_report.h"

#include <fmt/core.h>

#include <array>

#include "weft/runtime/names.h"

namespace weft {
namespace {

std::string_view explain_syndrome(std::uint64_t syndrome) {
  switch (syndrome) {
    case 0x01:
      return "its length is wrong";
    case 0x02:
      return "it is malformed";
    case 0x04:
    case 0x11:
      return "a bad local key, or memory outside the key's range";
    case 0x05:
      return "the queue had already failed";
    case 0x12:
      return "the peer found it invalid, as it does a misaligned atomic";
    case 0x13:
      return "a bad remote key, or memory outside the key's range";
    case 0x14:
      return "the peer could not carry it out";
    case 0x15:
      return "no answer came; the link is dead, or the peer is gone";
    default:
      return "the NIC reports an error";
  }
}

std::string describe_call(std::uint64_t bits) {
  const auto call = device::CallSummary::unpack(bits);
  const bool reduces = device::reduces(call.collective);
  return fmt::format("{} (count {}, {}{}{})", name_of(call.collective), call.count,
                     name_of(call.type), reduces ? ", " : "",
                     reduces ? name_of(call.reduction) : "");
}

std::string describe_disagreement(const device::Fault& fault) {
  if (fault.address == fault.bytes) {
    return fmt::format(
        "and PE {} both call {}, but differ in root, algorithm, workspace or symmetric buffers",
        fault.subject, describe_call(fault.address));
  }
  return fmt::format("calls {}, but PE {} calls {}", describe_call(fault.address), fault.subject,
                     describe_call(fault.bytes));
}

}  // namespace

void StallReport::add_wait(std::uint64_t block, unsigned thread, const device::Wait& wait,
                           std::uint64_t word) {
  constexpr std::array<std::string_view, 6> kOperators = {"==", "!=", ">", ">=", "<", "<="};
  if (wait.team == device::kInCollective) {
    return add(block, thread, fmt::format("waits in a collective for PE {}", wait.barrier_peer));
  }
  if (wait.barrier_peer >= 0) {
    add(block, thread,
        fmt::format("waits in barrier {}{} for PE {}", wait.value,
                    wait.team == 0 ? "" : fmt::format(" of team {}", wait.team),
                    wait.barrier_peer));
    return;
  }
  const auto number = [&](std::uint64_t bits) {
    return wait.is_signed ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
  };
  add(block, thread,
      fmt::format("waits for the signal at heap offset {:#x} to be {} {}; it is {}", wait.offset,
                  kOperators.at(static_cast<std::size_t>(wait.compare)), number(wait.value),
                  number(wait.widen(word))));
}

void StallReport::add_poll(std::uint64_t block, unsigned thread) {
  add(block, thread, "polls in a loop");
}

void StallReport::add_network_wait(std::uint64_t block, unsigned thread, int pe) {
  add(block, thread, fmt::format("waits for its NIC to finish requests to PE {}", pe));
}

void StallReport::add(std::uint64_t block, unsigned thread, const std::string& activity) {
  ++groups_.try_emplace(activity, Group{block, thread, 0}).first->second.threads;
}

std::vector<std::string> StallReport::lines() const {
  constexpr std::size_t kMaxLines = 6;
  std::vector<std::string> result;
  for (const auto& [activity, group] : groups_) {
    if (result.size() == kMaxLines) {
      result.push_back(fmt::format("PE {} has {} more waits", pe_, groups_.size() - kMaxLines));
      break;
    }
    result.push_back(
        fmt::format("PE {} {} (block {}, thread {}{})", pe_, activity, group.block, group.thread,
                    group.threads > 1 ? fmt::format(", and {} more", group.threads - 1) : ""));
  }
  return result;
}

std::string describe_host_wait(int pe, std::string_view call) {
  return fmt::format("PE {} waits on the host in {}", pe, call);
}

std::string describe_fault(const device::Fault& fault, int pes) {
  switch (fault.kind) {
    case device::Fault::Kind::kNoSuchPe:
      return fmt::format("names PE {}, but the PEs are 0 to {}", fault.subject, pes - 1);
    case device::Fault::Kind::kOutsideHeap:
      if (fault.address == 0) return "uses an empty handle or a null pointer";
      return fmt::format("names {} bytes at address {:#x}, which is outside the symmetric heap",
                         fault.bytes, fault.address);
    case device::Fault::Kind::kNoPath:
      return fmt::format("names PE {}, which is outside its clique, and there is no network path",
                         fault.subject);
    case device::Fault::Kind::kNoSuchTeam:
      return fmt::format("names team {}, of which it is no member", fault.subject);
    case device::Fault::Kind::kNoSuchOperator:
      return fmt::format("passes {} where a comparison or a signal operator belongs",
                         fault.subject);
    case device::Fault::Kind::kExit:
      return fmt::format("ends the job from a kernel, with status {}", fault.subject);
    case device::Fault::Kind::kRequestFailed:
      return fmt::format(
          "finds that a request to PE {} failed on queue {:#x} with syndrome {:#04x}: {} (vendor "
          "syndrome {:#04x})",
          fault.subject, fault.address, fault.bytes >> 8U, explain_syndrome(fault.bytes >> 8U),
          fault.bytes & 0xffU);
    case device::Fault::Kind::kDisagreement:
      return describe_disagreement(fault);
    case device::Fault::Kind::kNoSuchRoot:
      break;
  }
  return fmt::format("names root {}, which is no rank in the team", fault.subject);
}

std::string describe_host_fault(int pe, const device::Fault& fault, int pes) {
  return fmt::format("PE {} (on the host) {}", pe, describe_fault(fault, pes));
}

}  // namespace weft
