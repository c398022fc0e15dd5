#include "weft/process/world.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include "weft/system/dissenter.h"
#include "weft/system/error.h"

namespace weft::process {
namespace {

/// How a process introduces itself.
struct Card {
  std::array<char, 72> host_name{};
  /// Processes can share memory if they have these two in common, whatever their hosts are called.
  std::array<char, 40> boot{};
  std::uint64_t process_namespace = 0;
  pid_t process = 0;
  uid_t user = 0;
};

Card own_card(const Settings& settings) {
  Card card{.process = getpid(), .user = geteuid()};
  if (settings.host.empty()) {
    gethostname(card.host_name.data(), card.host_name.size() - 1);
  } else {
    settings.host.copy(card.host_name.data(), card.host_name.size() - 1);
  }
  std::ifstream("/proc/sys/kernel/random/boot_id").read(card.boot.data(), card.boot.size() - 1);
  struct stat status{};
  if (stat("/proc/self/ns/pid", &status) == 0) card.process_namespace = status.st_ino;
  return card;
}

/// A plug-in gathers only messages of one length.
std::vector<World::Bytes> gather_unequal(Bootstrap& bootstrap, std::span<const std::byte> bytes) {
  const std::uint64_t own_length = bytes.size();
  std::vector<std::uint64_t> lengths(static_cast<std::size_t>(bootstrap.size()));
  std::ranges::copy(bootstrap.all_gather(std::as_bytes(std::span(&own_length, 1))),
                    std::as_writable_bytes(std::span(lengths)).begin());
  World::Bytes padded(std::ranges::max(lengths));
  std::ranges::copy(bytes, padded.begin());
  const World::Bytes all = padded.empty() ? padded : bootstrap.all_gather(padded);
  std::vector<World::Bytes> messages;
  for (const std::uint64_t length : lengths) {
    const auto message = std::span(all).subspan(messages.size() * padded.size(), length);
    messages.emplace_back(message.begin(), message.end());
  }
  return messages;
}

}  // namespace

World::World(Bootstrap& bootstrap, const Settings& settings)
    : bootstrap_(&bootstrap), rank_(bootstrap.rank()) {
  if (const std::size_t pe = dissenter(all_gather(kBackendVersion))) {
    throw UnavailableError(fmt::format("PE 0 and PE {} run different versions of Weft", pe));
  }

  const std::vector<Card> cards = all_gather(own_card(settings));
  std::map<std::string, std::size_t> first_on_host;
  for (const Card& card : cards) {
    const std::string identity =
        fmt::format("{} {} {}", card.host_name.data(), card.boot.data(), card.process_namespace);
    const auto [entry, is_new] = first_on_host.emplace(identity, members_.size());
    const std::size_t first = entry->second;
    if (card.user != cards[first].user) {
      throw UnavailableError(fmt::format(
          "PE {} runs as user {} but PE {} as user {}; one user must start all PEs of a "
          "host",
          first, cards[first].user, members_.size(), card.user));
    }
    members_.push_back({is_new ? hosts_++ : members_[first].host, card.process,
                        std::string(card.host_name.data())});
  }
  for (int pe = 0; pe < size(); ++pe) {
    if (host_of(pe) == host_of(rank_)) node_.push_back(pe);
  }
}

void World::meet_on(Board& board) {
  bootstrap_ = nullptr;
  board_ = &board;
}

bool World::is_under_mpi() {
  const Launcher::Kind kind = read_launcher().kind;
  return kind == Launcher::Kind::kPmix || kind == Launcher::Kind::kMpi;
}

int World::local_rank() const {
  return static_cast<int>(std::ranges::find(node_, rank_) - node_.begin());
}

Failure World::death_of(int pe) const {
  return {Failure::Kind::kDeath,
          fmt::format("PE {} died (process {} on {})", pe, process_id(pe), host_name(pe))};
}

std::vector<World::Bytes> World::all_gather_bytes(std::span<const std::byte> bytes) const {
  if (board_ == nullptr) return gather_unequal(*bootstrap_, bytes);
  return board_->exchange("the runtime's set-up", {bytes.begin(), bytes.end()},
                          [] { return false; });
}

std::vector<World::Bytes> World::all_gather_alike(std::span<const std::byte> bytes) const {
  std::vector<Bytes> messages = all_gather_bytes(bytes);
  for (std::size_t pe = 1; pe < messages.size(); ++pe) {
    if (messages[pe].size() == messages[0].size()) continue;
    throw RunError(
        fmt::format("PE 0 and PE {} are at different steps of the runtime's set-up", pe));
  }
  return messages;
}

void World::agree(const std::function<void()>& step) const {
  std::string outcome;  // Empty, or a status and a message.
  try {
    step();
  } catch (const Error& error) {
    outcome = static_cast<char>(error.status()) + std::string(error.what());
  }
  for (const Bytes& each : all_gather_bytes(std::as_bytes(std::span(outcome)))) {
    if (each.empty()) continue;
    throw_error(static_cast<ExitStatus>(each.front()),
                {reinterpret_cast<const char*>(each.data()) + 1, each.size() - 1});
  }
}

std::unique_ptr<SharedMemory> World::share(std::size_t bytes) const {
  const int creator = node_.front();
  std::unique_ptr<SharedMemory> memory;
  agree([&] {
    if (rank_ == creator) memory = std::make_unique<SharedMemory>(bytes);
  });
  const auto handles = all_gather(memory ? memory->handle() : SharedMemory::Handle{});
  agree([&] {
    if (!memory)
      memory = std::make_unique<SharedMemory>(handles[static_cast<std::size_t>(creator)]);
  });
  return memory;
}

}  // namespace weft::process
