#include "weft/collectives/teams.h"

#include <algorithm>

#include "weft/runtime/stall_report.h"
#include "weft/system/error.h"

namespace weft::collectives {

Teams& Teams::of(Pe& pe) {
  static const char kKey = 0;
  std::shared_ptr<void>& own = pe.attachment(&kKey);
  if (!own) own.reset(new Teams(pe));
  return *static_cast<Teams*>(own.get());
}

void Teams::reserve() {
  if (team_bytes_ != 0) return;
  constexpr std::uint64_t kPage = 4096;
  constexpr std::uint64_t kMostBytes = std::uint64_t{32} << 20U;
  const std::uint64_t least = Communicator::least_workspace_bytes(pe_.size());
  const auto usable = [&](std::uint64_t bytes) {
    return (std::max(bytes, least) + kPage - 1) / kPage * kPage;
  };
  // One share for the world, and one for all the other teams.
  const std::uint64_t share = std::min(pe_.topology().heap_limit_bytes / 128, kMostBytes);
  memory_ = pe_.allocate<std::byte>(usable(share) + (kMaxTeams - 1) * usable(share / kMaxTeams));
  world_bytes_ = usable(share);
  team_bytes_ = usable(share / kMaxTeams);
  adopt_new_teams();
}

void Teams::adopt_new_teams() {
  for (int id = 0; team_bytes_ != 0 && id < kMaxTeams; ++id) {
    const std::span<const int> members = pe_.members(static_cast<Team>(id));
    if (members.empty() || communicators_[id]) continue;
    const Communicator::Workspace workspace{
        memory_ + (id == 0 ? 0 : world_bytes_ + (id - 1) * team_bytes_),
        id == 0 ? world_bytes_ : team_bytes_};
    communicators_[id] = std::make_unique<Communicator>(pe_, members, workspace);
  }
}

// A member can use the slot again only after a split, in which all its members have met.
void Teams::destroy(Team team) {
  pe_.destroy(team);
  if (const auto ended = std::move(communicators_.at(static_cast<std::size_t>(team))))
    ended->wipe();
}

Communicator& Teams::operator[](Team team) {
  if (pe_.members(team).empty()) {
    throw RunError(describe_host_fault(
        pe_.rank(), {.kind = device::Fault::Kind::kNoSuchTeam, .subject = static_cast<int>(team)},
        pe_.size()));
  }
  if (team_bytes_ == 0) {
    throw RunError("a collective comes before the job has allocated any symmetric memory");
  }
  const auto& own = communicators_[static_cast<std::size_t>(team)];
  if (!own) adopt_new_teams();
  return *own;
}

}  // namespace weft::collectives
