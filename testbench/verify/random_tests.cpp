// The tests that are nothing but traffic, and leave the judging to the checkers.
#include <algorithm>

#include "tests.h"

namespace weft::testbench::verify {
namespace {

std::vector<PacketType> some_types(Dice& dice) {
  if (dice.one_in(5)) return {kRequestTypes.begin(), kRequestTypes.end()};
  std::vector<PacketType> types(dice.pick({1, 1, 2, 2, 3}));
  for (PacketType& type : types) type = kRequestTypes[dice.below(kRequestTypes.size())];
  // Reads have two kinds of answer.
  if (dice.one_in(5)) types.push_back(PacketType::kReadRequest);
  return types;
}

/// Every GPU sends as fast as it can.
Phase full_load(const Bench& bench, const std::vector<PacketType>& types, Reach reach) {
  Phase phase;
  for (unsigned gpu = 0; gpu < bench.gpus(); ++gpu) {
    phase.mixes.push_back({.types = types,
                           .destinations = destinations(bench, gpu, reach),
                           .outstanding = bench.most_outstanding(),
                           .burst = bench.shape.ports});
  }
  return phase;
}

/// Keeps the craft. The `urgent` register also gets bits that the driver would refuse.
void vary_policy(Bench& bench) {
  constexpr std::uint32_t kUrgentAtReset =
      regs::urgent::kTypes.reset | regs::urgent::kSyncTypes.make(regs::urgent::kSyncTypes.reset);
  Dice& dice = bench.dice;
  for (unsigned cluster = 0; cluster < bench.shape.clusters; ++cluster) {
    const unsigned window = dice.pick({0, 1, 2, 7, 16, 32, 33, 90});
    const std::uint32_t bits = dice.word();
    const std::uint32_t urgent = dice.pick({0, kUrgentAtReset, bits, bits, ~0U});
    bench.firmware(cluster, [=](const Registers& registers) {
      registers.write(regs::pool::kAddress, window);
      registers.write(regs::urgent::kAddress, urgent);
    });
  }
  bench.run();
}

}  // namespace

std::vector<unsigned> destinations(const Bench& bench, unsigned source, Reach reach) {
  std::vector<unsigned> gpus;
  for (unsigned gpu = 0; gpu < bench.gpus(); ++gpu) {
    const bool local = gpu / bench.shape.gpus == source / bench.shape.gpus;
    if (reach == Reach::kAny || local == (reach == Reach::kLocal)) gpus.push_back(gpu);
  }
  return gpus;
}

Phase random_phase(Bench& bench, Reach reach) {
  Dice& dice = bench.dice;
  if (reach == Reach::kAny && dice.one_in(2)) reach = Reach::kRemote;
  const unsigned most = bench.most_outstanding();
  const unsigned hot_spot = dice.one_in(4) ? 1 + dice.below(wire::kMaxGpus) : 0;
  Phase phase{.mixes = {}, .cycles = dice.pick({60, 150, 400})};
  Mix mix;
  mix.outstanding = std::min(most, dice.pick({1, 3, 8, 24, 24, most}));
  mix.burst = dice.pick({1, 2, 4, 12});
  mix.gap_cycles = dice.pick({0, 0, 3, 12, 50});
  mix.service_cycles = dice.pick({0, 0, 4, Mix::kLongestService});
  mix.trim_in_four = dice.pick({0, 2, 2, 4});
  mix.refetch_in_four = dice.pick({0, 1, 2, 4});
  if (!dice.one_in(4)) {  // Few enough regions for `adapt` to make up its mind.
    constexpr std::uint64_t kTwoRegions = 0xffff'f01f'ffff;
    mix.address = bench.job.seed << 21U;
    mix.free_address_bits = kTwoRegions;
  }
  if (dice.one_in(4)) mix.tag_mask = Mix::kOneLane;
  for (unsigned gpu = 0; gpu < bench.gpus(); ++gpu) {
    if (gpu % bench.shape.gpus == 0 || dice.one_in(8)) mix.types = some_types(dice);
    mix.destinations = destinations(bench, gpu, reach);
    if (hot_spot != 0) mix.destinations = {mix.destinations[hot_spot % mix.destinations.size()]};
    if (dice.one_in(8)) mix.destinations.clear();
    phase.mixes.push_back(mix);
  }
  return phase;
}

void random_test(Bench& bench) {
  constexpr unsigned kLocalActs = 2;  // First, while every grant of the crossbars can be checked.
  constexpr unsigned kActs = 4;
  constexpr double kLocalShare = 0.04;
  const System::Faults& faults = bench.job.system.faults;
  // Idle spells would let these faults pass without traffic.
  const bool in_one_go = faults.policy_period_cycles != 0 || faults.reset_period_cycles != 0;
  if (in_one_go) {
    bench.stimulus.start([&] { return random_phase(bench); }, bench.share(1));
    bench.run();
    return;
  }
  for (unsigned act = 0; act < kLocalActs + kActs; ++act) {
    const bool local = act < kLocalActs;
    vary_policy(bench);
    bench.stimulus.start(
        [&] { return random_phase(bench, local ? Reach::kLocal : Reach::kAny); },
        bench.share(local ? kLocalShare : (1 - (kLocalActs * kLocalShare)) / kActs));
    bench.run();
  }
}

void link_down_test(Bench& bench) {
  const unsigned cluster = bench.dice.below(bench.shape.clusters);
  const unsigned trunk = bench.dice.below(bench.shape.trunks());
  const unsigned lane = bench.dice.below(bench.shape.lanes);
  const unsigned output = bench.shape.ports_per_switch() + (trunk * bench.shape.lanes) + lane;
  bench.stimulus.start([&] { return random_phase(bench); }, bench.share(1));
  bench.firmware(cluster, [&](const Registers& registers) {
    std::uint64_t seen = 0;
    for (bool was_up = true; bench.stimulus.busy();) {
      const bool up = has_bit(registers.read(regs::trunk_status::kAddress + (4 * trunk)), lane);
      seen += std::exchange(was_up, up) && !up ? 1 : 0;
    }
    // Polling can miss the shortest ones.
    const std::uint64_t counted = registers.counter(output, Counter::kLinkDowns);
    if (seen > counted || (2 * seen) + 4 < counted) {
      fail(bench.now(), "wrong lanes_up", "firmware saw {} link downs of {}", seen, counted);
    }
  });
  bench.run();
}

void flood_test(Bench& bench) {
  const std::vector types{PacketType::kReadRequest, PacketType::kWriteRequest,
                          PacketType::kWalkRequest};
  for (const Reach reach : {Reach::kRemote, Reach::kAny}) {
    bench.stimulus.start([&] { return full_load(bench, types, reach); }, bench.share(0.5));
    bench.run();
  }
}

void soak_test(Bench& bench) {
  const auto next_phase = [&] {
    constexpr sim::Cycle kFullLoadCycles = 2000;
    if (bench.dice.one_in(2)) return random_phase(bench);
    Phase phase = full_load(bench, some_types(bench.dice), Reach::kAny);
    phase.cycles = kFullLoadCycles;
    return phase;
  };
  bench.stimulus.start(next_phase, bench.share(1.0 / 3));
  bench.run();
  bench.fabric->control().stop_faults();
  bench.monitor.faults_stopped();
  bench.stimulus.start(next_phase, bench.share(2.0 / 3));
  bench.run();
}

}  // namespace weft::testbench::verify
