// Small kernels on simulated GPUs, around a fabric that counts, reorders and damages packets.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "fake_fabric.h"
#include "weft/device/kernel.h"
#include "weft/runtime/pe.h"
#include "weft/sim_backend/simulate.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using wire::PacketType;
using Word = std::uint64_t;
using Array = Symmetric<Word>;

constexpr std::size_t kWords = std::size_t{1} << 16U;
constexpr std::size_t kLineWords = 8;
constexpr std::size_t kPageWords = 512;

constexpr Word initial(int pe, std::size_t index) { return (Word{1} + pe) << 32U | index; }

/// Every PE runs one kernel on `data`, which starts as initial(), and `out`, which starts as zeros.
class Machine : public testing::Test {
 protected:
  using Kernel = void (*)(Array data, Array out);

  Machine() {
    job.pes = 2;
    job.system.gpu.compute_units = 8;
  }

  void run_host(const PeMain& main) {
    metrics = simulate(job, main, [&](Clock& clock) {
                return std::make_unique<FakeFabric>(clock, fabric, job.seed);
              }).metrics;
  }

  void run(Kernel kernel, const Launch& shape = {1, 1}) {
    data.resize(job.pes);
    out.resize(job.pes);
    run_host([&](Pe& pe) {
      const Array pe_data = pe.allocate<Word>(kWords);
      const Array pe_out = pe.allocate<Word>(kWords);
      std::vector<Word> values(kWords);
      std::iota(values.begin(), values.end(), initial(pe.rank(), 0));
      pe.copy_in(pe_data, values);
      pe.barrier();
      pe.launch(kernel, shape, pe_data, pe_out);
      pe.barrier();
      data[pe.rank()] = pe.copy_out(pe_data, kWords);
      out[pe.rank()] = pe.copy_out(pe_out, kWords);
    });
  }

  std::string failure_of(Kernel kernel) {
    try {
      run(kernel);
    } catch (const RunError& error) {
      return error.what();
    }
    return "no failure";
  }

  void damage(PacketType type, const std::function<void(wire::Packet&)>& change) {
    fabric.tap = [=](wire::Packet& packet) {
      if (packet.type() == type) change(packet);
      return true;
    };
  }

  Job job;
  FakeFabric::Options fabric;
  Metrics metrics;
  std::vector<std::vector<Word>> data;
  std::vector<std::vector<Word>> out;
};

void read_one(Array data, Array out) {
  if (my_pe() == 0) out.store(0, data.on(1).load(5));
}

TEST_F(Machine, CoalescesAWarpIntoLinesAndSectors) {
  run(
      [](Array values, Array results) {
        if (my_pe() != 0) return;
        const unsigned lane = threadIdx.x;
        const Word value = values.on(1).load(lane);
        results.on(1).store(lane, value);
        results.on(1).store(kPageWords + lane * kLineWords + 3, value);
      },
      {1, 32});

  EXPECT_EQ(metrics["read_request"], 4U);
  EXPECT_EQ(metrics["write_request"], 4U);
  EXPECT_EQ(metrics["partial_write"], 32U);
  for (std::size_t lane = 0; lane < 32; ++lane) {
    EXPECT_EQ(out[1][lane], initial(1, lane));
    EXPECT_EQ(out[1][kPageWords + lane * kLineWords + 3], initial(1, lane));
    EXPECT_EQ(out[1][kPageWords + lane * kLineWords + 2], 0U);
  }
}

TEST_F(Machine, ATrimmedResponseFillsOnlyItsSector) {
  const Kernel kernel = [](Array values, Array results) {
    if (my_pe() != 0) return;
    for (std::size_t i = 0; i < kLineWords; ++i) results.store(i, values.on(1).load(i));
  };
  for (const bool trim : {false, true}) {
    fabric.trim = trim;
    run(kernel);
    EXPECT_EQ(metrics["read_request"], trim ? 4U : 1U);
    EXPECT_EQ(metrics["trimmed_response"], trim ? 4U : 0U);
    for (std::size_t i = 0; i < kLineWords; ++i) EXPECT_EQ(out[0][i], initial(1, i));
  }
}

/// PE 0 reads the first `Words` words of PE `Owner`, one at a time.
template <int Owner, std::size_t Words>
void read_in_order(Array data, Array out) {
  if (my_pe() != 0) return;
  for (std::size_t i = 0; i < Words; ++i) out.store(i, data.on(Owner).load(i));
}

