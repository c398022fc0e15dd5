#pragma once
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "heap_allocator.h"
#include "weft/runtime/pe.h"
#include "weft/runtime/platform.h"

namespace weft {

/// What a Pe knows. Programs see none of it, so it may change within a major version.
class [[gnu::visibility("hidden")]] Pe::State {
 public:
  using Bytes = Platform::Bytes;

  /// The calls in which all hosts meet.
  enum class Meeting : std::uint8_t { kBarrier, kAllocate, kRegister, kFree, kAllGather, kMeasure };

  explicit State(Platform& backend);

  /// The platform, once it has a device and a heap.
  Platform& started();

  /// Waits for the PE's own stream, exchanges `payload`, and checks that all are in the same call.
  /// Each message that it returns has one more byte after the payload.
  std::shared_ptr<const std::vector<Bytes>> meet(Meeting meeting,
                                                 std::span<const std::byte> payload = {});
  template <class T>
  std::vector<T> meet_with(Meeting meeting, const T& value) {
    std::vector<T> values;
    const auto messages = meet(meeting, std::as_bytes(std::span(&value, 1)));
    for (const Bytes& each : *messages) std::memcpy(&values.emplace_back(), each.data(), sizeof(T));
    return values;
  }

  /// Follows each launch.
  void launched(const Launch& how);

  [[noreturn]] void fail(const device::Fault& fault) const;
  void check_pe(int pe) const;
  /// Fails if `operation` names a PE, team or range that is not there.
  void check(const detail::Operation& operation);
  /// Fails unless the range is in the heap or in a registered buffer.
  std::uint64_t heap_offset(std::uint64_t address, std::uint64_t bytes);
  /// Fails unless the range is in one array.
  [[nodiscard]] std::uint64_t array_offset(std::uint64_t address, std::uint64_t bytes) const;
  [[nodiscard]] bool is_registered(std::uint64_t offset, std::uint64_t bytes) const;
  /// Fails if this PE has no such team.
  const std::vector<int>& members_of(Team team);
  /// Gives the team its members, here and for kernels. None frees its slot.
  void set_team(Team team, std::vector<int> members);
  /// Collective over `parent`: slots that are free on each of its members that `joins`.
  std::vector<Team> find_free_slots(Pe& pe, Team parent, bool joins, int count);

  Platform& platform;
  const Platform::Place place;
  Platform::Heap heap;
  std::optional<HeapAllocator> allocator;             ///< Set once started.
  std::uint64_t untouched = 0;                        ///< No array has ever reached past this.
  std::map<std::uint64_t, std::uint64_t> registered;  ///< Users' buffers: offset to size.
  std::array<std::vector<int>, kMaxTeams> teams;
  std::set<void*> persistent_streams;
  std::multimap<std::size_t, std::shared_ptr<std::byte>> mapped;  ///< Host memory, by size.
  double measured_us = 0;
  std::map<const void*, std::shared_ptr<void>> attachments;
};

}  // namespace weft
