#include "weft/sim_backend/host_platform.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/gpu_model/host_memory.h"
#include "weft/operations/launch.h"
#include "weft/runtime/dispatch_model.h"
#include "weft/runtime/stall_report.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

/// What passes on each turn of a loop in which the host polls.
constexpr Cycle kHostPollCycles = 256;

/// A report has at most this many PEs that are in a kernel, and as many that are not.
constexpr std::size_t kMostReportedPes = 32;

std::vector<int> pes_between(int first, int end) {
  std::vector<int> pes(static_cast<std::size_t>(end - first));
  std::iota(pes.begin(), pes.end(), first);
  return pes;
}

}  // namespace

void check_pes_fit(const Job& job) {
  const unsigned gpus = job.system.gpus();
  if (job.pes >= 1 && static_cast<unsigned>(job.pes) <= gpus) return;
  throw InputError(
      fmt::format("cannot simulate {} PEs on a system of {} GPUs; use 1 to {} PEs, or raise "
                  "clusters or gpus_per_cluster",
                  job.pes, gpus, gpus));
}

std::string Hosts::describe_hang(Clock::Outcome outcome) const {
  std::string report = outcome == Clock::Outcome::kAllAsleep
                           ? fmt::format("deadlock in cycle {}:", clock_.now())
                           : fmt::format(
                                 "hang: still running after {} cycles (raise limits.simulated_time "
                                 "if the run is just long):",
                                 clock_.now());
  std::size_t busy = 0;
  std::size_t idle = 0;
  for (const HostPlatform* const pe : pes_) {
    if (++(pe->streams_.all_idle() ? idle : busy) > kMostReportedPes) continue;
    for (const std::string& line : pe->describe_stalls()) report += "\n  " + line;
  }
  if (busy > kMostReportedPes) {
    report += fmt::format("\n  {} more PEs wait in kernels", busy - kMostReportedPes);
  }
  if (idle > kMostReportedPes) {
    report += fmt::format("\n  {} more PEs run no kernel", idle - kMostReportedPes);
  }
  return report;
}

HostPlatform::HostPlatform(Hosts& hosts)
    : hosts_(hosts), rank_(static_cast<int>(hosts.pes_.size())), host_([this] {
        pe_.start();
        hosts_.main_(pe_);
        pe_.synchronize_all_streams();
      }) {
  hosts.pes_.push_back(this);
  hosts.messages_.emplace_back();
  resume_at(hosts.wheel_.now());
}

Platform::Place HostPlatform::place() const {
  const device::PeInfo info = job().pe_info(rank_);
  const int first = info.rank - info.rank % info.cluster_size;
  return {info.rank, info.size, info.cluster_size,
          pes_between(first, std::min(first + info.cluster_size, info.size))};
}

Platform::Heap HostPlatform::describe_heap(bool clusters_are_cliques) const {
  const device::PeInfo info = job().pe_info(rank_);
  Heap heap{device::Address{rank_, 0}.pack(), info.heap_bytes, HostMapping::kAlignment,
            clusters_are_cliques ? place().node : pes_between(0, info.size)};
  heap.topology.bulk.blocks = job().system.gpu.compute_units;
  heap.topology.wait_limit_us = static_cast<double>(job().system.limits.simulated_time_ns) / 2000;
  heap.topology.is_simulated = true;
  heap.topology.dispatch_model = find_dispatch_model(job().system, /*is_simulated=*/true);
  for (int pe = 0; clusters_are_cliques && pe < info.size; ++pe) {
    heap.topology.clique_of.push_back(pe / info.cluster_size);
  }
  return heap;
}

void HostPlatform::resume_at(Cycle cycle) {
  hosts_.wheel_.at<&HostPlatform::resume>(cycle, *this, *host_);
}

void HostPlatform::resume(fiber::HostFiber& host) {
  host.resume();
  host_ran();
  if (host.finished() && ++hosts_.ended_ == hosts_.pes_.size()) hosts_.clock_.stop();
}

void HostPlatform::await(const std::function<bool()>& done) {
  if (done()) return;
  awaited_ = &done;
  host_->suspend();
}

void HostPlatform::kernel_ended(Stream stream) {
  streams_.kernel_ended(stream);
  streams_.advance();
  if (awaited_ == nullptr || !(*awaited_)()) return;
  awaited_ = nullptr;
  resume_at(hosts_.wheel_.now());
}

void HostPlatform::run(const std::function<void()>& function) {
  function();
  host_ran();
}

void HostPlatform::start_kernel(device::Kernel kernel, Stream stream) {
  streams_.push(std::move(kernel), stream);
  streams_.advance();
}

void HostPlatform::enqueue(Pe& pe, const detail::Operation& operation, Stream stream) {
  launch_operation(pe, operation, stream);
}

void HostPlatform::call(std::function<void()> function, Stream stream) {
  streams_.push(std::move(function), stream);
  streams_.advance();
}

Event HostPlatform::record(Stream stream) {
  Event event = streams_.record(stream);
  streams_.advance();
  return event;
}

void HostPlatform::wait_for(const Event& event, Stream stream) {
  streams_.wait_for(event, stream);
  streams_.advance();
}

bool HostPlatform::reached(const Event& event) {
  if (fiber::Streams::reached(event)) return true;
  pause(0);
  return fiber::Streams::reached(event);
}

void HostPlatform::pause(double /*waited_us*/) {
  resume_at(hosts_.wheel_.now() + kHostPollCycles);
  host_->suspend();
}

std::shared_ptr<const std::vector<Platform::Bytes>> HostPlatform::exchange_shared(
    std::string_view call, Bytes message) {
  call_ = call;
  hosts_.messages_[rank_] = std::move(message);
  if (++hosts_.arrived_ == hosts_.pes_.size()) {
    hosts_.arrived_ = 0;
    const auto all = std::make_shared<const std::vector<Bytes>>(std::move(hosts_.messages_));
    for (HostPlatform* const pe : hosts_.pes_) {
      pe->received_ = all;
      pe->call_.clear();
      pe->resume_at(hosts_.wheel_.now());
    }
    hosts_.messages_.assign(hosts_.pes_.size(), {});
  }
  host_->suspend();
  return std::exchange(received_, nullptr);
}

double HostPlatform::now_us() {
  return static_cast<double>(hosts_.wheel_.now() * hosts_.clock_.period_ps()) / 1e6;
}

std::vector<std::string> HostPlatform::describe_stalls() const {
  if (host_->finished()) return {fmt::format("PE {} has ended", rank_)};
  std::vector<std::string> lines = hosts_.executor_.describe_stalls(rank_);
  if (!call_.empty()) lines.push_back(describe_host_wait(rank_, call_));
  if (lines.empty()) lines.push_back(fmt::format("PE {} waits for its kernel's writes", rank_));
  return lines;
}

}  // namespace weft::sim