TEST_F(Machine, MarksAMissBesideValidSectorsAndTakesAWholeLineForIt) {
  fabric.trim = true;
  std::vector<bool> refetches;
  damage(PacketType::kReadRequest, [&](wire::Packet& request) {
    refetches.push_back(request.refetch());
    if (request.refetch()) request.set_trim(false);
  });
  run(read_in_order<1, 2 * kLineWords>);

  EXPECT_THAT(refetches, ElementsAre(false, true, false, true));
  EXPECT_EQ(metrics["gpu.refetches"], 2U);
  for (std::size_t i = 0; i < 2 * kLineWords; ++i) EXPECT_EQ(out[0][i], initial(1, i));
}

TEST_F(Machine, SectorFillsNeedNoSwitchAndHoldForOwnMemoryToo) {
  job.system.gpu.fill = Fill::kSector;
  run(read_in_order<1, kLineWords>);
  EXPECT_EQ(metrics["trimmed_response"], 4U);
  for (std::size_t i = 0; i < kLineWords; ++i) EXPECT_EQ(out[0][i], initial(1, i));

  run(read_in_order<0, kLineWords>);
  EXPECT_EQ(metrics["gpu.l1.misses"], 4U);
  EXPECT_EQ(metrics["gpu.refetches"], 3U);
}

TEST_F(Machine, PrefetchesToTheEndOfThePageWithFreeMissRegisters) {
  job.system.gpu.prefetch_lines = 4;
  run(read_in_order<1, kPageWords>);
  EXPECT_EQ(metrics["read_request"], 64U);
  EXPECT_EQ(metrics["gpu.l1.misses"], 13U);
  EXPECT_EQ(metrics["gpu.prefetches"], 51U);
  EXPECT_EQ(metrics["gpu.prefetch_hits"], 51U);
  for (std::size_t i = 0; i < kPageWords; ++i) EXPECT_EQ(out[0][i], initial(1, i));

  job.system.gpu.miss_registers = 3;
  run(read_one);
  EXPECT_EQ(metrics["gpu.prefetches"], 2U);
  EXPECT_EQ(metrics["gpu.prefetch_hits"], 0U);
}

TEST_F(Machine, APrefetchNeverHidesAThreadsOwnWrite) {
  job.system.gpu.prefetch_lines = 1;
  fabric.spread = 2000;
  run([](Array values, Array results) {
    if (my_pe() != 0) return;
    for (std::size_t i = 0; i < 64; ++i) {
      const Global<Word> pair = values.on(1) + i * 2 * kLineWords;
      if (i % 2 == 0) pair.store(kLineWords, 7);
      (void)pair.load(0);
      if (i % 2 == 1) pair.store(kLineWords, 7);
      results.store(i, pair.load(kLineWords));
    }
  });
  EXPECT_GE(metrics["gpu.prefetches"], 32U);
  EXPECT_THAT(std::span(out[0]).first(64), Each(7U));
}

TEST_F(Machine, InvalidationsKeepTheirShareAndMustBeAnswered) {
  job.system.coherence.invalidate_percent = 30;
  run([](Array values, Array /*results*/) {
    if (my_pe() != 0) return;
    for (std::size_t i = 0; i < 197; ++i) (void)values.on(1).fetch_add(0, 1);
    (void)values.on(1).load(0);
  });
  EXPECT_EQ(metrics["atomic_request"] + metrics["read_request"] + metrics["walk_request"], 200U);
  EXPECT_EQ(metrics["invalidate"], 60U);
  EXPECT_EQ(metrics["invalidate_response"], 60U);

  job.system.coherence.invalidate_percent = 100;
  fabric.tap = [](wire::Packet& packet) { return packet.type() != PacketType::kInvalidate; };
  EXPECT_THAT(failure_of(read_one), HasSubstr("invalidate to GPU 1"));
}

TEST_F(Machine, MissRegistersMergeAndBoundAUnitsReads) {
  job.system.gpu.miss_registers = 5;
  int in_flight = 0;
  int most = 0;
  fabric.tap = [&](wire::Packet& packet) {
    if (packet.type() == PacketType::kReadRequest) most = std::max(most, ++in_flight);
    if (packet.type() == PacketType::kReadResponse) --in_flight;
    return true;
  };
  run(
      [](Array values, Array results) {
        if (my_pe() == 0)
          results.store(threadIdx.x, values.on(1).load(threadIdx.x % 32 * kLineWords));
      },
      {1, 256});

  EXPECT_EQ(metrics["read_request"], 32U);
  EXPECT_EQ(most, 5);
  for (std::size_t i = 0; i < 256; ++i) EXPECT_EQ(out[0][i], initial(1, i % 32 * kLineWords));
}

