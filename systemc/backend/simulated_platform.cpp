#include "simulated_platform.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "weft/operations/launch.h"

namespace weft::sim {

SimulatedPlatform::SimulatedPlatform(Context& context, WarpScheduler& warps, Gpu& gpu, Hosts& hosts,
                                     std::span<Probe* const> probes)
    : HostPlatform(hosts),
      context_(context),
      hooks_(context, warps, gpu.memory()),
      shared_{context, warps, gpu, hooks_, job().pe_info(rank()), probes} {}

Platform::Heap SimulatedPlatform::start() {
  const bool has_nic = network::is_forced(context_.system);
  Heap heap = describe_heap(has_nic);
  if (!has_nic) return heap;

  nic_.emplace(context_, shared_.gpu, job(), rank(), network::Meeting{[this](Bytes message) {
                 return exchange("start-up", std::move(message));
               }});
  hooks_.in_clique.resize(job().pes);
  for (const int pe : heap.clique) hooks_.in_clique[pe] = true;
  hooks_.network = nic_->network().state();
  hooks_.on_ring = [this] { nic_->wake(); };
  return heap;
}

void SimulatedPlatform::quiet(Stream stream) {
  if (nic_) start_kernel({{}, device::layer::body_of(quiet_kernel())}, stream);
}

void SimulatedPlatform::start(const device::Kernel& kernel, Stream stream) {
  const auto idle = std::ranges::find_if(runners_, &KernelRunner::idle);
  KernelRunner& runner =
      idle != runners_.end() ? *idle : runners_.emplace_back(shared_, runners_.size());
  runner.start(kernel, [this, stream] { kernel_ended(stream); });
}

void SimulatedPlatform::write_heap(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (!bytes.empty()) shared_.gpu.memory().write(offset, bytes.data(), bytes.size());
}

void SimulatedPlatform::read_heap(std::uint64_t offset, std::span<std::byte> bytes) {
  if (!bytes.empty()) std::memcpy(bytes.data(), hooks_.own_heap + offset, bytes.size());
}

void SimulatedPlatform::clear_heap(std::uint64_t offset, std::uint64_t bytes) {
  std::memset(hooks_.own_heap + offset, 0, bytes);
}

}  // namespace weft::sim
