// The timing table of docs/wire-format.md, as the GPUs see it.
#include <algorithm>

#include "tests.h"

namespace weft::testbench::verify {
namespace {

Phase only(const Bench& bench, unsigned source, const Mix& mix) {
  Phase phase{.mixes = std::vector<Mix>(bench.gpus())};
  phase.mixes[source] = mix;
  return phase;
}

/// The latency of a lone write's response, which is one flit of any size.
sim::Cycle time_one(Bench& bench, unsigned source, unsigned destination) {
  const Mix mix{.types = {PacketType::kSignal}, .destinations = {destination}};
  bench.stimulus.start([&] { return only(bench, source, mix); }, {.requests = 1});
  bench.run();
  return bench.stimulus.response_latency();
}

void set_policy(Bench& bench, const firmware::Policy& policy) {
  for (unsigned cluster = 0; cluster < bench.shape.clusters; ++cluster) {
    bench.firmware(cluster, [&](const Registers& registers) {
      if (registers.firmware.driver.set_policy(policy) != firmware::Status::kOk) {
        fail(bench.now(), "register access refused", "the policy");
      }
    });
  }
  bench.run();
}

void require_latency(const Bench& bench, const char* cause, sim::Cycle seen, sim::Cycle least,
                     sim::Cycle slack) {
  if (seen < least || seen > least + slack) {
    fail(bench.now(), cause, "a lone flit takes {} cycles, not {} to {}", seen, least,
         least + slack);
  }
}

void check_latencies(Bench& bench) {
  const sim::Shape& shape = bench.shape;
  Dice& dice = bench.dice;
  // The GPU's link sends in the cycle after it was handed the packet.
  const sim::Cycle local = (2 * shape.local_latency_cycles) + 3 + 1;
  const sim::Cycle remote = local + shape.trunk_latency_cycles + 12;
  const sim::Cycle slack = 3 * (slot_cycles(shape) - 1);
  constexpr std::uint32_t kExempt = 1U << code_of(PacketType::kWriteResponse);

  for (const unsigned window : {0U, 1U, 2U, 32U, dice.below(256), 256 + dice.below(768), 1023U}) {
    firmware::Policy policy = sim::make_policy(bench.job.system, bench.job.craft);
    policy.window_cycles = window;
    for (const bool exempt : {false, true}) {
      policy.urgent_types = exempt ? kExempt : 0;
      set_policy(bench, policy);
      const unsigned source = dice.below(bench.gpus());
      const auto to_one = [&](Reach reach) {
        const std::vector<unsigned> gpus = destinations(bench, source, reach);
        return time_one(bench, source, gpus[dice.below(gpus.size())]);
      };
      require_latency(bench, "wrong local latency", to_one(Reach::kLocal), local, 0);
      const bool held = policy.stitch && policy.pool && !policy.pack && !policy.adapt && !exempt &&
                        queue_packets(shape, PacketType::kWriteResponse) > 1;
      // The first packet on a lane that packs waits for the marker.
      const sim::Cycle marker = policy.pack ? slot_cycles(shape) : 0;
      require_latency(bench, held ? "wrong pooling window" : "wrong trunk latency",
                      to_one(Reach::kRemote), remote + (held ? window : 0), slack + marker);
    }
  }
}

/// Writes fill one lane, unless credits or the replay buffer cannot cover a round trip.
void check_rate(Bench& bench) {
  constexpr unsigned kWrites = 400;
  const sim::Shape& shape = bench.shape;
  set_policy(bench, {.pack = bench.job.craft.pack});
  const Mix mix{.types = {PacketType::kWriteRequest},
                .destinations = {shape.gpus},
                .outstanding = Mix::kMostOutstanding,
                .tag_mask = Mix::kOneLane};
  const sim::Cycle start = bench.clock.now();
  bench.stimulus.start([&] { return only(bench, 0, mix); }, {.requests = kWrites});
  bench.run();
  const auto seen = static_cast<double>(bench.stimulus.last_answer_at() - start);

  const double flits = bench.job.craft.pack
                           ? 4.0 * wire::info(PacketType::kWriteRequest).words / shape.flit_bytes
                           : shape.flits(PacketType::kWriteRequest);
  const double on_wire = flits * sim::Shape::kOne / static_cast<double>(shape.lane_slots_per_cycle);
  const double lane_trip = shape.trunk_timeout_cycles / 2.0;
  const double port_trip = (2.0 * shape.local_latency_cycles) + 6;
  const double each = std::max({on_wire, lane_trip * flits / shape.replay_flits,
                                (lane_trip + port_trip + on_wire) / shape.buffer_packets});
  const double most = (kWrites * each) + (2 * (lane_trip + port_trip));
  if (seen < kWrites * on_wire || seen > most) {
    fail(bench.now(), "wrong lane rate", "{} writes take {} cycles, not {:.0f} to {:.0f}", kWrites,
         seen, kWrites * on_wire, most);
  }
}

}  // namespace

void timing_test(Bench& bench) {
  check_latencies(bench);
  check_rate(bench);
}

}  // namespace weft::testbench::verify