TEST_F(Machine, WalksCrossTheFabricOncePerRemotePageAndTable) {
  fabric.spread = 0;
  run([](Array values, Array /*results*/) {
    if (my_pe() != 0) return;
    for (std::size_t i = 0; i < 80; ++i) (void)values.on(1).load(i % 40 * kPageWords);
  });

  EXPECT_EQ(metrics["gpu.l1_tlb.misses"], 80U) << "40 pages do not fit in 32 entries";
  EXPECT_EQ(metrics["gpu.l2_tlb.hits"], 40U);
  EXPECT_EQ(metrics["gpu.remote_walks"], 40U);
  EXPECT_EQ(metrics["walk_request"], 41U) << "the walk cache keeps the entry above the leaves";
  EXPECT_EQ(metrics["walk_round_trip_cycles.p50"], 2 * fabric.latency + 100);
  EXPECT_EQ(metrics["walk_round_trip_cycles.max"], 2 * fabric.latency + 200);
}

TEST_F(Machine, KeepsProgramOrderAtOneAddressThoughPacketsOvertake) {
  fabric.spread = 2000;
  fabric.trim = true;
  run(
      [](Array values, Array results) {
        const std::size_t me = blockIdx.x * blockDim.x + threadIdx.x;
        const Global<Word> word = values.on(1 - my_pe()) + me;
        Word wrong = 0;
        Word expected = initial(1 - my_pe(), me);
        for (Word i = 0; i < 60; ++i) {
          switch ((i * i + me * 7 + i * me / 3) % 5) {
            case 0:
              wrong += word.fetch_add(0, 3) != expected;
              expected += 3;
              break;
            case 1:
            case 2:
              word.store(0, expected = i);
              break;
            default:
              wrong += word.load() != expected;
          }
        }
        word.store(0, 1);
        word.store(0, 2);
        results.store(me, wrong);
      },
      {3, 70});

  for (int pe = 0; pe < 2; ++pe) {
    EXPECT_THAT(out[pe], Each(0U));
    EXPECT_THAT(std::span(data[pe]).first(210), Each(2U));
  }
}

TEST_F(Machine, ARemoteValueStaysStaleInTheL1UntilAFence) {
  run([](Array values, Array results) {
    if (my_pe() == 1) {
      wait_until(results, Compare::kEqual, 1);
      values.store(0, 77);
      signal(results + 8, SignalOp::kSet, 1, 0);
      return;
    }
    results.store(0, values.on(1).load());
    signal(results, SignalOp::kSet, 1, 1);
    while (results.atomic_load(8) == 0) pause();
    results.store(1, values.on(1).load());
    fence();
    results.store(2, values.on(1).load());
  });

  EXPECT_THAT(std::span(out[0]).first(3), ElementsAre(initial(1, 0), initial(1, 0), 77));
}

TEST_F(Machine, AFillThatAWaitOvertookIsNotKept) {
  fabric.extra_for_read_responses = 100'000;
  run(
      [](Array values, Array results) {
        if (my_pe() == 1 && threadIdx.x == 0) {
          for (int i = 0; i < 100; ++i) pause();
          values.store(0, 77);
          signal(results + 8, SignalOp::kSet, 1, 0);
        } else if (my_pe() == 0 && threadIdx.x == 0) {
          results.store(0, values.on(1).load());
        } else if (my_pe() == 0 && threadIdx.x == kWarpSize) {
          wait_until(results + 8, Compare::kEqual, 1);
          results.store(1, values.on(1).load());
        }
      },
      {1, 2 * kWarpSize});

  EXPECT_THAT(std::span(out[0]).first(2), ElementsAre(initial(1, 0), 77));
}

