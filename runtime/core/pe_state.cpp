#include "pe_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "weft/device/heap_layout.h"
#include "weft/runtime/stall_report.h"
#include "weft/system/error.h"

namespace weft {
namespace {

/// By Meeting.
constexpr std::array<std::string_view, 6> kMeetingNames = {
    "barrier()", "allocate()", "register_buffer()", "free()", "all_gather()", "measure()"};

constexpr std::size_t index_of(Team team) { return static_cast<std::size_t>(team); }

/// Zero if there is none.
int constant_stride(const std::vector<int>& members) {
  const int stride = members.size() > 1 ? members[1] - members[0] : 1;
  const auto differs = [&](int left, int right) { return right - left != stride; };
  return std::ranges::adjacent_find(members, differs) == members.end() ? stride : 0;
}

}  // namespace

Pe::State::State(Platform& backend) : platform(backend), place(backend.place()) {
  std::vector<int>& world = teams[index_of(Team::kWorld)];
  world.resize(static_cast<std::size_t>(place.size));
  std::iota(world.begin(), world.end(), 0);
  teams[index_of(Team::kNode)] = place.node;
}

Platform& Pe::State::started() {
  if (allocator) return platform;
  heap = platform.start();
  heap.topology.heap_limit_bytes = heap.limit_bytes;
  const std::uint64_t reserved = Platform::reserved_bytes(heap.limit_bytes, place.size);
  allocator.emplace(reserved, heap.limit_bytes);
  untouched = reserved;
  set_team(Team::kShared, heap.clique);
  set_team(Team::kNode, place.node);
  return platform;
}

std::shared_ptr<const std::vector<Pe::State::Bytes>> Pe::State::meet(
    Meeting meeting, std::span<const std::byte> payload) {
  const auto name = [](std::byte code) {
    return kMeetingNames.at(std::to_integer<unsigned>(code));
  };
  if (allocator) {
    platform.quiet({});
    platform.synchronize({});
  }
  const auto code = static_cast<std::byte>(meeting);
  Bytes message(payload.size() + 1, code);
  std::ranges::copy(payload, message.begin());
  auto all = platform.exchange_shared(name(code), std::move(message));
  const std::vector<Bytes>& messages = *all;
  for (std::size_t pe = 1; pe < messages.size(); ++pe) {
    if (messages[pe].back() != messages[0].back()) {
      throw RunError(fmt::format(
          "PE 0 waits on the host in {}, but PE {} waits in {}; every PE must make the same "
          "collective calls in the same order",
          name(messages[0].back()), pe, name(messages[pe].back())));
    }
  }
  return all;
}

void Pe::State::fail(const device::Fault& fault) const {
  throw RunError(describe_host_fault(place.rank, fault, place.size));
}

void Pe::State::check_pe(int pe) const {
  if (pe < 0 || pe >= place.size) fail({.kind = device::Fault::Kind::kNoSuchPe, .subject = pe});
}

bool Pe::State::is_registered(std::uint64_t offset, std::uint64_t bytes) const {
  return range_is_within_one(registered, offset, bytes);
}

std::uint64_t Pe::State::heap_offset(std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t offset = address - heap.address;
  if ((offset <= untouched && bytes <= untouched - offset) || is_registered(offset, bytes)) {
    return offset;
  }
  const auto base = reinterpret_cast<std::uint64_t>(started().heap_pointer(place.rank));
  fail({device::Fault::Kind::kOutsideHeap, 0, address == 0 ? 0 : base + offset, bytes});
}

const std::vector<int>& Pe::State::members_of(Team team) {
  if (team == Team::kShared) started();
  if (index_of(team) >= teams.size() || teams[index_of(team)].empty()) {
    fail({.kind = device::Fault::Kind::kNoSuchTeam, .subject = static_cast<int>(team)});
  }
  return teams[index_of(team)];
}

void Pe::State::set_team(Team team, std::vector<int> members) {
  const device::TeamSlot slot(static_cast<int>(team), place.size);
  if (members.empty()) {
    platform.clear_heap(slot.entered(), slot.members() - slot.entered());
  } else {
    // The rest of the slot stays: a quicker member may be in the team's first barrier already.
    const device::TeamRecord record{
        .size = static_cast<int>(members.size()),
        .rank = static_cast<int>(std::ranges::find(members, place.rank) - members.begin()),
        .first = members.front(),
        .stride = constant_stride(members)};
    platform.write_heap(slot.record(), std::as_bytes(std::span(&record, 1)));
    if (record.stride == 0) platform.write_heap(slot.members(), std::as_bytes(std::span(members)));
  }
  teams[index_of(team)] = std::move(members);
}

}  // namespace weft
