#include "plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "weft/system/error.h"

namespace weft::testbench {
namespace {

using wire::PacketType;

struct Kind {
  PacketType type;
  bool trim = false;
};

/// The mix of `uniform`, in sixteenths.
constexpr std::array<Kind, 16> kMix{{
    {PacketType::kReadRequest},
    {PacketType::kReadRequest},
    {PacketType::kReadRequest},
    {PacketType::kReadRequest},
    {PacketType::kReadRequest, true},
    {PacketType::kReadRequest, true},
    {PacketType::kReadRequest, true},
    {PacketType::kWriteRequest},
    {PacketType::kWriteRequest},
    {PacketType::kWriteRequest},
    {PacketType::kPartialWrite},
    {PacketType::kPartialWrite},
    {PacketType::kWalkRequest},
    {PacketType::kWalkRequest},
    {PacketType::kAtomicRequest},
    {PacketType::kSignal},
}};

constexpr std::uint64_t kLineMask =
    ((std::uint64_t{1} << wire::field::kAddress.bits) - 1) & ~std::uint64_t{wire::kLineBytes - 1};

/// `small` is long enough that filling and draining the fabric is under 0.5% of its flits.
std::uint64_t default_requests(Size size) {
  constexpr std::array<std::uint64_t, 3> kBySize{20'000, 400'000, 8'000'000};
  return kBySize.at(static_cast<std::size_t>(size));
}

/// Part `index` of `total` split into `parts` as evenly as can be.
std::uint64_t share(std::uint64_t total, std::uint64_t parts, std::uint64_t index) {
  return total / parts + (index < total % parts ? 1 : 0);
}

}  // namespace

void check_load(const TrafficJob& job) {
  const Load& load = job.load;
  if (load.outstanding == 0 && load.walkers == 0) {
    throw InputError(
        "--outstanding 0 leaves nothing to send; add --walkers N to time page walks alone");
  }
  const std::uint64_t most = (wire::kNumTags - load.walkers) * job.system.gpus_per_cluster;
  if (load.outstanding > most) {
    throw InputError(fmt::format(
        "--outstanding {} is more than the {} tags that a cluster has left; use at most that many",
        load.outstanding, most));
  }
}

Plan::Plan(const TrafficJob& job, unsigned gpu)
    : pattern_(job.pattern),
      gpu_(static_cast<std::uint8_t>(gpu)),
      gpus_(job.system.gpus()),
      cluster_start_(gpu - gpu % job.system.gpus_per_cluster),
      cluster_size_(job.system.gpus_per_cluster),
      walkers_(static_cast<unsigned>(job.load.walkers)),
      walks_only_(job.load.outstanding == 0),
      interval_cycles_(static_cast<std::uint32_t>(job.load.interval_cycles)),
      random_(scramble(job.seed) + gpu),
      walks_(random_.next()),
      gaps_(random_.next()),
      invalidations_(~scramble(job.seed) + gpu),
      mix_(job.system.coherence.invalidate_percent) {
  // Runs that leave the fabric mostly idle take many more cycles a request.
  const bool light = walks_only_ || interval_cycles_ > 0;
  const std::uint64_t total =
      job.load.requests.value_or(default_requests(job.size) / (light ? 10 : 1));
  if (walks_only_) {
    window_ = walkers_;
    requests_ = share(total, gpus_, gpu);
    return;
  }
  const unsigned clusters = pattern_ == Pattern::kReadOneWay ? 1 : job.system.clusters;
  const std::uint64_t senders = std::min<std::uint64_t>(cluster_size_, job.load.outstanding);
  const unsigned cluster = job.system.cluster_of(gpu);
  const unsigned place = gpu - cluster_start_;
  if (cluster >= clusters || place >= senders) return;
  window_ = static_cast<unsigned>(share(job.load.outstanding, senders, place));
  requests_ = share(share(total, clusters, cluster), senders, place);
}

std::uint8_t Plan::pick_outside(Random& random, unsigned first, unsigned count) const {
  const unsigned pick = random.below(gpus_ - count);
  return static_cast<std::uint8_t>(pick < first ? pick : pick + count);
}

Request Plan::next_request() {
  if (walks_only_) return next_walk();
  const std::uint64_t bits = random_.next();
  const bool uniform = pattern_ == Pattern::kUniform;
  const Kind kind = uniform ? kMix[bits >> 60U]
                            : Kind{PacketType::kReadRequest, pattern_ == Pattern::kReadSectors};
  return {.address = bits & kLineMask,
          .type = kind.type,
          .source = gpu_,
          .destination = uniform ? pick_outside(random_, gpu_, 1)
                                 : pick_outside(random_, cluster_start_, cluster_size_),
          .sector = static_cast<std::uint8_t>(kind.trim ? bits & 3U : 0),
          .trim = kind.trim};
}

Request Plan::next_walk() {
  return {.address = walks_.next() & kLineMask,
          .type = PacketType::kWalkRequest,
          .source = gpu_,
          .destination = pick_outside(walks_, cluster_start_, cluster_size_)};
}

}  // namespace weft::testbench