TEST_F(Machine, AKernelStartsWithEmptyL1s) {
  std::vector<Word> seen;
  run_host([&](Pe& pe) {
    const Array values = pe.allocate<Word>(kLineWords);
    const Array results = pe.allocate<Word>(1);
    for (const Word value : {11, 22}) {
      pe.copy_in(values, std::vector(kLineWords, value));
      pe.barrier();
      pe.launch(read_one, {1, 1}, values, results);
      pe.barrier();
      if (pe.rank() == 0) seen.push_back(pe.copy_out(results, 1)[0]);
    }
  });

  EXPECT_THAT(seen, ElementsAre(11, 22));
}

template <bool Fenced>
void pass_message(Array /*data*/, Array out) {
  if (my_pe() == 0) {
    out.on(1).store(8, 42);
    if (Fenced) fence();
    out.on(1).store(16, 1);
  } else {
    wait_until(out + 16, Compare::kEqual, 1);
    out.store(0, out.load(8));
  }
}

TEST_F(Machine, SomeSeedShowsAMissingFenceEvenOnAnOrderedFabric) {
  fabric.spread = 0;
  std::set<Word> fenced;
  std::set<Word> unfenced;
  for (job.seed = 1; job.seed <= 20; ++job.seed) {
    run(pass_message<true>);
    fenced.insert(out[1][0]);
    run(pass_message<false>);
    unfenced.insert(out[1][0]);
  }
  EXPECT_THAT(fenced, ElementsAre(42));
  EXPECT_THAT(unfenced, ElementsAre(0, 42));
}

TEST_F(Machine, MoreRequestsThanTagsWaitTheirTurn) {
  job.system.gpu.compute_units = 32;
  fabric.latency = 5000;
  std::set<unsigned> tags;
  std::size_t most = 0;
  fabric.tap = [&](wire::Packet& packet) {
    EXPECT_TRUE(packet.source() != 0 || tags.insert(packet.tag()).second);
    if (packet.source() == 1) tags.erase(packet.tag());
    most = std::max(most, tags.size());
    return true;
  };
  run(
      [](Array /*values*/, Array results) {
        if (my_pe() == 0) results.on(1).store(results.on(1).fetch_add(0, 1) + 1, 1);
      },
      {32, 256});

  EXPECT_GT(most, 4000U);
  EXPECT_EQ(out[1][0], 8192U);
  EXPECT_THAT(std::span(out[1]).subspan(1, 8192), Each(1U));
}

TEST_F(Machine, TransfersMoveUnalignedRangesAndWholeElements) {
  struct Triple {
    Word a, b, c;
    Triple operator+(const Triple& other) const { return {a + other.a, b + other.b, c + other.c}; }
  };
  job.pes = 3;
  fabric.trim = true;
  run(
      [](Array values, Array results) {
        reduce<kBlock>(Global<Triple>(results.on((my_pe() + 1) % 3).address(1)),
                       Symmetric<Triple>(values.address(3)), 1000, {.count = 3});
        get(results + 5000 + threadIdx.x * 101, values + threadIdx.x, 100, (my_pe() + 1) % 3);
      },
      {1, 40});

  for (int pe = 0; pe < 3; ++pe) {
    std::vector<Word> expected(kWords);
    for (std::size_t i = 0; i < 3000; ++i) {
      expected[1 + i] = initial(0, 3 + i) + initial(1, 3 + i) + initial(2, 3 + i);
    }
    for (std::size_t i = 0; i < 4000; ++i) {
      expected[5000 + i / 100 * 101 + i % 100] = initial((pe + 1) % 3, i / 100 + i % 100);
    }
    EXPECT_TRUE(out[pe] == expected) << "PE " << pe;
  }
}

TEST_F(Machine, AWriteByRawPointerEndsAWait) {
  job.pes = 1;
  run(
      [](Array /*values*/, Array results) {
        if (blockIdx.x == 0) {
          results.store(1, wait_until(results, Compare::kNotEqual, 0));
          return;
        }
        Word* const word = results.raw();
        for (int i = 0; i < 20; ++i) pause();
        *word = 9;
      },
      {2, 1});

  EXPECT_EQ(out[0][1], 9U);
}

TEST_F(Machine, AsManyBlocksAsItPromisesRunAtOnce) {
  job.pes = 1;
  for (const unsigned threads : {1U, 100U, 256U, 1024U}) {
    run_host([&](Pe& pe) {
      const Array arrived = pe.allocate<Word>(1);
      const unsigned blocks = pe.resident_blocks(threads);
      const auto meet = [](Array word) {
        if (threadIdx.x == 0) word.fetch_add(0, 1);
        wait_until(word, Compare::kEqual, gridDim.x);
      };
      pe.launch(+meet, {blocks, threads}, arrived);
      EXPECT_THAT(pe.copy_out(arrived, 1), ElementsAre(blocks));
    });
  }
}

