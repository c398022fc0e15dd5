#include "stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "contents.h"

namespace weft::testbench {

using sim::AddressSpace;
using sim::kLineBytes;

Stage::Stage(sim::Clock& clock, sim::Context& shared, Placement& places, std::uint64_t seed)
    : context(shared), placement(places), clock_(clock), seed_(scramble(seed)) {
  for (unsigned gpu = 0; gpu < context.system.gpus(); ++gpu) {
    gpus.emplace_back(context, gpu).memory().back_with(*this);
  }
}

void Stage::read(std::uint64_t address, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t first = address % kLineBytes;
    const std::size_t count = std::min(kLineBytes - first, bytes.size());
    std::array<std::uint32_t, kLineBytes / 4> line{};
    Contents(seed_, AddressSpace::gpu_of_virtual(address), address - first).fill(line);
    std::memcpy(bytes.data(), &std::as_bytes(std::span(line))[first], count);
    address += count;
    bytes = bytes.subspan(count);
  }
}

void Stage::write(std::uint64_t address, std::span<const std::byte> bytes) {
  check("a write brought", address, bytes);
}

void Stage::fill_store(std::uint64_t address, std::span<std::byte> bytes) {
  read(address, bytes);
  digest(address, bytes);
}

void Stage::check_load(std::uint64_t address, std::span<const std::byte> bytes) {
  check("a load returned", address, bytes);
  digest(address, bytes);
}

void Stage::check(const char* what, std::uint64_t address, std::span<const std::byte> bytes) {
  expected_.resize(bytes.size());
  read(address, expected_);
  const auto [found, expected] = std::ranges::mismatch(bytes, expected_);
  if (found == bytes.end()) return;
  fail(fmt::format("{} {:#04x}, not {:#04x}, for byte {:#x} of GPU {}", what,
                   std::to_integer<unsigned>(*found), std::to_integer<unsigned>(*expected),
                   AddressSpace::offset_of_virtual(address) + (found - bytes.begin()),
                   AddressSpace::gpu_of_virtual(address)));
}

// A sum, since the order of the accesses depends on the craft.
void Stage::digest(std::uint64_t address, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[done], std::min(sizeof word, bytes.size() - done));
    outcome.digest += scramble(word ^ scramble(address + done));
  }
}

void Stage::fail(const std::string& cause) {
  if (outcome.mismatch.empty())
    outcome.mismatch = fmt::format("in cycle {}, {}", clock_.now(), cause);
  clock_.stop();
}

}  // namespace weft::testbench
