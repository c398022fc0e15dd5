#include "weft/bench/meter.h"

#include <algorithm>

#include "background.h"
#include "buffers.h"
#include "cuda_tools.h"
#include "weft/device/heap_layout.h"

namespace weft::bench {
namespace {

constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20U;
constexpr std::uint64_t kPageBytes = 4096;
/// Enough that the host refills a stream before it runs dry.
constexpr unsigned kBackgroundPuts = 2;

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

std::uint64_t smaller_offset(const Room& room) { return round_up(room.larger_bytes, kPageBytes); }
std::uint64_t buffers_bytes(const Room& room) { return smaller_offset(room) + room.smaller_bytes; }

}  // namespace

void Room::add(const Point& point, int pes) {
  uses.at(static_cast<std::size_t>(point.memory)) = true;
  larger_bytes = std::max(larger_bytes, point.bytes(pes));
  if (point.in_place) return;
  const int blocks = std::min(point.source_blocks(pes), point.destination_blocks(pes));
  smaller_bytes = std::max(smaller_bytes, blocks * point.block_bytes());
}

std::uint64_t Room::heap_bytes(int pes, bool is_simulated) const {
  const auto copies = is_simulated ? std::ranges::count(uses, true)
                                   : uses[static_cast<std::size_t>(Memory::kSymmetric)];
  const std::uint64_t own = device::reserved_heap_bytes(pes) + copies * buffers_bytes(*this) +
                            2 * background_put_bytes + kMebibyte;
  if (workspace_bytes != 0) return round_up(own + workspace_bytes, kMebibyte);
  // The default workspace is at most a quarter of the heap. Memory that is not used costs nothing.
  return round_up(std::max(own + own / 3, 1024 * kMebibyte), kMebibyte);
}

Meter::Meter(Pe& pe, PeRange members, const Room& room, Patterns& patterns)
    : pe_(pe),
      room_(room),
      patterns_(patterns),
      communicator_(pe, members.count == pe.size() ? Team::kWorld : pe.split(Team::kWorld, members),
                    room.workspace_bytes),
      rank_(communicator_.rank()),
      stream_(pe.create_stream()) {
  for (std::size_t kind = 0; kind < buffers_.size(); ++kind) {
    if (!room.uses.at(kind)) continue;
    buffers_.at(kind) =
        std::make_unique<Buffers>(pe, static_cast<Memory>(kind), buffers_bytes(room));
  }
  std::vector<int> pes(members.count);
  for (int rank = 0; rank < members.count; ++rank) pes[rank] = members[rank];
  shape_ = collectives::find_shape(pes, pe.topology(), pe.cluster_size());
  if (room.background_put_bytes == 0) return;
  // To the next node, or else to the next member: the links that rings use, and probes.
  const int step = shape_.nodes() > 1 ? shape_.group : 1;
  background_ = std::make_unique<Background>(pe, room.background_put_bytes,
                                             pes[(rank_ + step) % shape_.size]);
}

Meter::~Meter() = default;

Buffers& Meter::buffers_of(const Point& point) const {
  return *buffers_.at(static_cast<std::size_t>(point.memory));
}

Meter::Layout Meter::layout_of(const Point& point) const {
  const std::uint64_t own_part = point.in_place ? rank_ * point.block_bytes() : 0;
  const std::uint64_t other = point.in_place ? 0 : smaller_offset(room_);
  if (device::scatters(point.collective)) return {0, other + own_part};
  const bool gathers = point.destination_blocks(shape_.size) > point.source_blocks(shape_.size);
  return {other + (gathers ? own_part : 0), 0};
}

Call Meter::call_for(const Point& point) const {
  const Layout layout = layout_of(point);
  const Buffers& buffers = buffers_of(point);
  return {point.collective,
          buffers.at(layout.destination),
          buffers.at(layout.source),
          point.count,
          point.type,
          point.reduction,
          point.root,
          point.algorithm};
}

Contents Meter::output_of(const Point& point) const {
  return {layout_of(point).destination, point.destination_blocks(shape_.size), point.block_bytes(),
          patterns_.output(point), [this, &point](int block) {
            return Patterns::output_start(point, round_, rank_, block);
          }};
}

void Meter::prepare(const Point& point) {
  ++round_;
  Buffers& buffers = buffers_of(point);
  buffers.poison(output_of(point));
  if (point.collective == Collective::kBroadcast && rank_ != point.root) return;
  buffers.fill({layout_of(point).source, point.source_blocks(shape_.size), point.block_bytes(),
                patterns_.input(point, rank_),
                [&](int block) { return Patterns::input_start(point, round_, rank_, block); }});
}

void Meter::line_up() {
  pe_.barrier();
  if (pe_.topology().is_simulated) return;
  // Hosts that sleep in their barrier leave it far apart.
  pe_.barrier(Team::kWorld, stream_);
  pe_.synchronize(stream_);
}

double Meter::time_us(const std::function<void()>& queue, unsigned background_streams) {
  line_up();
  if (background_streams == 0) {
    const double start_us = pe_.now_us();
    queue();
    pe_.synchronize(stream_);
    return pe_.now_us() - start_us;
  }
  background_->start(background_streams, kBackgroundPuts);
  const Event start = pe_.record(stream_);
  queue();
  const Event end = pe_.record(stream_);
  background_->keep_up_until(end);
  background_->drain();
  return pe_.elapsed_us(start, end);
}

Meter::Own Meter::measure_as_member(const Point& point, const Method& method) {
  const Call call = call_for(point);
  const auto queue = [&](unsigned calls) {
    for (unsigned each = 0; each < calls; ++each) communicator_.enqueue(call, stream_);
  };
  const auto run = [&](unsigned calls) {
    queue(calls);
    pe_.synchronize(stream_);
  };
  const auto count_wrong = [&] { return buffers_of(point).count_wrong(point, output_of(point)); };
  const unsigned launches = std::max(method.graph_launches, 1U);
  // A simulation is slow, so its one timed call is also the first that is checked.
  const bool checks_timed_call =
      method.checks != 0 && method.iterations == 1 && method.graph_launches == 0;

  if (communicator_.choose(call) == Algorithm::kVendor) {
    // Its library starts at the first call.
    communicator_.enqueue({Collective::kBroadcast,
                           {},
                           {},
                           0,
                           DataType::kUint8,
                           Reduction::kSum,
                           0,
                           Algorithm::kVendor},
                          stream_);
  }
  if (pe_.topology().has_payloads) prepare(point);
  run(method.warmups);
  if (checks_timed_call && method.warmups != 0) prepare(point);

  Own own;
  if (method.graph_launches == 0) {
    own.time_us = time_us([&] { queue(method.iterations); }, method.background_streams);
  } else {
    // A library may connect at its first real call, and a graph's first launch uploads it.
    run(1);
    const auto launch = cuda_tools().capture(stream_.handle, [&] { queue(method.iterations); });
    launch();
    pe_.synchronize(stream_);
    const auto launch_all = [&] {
      for (unsigned each = 0; each < launches; ++each) launch();
    };
    own.time_us = time_us(launch_all, method.background_streams);
  }

  if (checks_timed_call) own.wrong = count_wrong();
  for (unsigned check = checks_timed_call ? 1 : 0; check < method.checks; ++check) {
    prepare(point);
    if (method.graph_launches == 0) {
      run(1);
    } else {
      const auto launch = cuda_tools().capture(stream_.handle, [&] { queue(1); });
      launch();
      pe_.synchronize(stream_);
    }
    own.wrong += count_wrong();
  }
  own.time_us /= static_cast<double>(method.iterations) * launches;
  return own;
}

Timing Meter::measure(const Point& point, const Method& method) {
  if (rank_ < 0) line_up();
  const Own own = rank_ < 0 ? Own{} : measure_as_member(point, method);
  Timing timing;
  if (method.checks != 0) timing.wrong = 0;
  for (const Own& each : pe_.all_gather(std::vector{own})) {
    timing.time_us = std::max(timing.time_us, each.time_us);
    if (timing.wrong) *timing.wrong += each.wrong;
  }
  return timing;
}

Communicator::LinkLoad Meter::observe_load(unsigned background_streams) {
  line_up();
  if (rank_ < 0) return {};
  // The host waits for the probe, so it must queue enough beforehand.
  background_->start(background_streams, pe_.topology().is_simulated ? 12 : 128);
  const Communicator::LinkLoad observed = communicator_.observe_load(stream_);
  background_->drain();
  return observed;
}

std::optional<double> Meter::copy_gbps() {
  if (!pe_.topology().runs_cuda) return std::nullopt;
  pe_.barrier();
  return pe_.all_gather(std::vector{pe_.rank() == 0 ? cuda_tools().copy_gbps() : 0}).front();
}

}  // namespace weft::bench