TEST_F(Machine, TheSeedFixesTheRun) {
  job.pes = 4;
  const auto run_with = [&](std::uint64_t seed) {
    job.seed = seed;
    run(
        [](Array values, Array results) {
          const std::size_t i = (blockIdx.x * blockDim.x + threadIdx.x) * 97 % kWords;
          results.on(static_cast<int>(i % 4))
              .fetch_add(i, values.on(static_cast<int>(i % 3)).load(i));
        },
        {20, 128});
    return metrics;
  };
  const Metrics first = run_with(1);
  EXPECT_NE(run_with(2), first);
  EXPECT_EQ(run_with(1), first);
}

TEST_F(Machine, AKernelReadsWhatCameOutOfTheFabric) {
  damage(PacketType::kReadResponse, [](wire::Packet& p) { p.payload()[40] ^= std::byte{0x10}; });
  run(read_one);
  EXPECT_EQ(out[0][0], initial(1, 5) ^ 0x10U);
}

TEST_F(Machine, NamesACorruptedTranslation) {
  damage(PacketType::kWalkResponse, [](wire::Packet& p) { p.payload()[1] ^= std::byte{0x10}; });
  EXPECT_THAT(failure_of(read_one), HasSubstr("GPU 0 received a corrupted translation"));
}

TEST_F(Machine, NamesAnAddressOutsideTheMemory) {
  const auto flip = [](wire::Packet& p) { p.set_address(p.address() ^ Word{1} << 35U); };
  damage(PacketType::kReadRequest, flip);
  EXPECT_THAT(failure_of(read_one), AllOf(HasSubstr("GPU 1 received a corrupted read_request"),
                                          HasSubstr("0x108000"), HasSubstr("not in its heap")));
  damage(PacketType::kWalkRequest, flip);
  EXPECT_THAT(failure_of(read_one), HasSubstr("not in its page tables"));
}

TEST_F(Machine, NamesAResponseThatFailsOrWasNotAskedFor) {
  damage(PacketType::kReadResponse, [](wire::Packet& p) { p.set_error(true); });
  EXPECT_THAT(failure_of(read_one),
              HasSubstr("reports an error for its read_request to GPU 1 for address 0x100000"));
  damage(PacketType::kReadResponse, [](wire::Packet& p) { p.set_tag(999); });
  EXPECT_THAT(failure_of(read_one), HasSubstr("tag 999, but has no request with that tag"));
  damage(PacketType::kReadResponse, [](wire::Packet& p) { p.set_type(PacketType::kWalkResponse); });
  EXPECT_THAT(failure_of(read_one), HasSubstr("does not answer its read_request"));
}

TEST_F(Machine, ALostPacketIsADeadlockThatNamesTheRequest) {
  fabric.tap = [](wire::Packet& packet) { return packet.type() != PacketType::kReadResponse; };
  EXPECT_THAT(failure_of(read_one),
              AllOf(HasSubstr("deadlock"), HasSubstr("read_request to GPU 1")));
}

TEST_F(Machine, ASkippedBarrierSaysWhoWaitsForWhom) {
  EXPECT_THAT(failure_of([](Array /*values*/, Array /*results*/) {
                if (my_pe() == 0) barrier<kBlock>();
              }),
              AllOf(HasSubstr("deadlock"), HasSubstr("PE 0 waits in barrier 1 for PE 1"),
                    HasSubstr("PE 1 waits on the host")));
}

TEST_F(Machine, EndlessPollingStopsAtTheTimeLimit) {
  job.system.limits.simulated_time_ns = 50'000;
  EXPECT_THAT(failure_of([](Array /*values*/, Array results) {
                while (results.atomic_load() == 0) pause();
              }),
              AllOf(HasSubstr("after 50000 cycles"), HasSubstr("limits.simulated_time")));
}

TEST_F(Machine, RefusesMorePesThanGpusAndAnOversizedHeap) {
  job.pes = 5;
  EXPECT_THROW(run(read_one), InputError);
  job.pes = 2;
  job.system.limits.heap_bytes = std::uint64_t{65} << 30U;
  EXPECT_THROW(run(read_one), InputError);
}

}  // namespace
}  // namespace weft::sim
