#pragma once
#include <algorithm>

#include "rig.h"

namespace weft::conformance {

using ring::BarrierState;
using ring::Reach;

inline constexpr unsigned kGenerations = 6;

/// In each generation a party writes a word, and after the barrier reads its neighbour's.
template <Scope S, class Barrier, class Words>
WEFT_DEVICE bool pass_words(const Barrier& barrier, unsigned party, Words words_of) {
  const unsigned next = (party + 1) % barrier.parties();
  bool is_right = true;
  for (unsigned generation = 0; generation < kGenerations; ++generation) {
    if (device::Group<S>::rank() == device::Group<S>::size() - 1) {
      words_of(party).store(generation % 2, pattern(party, generation));
    }
    is_right &= barrier.template wait<S>(party, kAmpleNs) == BarrierState::kActive;
    is_right &= words_of(next).load(generation % 2) == pattern(next, generation);
  }
  return is_right;
}

template <Scope S>
__global__ void meet_in_block(Symmetric<Word> words, Symmetric<Word> right) {
  constexpr unsigned kSize = S == kWarp ? kWarpSize : 1;
  const ring::BlockBarrier barrier = ring::block_barrier((blockDim.x + kSize - 1) / kSize);
  const auto words_of = [&](unsigned party) { return words + 2 * party; };
  right.store(threadIdx.x, pass_words<S>(barrier, threadIdx.x / kSize, words_of) ? 1 : 0);
}

inline void threads_and_warps_meet_in_a_block(Pe& pe) {
  const auto words = pe.allocate<Word>(2 * 70);
  for (const auto kernel : {meet_in_block<kThread>, meet_in_block<kWarp>}) {
    const auto right = pe.allocate<Word>(70);
    pe.launch(kernel, {1, 70}, words, right);
    expect_array(pe, right, std::vector<Word>(70, 1));
  }
}

/// `right` has a word for each block of the PE.
template <Reach Where>
__global__ void meet_blocks(ring::Barrier<Where> barrier, unsigned first_block, unsigned blocks,
                            Symmetric<Word> words, Symmetric<Word> right) {
  const unsigned own = first_block + blockIdx.x;
  const unsigned first_party = Where == Reach::kJob ? my_pe() * blocks : 0;
  const auto words_of = [&](unsigned party) {
    return (words + 2 * (party % blocks)).on(Where == Reach::kJob ? party / blocks : my_pe(), 2);
  };
  if (!pass_words<kBlock>(barrier, first_party + own, words_of)) right.store(own, 0);
}

template <Reach Where, unsigned Kernels>
void blocks_meet(Pe& pe) {
  constexpr unsigned kBlocks = 2 * Kernels;
  const auto barrier =
      ring::make_barrier<Where>(pe, kBlocks * (Where == Reach::kJob ? pe.size() : 1));
  const auto words = pe.allocate<Word>(2 * kBlocks);
  const auto right = array_of(pe, std::vector<Word>(kBlocks, 1));
  ring::Together kernels(pe);
  for (unsigned i = 0; i < Kernels; ++i) {
    kernels.add(meet_blocks<Where>, {2, 1 + 2 * i}, barrier, 2 * i, kBlocks, words, right);
  }
  kernels.start();
  kernels.wait();
  expect_array(pe, right, std::vector<Word>(kBlocks, 1));
}

/// How parties upset a barrier, in its third generation.
enum class Upset : std::uint8_t { kOneStaysAway, kOneFailsIt, kAllComeCloseToTheLimit };

/// Each party is a thread, and keeps its outcomes in base 4. The last one is the odd one.
template <class Barrier>
WEFT_DEVICE Word outcomes(const Barrier& barrier, unsigned party, Upset upset, Word limit_ns) {
  const bool is_odd = party == barrier.parties() - 1;
  Word all = 0;
  for (unsigned generation = 0; generation < kGenerations; ++generation) {
    Word timeout_ns = kAmpleNs;
    if (upset == Upset::kAllComeCloseToTheLimit) {
      timeout_ns = generation == 0 ? kAmpleNs : limit_ns;
      sleep_ns(pattern(party, device::layer::now_ns()) % (limit_ns + limit_ns / 4));
    } else if (generation == 2 && upset == Upset::kOneStaysAway) {
      // Only party 0 loses patience. The odd one comes once that has happened.
      if (party == 0) timeout_ns = limit_ns;
      if (is_odd) poll_until([&] { return barrier.state() != BarrierState::kActive; });
    } else if (generation == 2 && is_odd) {
      barrier.fail();
    }
    all = 4 * all + static_cast<Word>(barrier.wait(party, timeout_ns));
  }
  return all;
}

inline constexpr unsigned kUpsetParties = 3;

template <Reach Where>
__global__ void upset_barrier(ring::Barrier<Where> barrier, Upset upset, Word limit_ns,
                              Symmetric<Word> all) {
  const unsigned own = blockIdx.x + threadIdx.x;
  const unsigned party = own + (Where == Reach::kJob ? my_pe() * kUpsetParties : 0);
  if constexpr (Where == Reach::kBlock) barrier = ring::block_barrier(kUpsetParties);
  all.store(own, outcomes(barrier, party, upset, limit_ns));
}

/// The outcomes of every party of the barrier.
template <Reach Where>
std::vector<Word> upset_outcomes(Pe& pe, Upset upset) {
  ring::Barrier<Where> barrier;
  Launch how{1, kUpsetParties};
  if constexpr (Where != Reach::kBlock) {
    barrier = ring::make_barrier<Where>(pe, kUpsetParties * (Where == Reach::kJob ? pe.size() : 1));
    how = {.grid = kUpsetParties, .block = 1, .collective = true};
  }
  const auto all = pe.allocate<Word>(kUpsetParties);
  const Word limit_ns = pe.topology().is_simulated ? 4000 : 200'000;
  pe.launch(upset_barrier<Where>, how, barrier, upset, limit_ns, all);
  const std::vector<Word> own = pe.copy_out(all, kUpsetParties);
  return Where == Reach::kJob ? pe.all_gather(own) : own;
}

template <Upset How>
void every_party_sees_the_same_end(Pe& pe) {
  for (const std::vector<Word>& all :
       {upset_outcomes<Reach::kBlock>(pe, How), upset_outcomes<Reach::kGpu>(pe, How),
        upset_outcomes<Reach::kJob>(pe, How)}) {
    const Word expected = How == Upset::kOneStaysAway ? 0b00'00'01'01'01'01
                          : How == Upset::kOneFailsIt ? 0b00'00'10'10'10'10
                                                      : all[0];
    expect_equal(pe, all, std::vector(all.size(), expected));
  }
}

/// Fails under a seed in which the limit is hit late, which shows that some seeds come close to it.
inline void no_barrier_passes_a_few_times_and_then_times_out(Pe& pe) {
  const Word all = upset_outcomes<Reach::kJob>(pe, Upset::kAllComeCloseToTheLimit)[0];
  expect(pe, all == 0 || all > 0b01'01'01, "no late time-out");
}

inline void barriers_that_could_hang_are_refused(Pe& pe) {
  expect_refusal(pe, "1 to 65535 parties, not 65536",
                 [&] { (void)ring::make_barrier<Reach::kGpu>(pe, 65'536); });
  if (pe.size() > 1) {
    expect_refusal(pe, "parties, not 0",
                   [&] { (void)ring::make_barrier<Reach::kGpu>(pe, pe.rank() == 1 ? 0 : 1); });
    expect_refusal(pe, "PE 1 ask for different barriers: (parties 1) and (parties 2)",
                   [&] { (void)ring::make_barrier<Reach::kJob>(pe, pe.rank() == 0 ? 1 : 2); });
  }
  const auto barrier = ring::make_barrier<Reach::kGpu>(pe, 2);
  // Each would fit alone.
  const unsigned most = pe.largest_collective_grid(meet_blocks<Reach::kGpu>, {1, 256});
  ring::Together kernels(pe);
  kernels.add(meet_blocks<Reach::kGpu>, {most, 256}, barrier, 0, 0, {}, {});
  kernels.add(meet_blocks<Reach::kGpu>, {1, 32}, barrier, 0, 0, {}, {});
  expect_refusal(pe, "only " + std::to_string(most) + " fit that are as large as those of kernel 0",
                 [&] { kernels.start(); });
}

}  // namespace weft::conformance
