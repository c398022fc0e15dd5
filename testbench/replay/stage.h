#pragma once
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>

#include "placement.h"
#include "weft/gpu_model/gpu.h"

namespace weft::testbench {

/// The simulated GPUs of a replay, and what their memory must hold.
///
/// Every byte is a function of its address and the seed, and the trace's writes write that value
/// again. So nothing is stored, and both ends check every payload in any order of arrival.
class Stage final : private sim::Memory::Backing {
 public:
  /// The references must outlive it.
  Stage(sim::Clock& clock, sim::Context& shared, Placement& places, std::uint64_t seed);

  /// Addresses are virtual. These two add to the digest.
  void fill_store(std::uint64_t address, std::span<std::byte> bytes);
  void check_load(std::uint64_t address, std::span<const std::byte> bytes);

  /// Ends the run with a wrong result.
  void fail(const std::string& cause);

  sim::Context& context;
  Placement& placement;
  std::deque<sim::Gpu> gpus;
  Outcome outcome;

 private:
  void read(std::uint64_t address, std::span<std::byte> bytes) override;
  void write(std::uint64_t address, std::span<const std::byte> bytes) override;
  void check(const char* what, std::uint64_t address, std::span<const std::byte> bytes);
  void digest(std::uint64_t address, std::span<const std::byte> bytes);

  sim::Clock& clock_;
  std::uint64_t seed_;
  std::vector<std::byte> expected_;
};

}  // namespace weft::testbench
