#include "survey.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "symmetric_heap.h"
#include "weft/system/dissenter.h"

namespace weft::gpu {
namespace {

using topology::Access;

constexpr std::string_view kQuery = "query a GPU";

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check<UnavailableError>(cudaDeviceGetAttribute(&value, which, ordinal), kQuery);
  return value;
}

double mps_percentage() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): CUDA's own variable, which nothing here sets.
  const char* const text = std::getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
  const double value = text == nullptr ? 0 : std::strtod(text, nullptr);
  return value > 0 && value < 100 ? value : 100;
}

/// Without its host and fabric.
topology::Gpu identify(int ordinal) {
  cudaDeviceProp properties{};
  check<UnavailableError>(cudaGetDeviceProperties(&properties, ordinal), kQuery);
  topology::Gpu gpu;
  std::memcpy(gpu.uuid.data(), &properties.uuid, gpu.uuid.size());
  std::string_view(properties.name).copy(gpu.name.data(), gpu.name.size() - 1);
  check<UnavailableError>(
      cudaDeviceGetPCIBusId(gpu.pci_address.data(), gpu.pci_address.size() - 1, ordinal), kQuery);
  gpu.memory_bytes = properties.totalGlobalMem;
  gpu.multiprocessors = attribute(cudaDevAttrMultiProcessorCount, ordinal);
  gpu.uses_mps = attribute(cudaDevAttrMpsEnabled, ordinal) != 0;
  gpu.mps_percentage = mps_percentage();
  gpu.has_host_atomics = attribute(cudaDevAttrHostNativeAtomicSupported, ordinal) != 0;
  return gpu;
}

Access access_between(int from, int to) {
  if (from == to) return Access::kFull;
  int loads = 0;
  int atomics = 0;
  check<UnavailableError>(cudaDeviceCanAccessPeer(&loads, from, to), kQuery);
  if (loads == 0) return Access::kNone;
  check<UnavailableError>(
      cudaDeviceGetP2PAttribute(&atomics, cudaDevP2PAttrNativeAtomicSupported, from, to), kQuery);
  return atomics != 0 ? Access::kFull : Access::kNoAtomics;
}

/// From the GPU `ordinal` to each of `gpus` that is on `host`.
std::vector<Access> access_from(int ordinal, int host, const std::vector<topology::Gpu>& gpus) {
  std::vector<Access> access(gpus.size(), Access::kUnseen);
  for (int other = 0, count = count_gpus(); other < count; ++other) {
    topology::Gpu seen = identify(other);
    seen.host = host;
    for (std::size_t pe = 0; pe < gpus.size(); ++pe) {
      if (gpus[pe].is(seen)) access[pe] = access_between(ordinal, other);
    }
  }
  return access;
}

void check_settings_agree(const process::World& world, const Settings& settings) {
  const std::array<std::uint64_t, 6> mine = {static_cast<std::uint64_t>(settings.heap_kind),
                                             settings.heap_bytes.value_or(0),
                                             settings.heap_limit_bytes.value_or(0),
                                             settings.heap_step_bytes.value_or(0),
                                             settings.use_peer_access,
                                             settings.use_fabric};
  const std::size_t other = dissenter(world.all_gather(mine));
  if (other == 0) return;
  throw InputError(
      fmt::format("PE 0 and PE {} have different settings for the heap, peer access or the fabric; "
                  "give every PE the same WEFT_ and NVSHMEM_ variables",
                  other));
}

}  // namespace

topology::Facts survey_job(const process::World& world, const Device& device,
                           const Settings& settings) {
  check_settings_agree(world, settings);
  topology::Gpu mine;
  world.agree([&] { mine = identify(device.ordinal()); });
  mine.host = world.host_of(world.rank());
  if (world.hosts() > 1) mine.fabric = topology::read_fabric(mine.pci_address.data());

  topology::Facts facts{world.all_gather(mine), {}, settings};
  std::vector<Access> access;
  world.agree([&] { access = access_from(device.ordinal(), mine.host, facts.gpus); });
  for (const auto& row : world.all_gather_bytes(std::as_bytes(std::span(access)))) {
    std::memcpy(facts.access.emplace_back(row.size()).data(), row.data(), row.size());
  }
  return facts;
}

topology::Plan plan_job(const process::World& world, const Device& device,
                        const topology::Facts& facts) {
  return topology::make_plan(facts, [&](topology::Sharing sharing, const auto& peers) {
    const auto heap = make_heap({world, device, sharing, peers[world.rank()], {.limit_bytes = 1}});
    const topology::Attempt attempt = heap->open();
    heap->unmap_peers();
    return gather_attempts(world, attempt);
  });
}

Paths predict_paths(const Settings& settings) {
  topology::Facts facts{{}, {}, settings};
  const int count = count_gpus();
  for (int gpu = 0; gpu < count; ++gpu) facts.gpus.push_back(identify(gpu));
  for (int gpu = 0; gpu < count; ++gpu) facts.access.push_back(access_from(gpu, 0, facts.gpus));
  const auto assume_success = [](topology::Sharing, const std::vector<std::vector<int>>& peers) {
    std::vector<topology::Attempt> attempts;
    attempts.reserve(peers.size());
    for (const std::vector<int>& each : peers) attempts.push_back({true, each, {}});
    return attempts;
  };
  return topology::describe(facts, topology::make_plan(facts, assume_success));
}

}  // namespace weft::gpu
