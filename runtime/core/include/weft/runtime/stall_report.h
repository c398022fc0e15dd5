#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "weft/device/types.h"

namespace weft {

/// Words the "who waits for what" of one PE, alike on every back end. Threads that wait for the
/// same thing share a line.
class [[gnu::visibility("default")]] StallReport {
 public:
  explicit StallReport(int pe) : pe_(pe) {}

  /// `word` is what the awaited word holds now.
  void add_wait(std::uint64_t block, unsigned thread, const device::Wait& wait, std::uint64_t word);
  void add_poll(std::uint64_t block, unsigned thread);
  void add_network_wait(std::uint64_t block, unsigned thread, int pe);
  /// `activity` follows the PE's name, as in "waits in __syncthreads()".
  void add(std::uint64_t block, unsigned thread, const std::string& activity);

  [[nodiscard]] bool empty() const { return groups_.empty(); }

  /// At most a few lines; the last counts any that were left out.
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  struct Group {
    std::uint64_t block;
    unsigned thread;
    std::uint64_t threads;
  };

  int pe_;
  std::map<std::string, Group> groups_;
};

/// The line for a PE whose host code waits in Platform::exchange().
[[gnu::visibility("default")]] std::string describe_host_wait(int pe, std::string_view call);

/// What follows the name of whoever made the call, as in "names PE 7, but the PEs are 0 to 3".
[[gnu::visibility("default")]] std::string describe_fault(const device::Fault& fault, int pes);

/// The whole message, for a call that the host code of `pe` has made.
[[gnu::visibility("default")]] std::string describe_host_fault(int pe, const device::Fault& fault,
                                                               int pes);

}  // namespace weft
