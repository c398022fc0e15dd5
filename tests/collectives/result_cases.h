#pragma once
// Calls that must give the right answer.
#include <cmath>
#include <numeric>

#include "rig.h"
#include "weft/collectives/kernel.h"
#include "weft/collectives/teams.h"

namespace weft::conformance {

inline constexpr std::size_t kKiB = 1024;

/// So small that a few dozen KiB take several rounds, and no letters.
inline std::uint64_t small_workspace(const Pe& pe) {
  return 2 * Communicator::least_workspace_bytes(pe.size());
}
/// More than that holds. A simulation gets no more than it needs.
inline std::size_t large_bytes(Pe& pe) { return (pe.topology().is_simulated ? 100 : 1500) * kKiB; }

inline constexpr std::array<Placement, 6> kPlacements = {{kSymmetric,
                                                          kOrdinary,
                                                          {true, true, true},
                                                          {false, false, true},
                                                          {true, false},
                                                          {false, true}}};

inline void counts_of_0_1_and_one_below_the_members(Pe& pe) {
  Communicator world(pe);
  Rig rig(pe, world, 64 * kKiB);
  for (const Collective collective : kCollectives) {
    for (const int count : {0, 1, pe.size() - 1}) {
      Call call = call_of(collective, count);
      call.root = pe.size() - 1;
      for (const Placement& where : {kSymmetric, kOrdinary}) rig.check_algorithms(call, where);
    }
  }
}

inline void every_placement_in_one_round(Pe& pe) {
  Communicator world(pe);
  Rig rig(pe, world, 64 * kKiB);
  for (const Collective collective : kCollectives) {
    for (const Placement& where : kPlacements) {
      rig.check_algorithms(call_of_size(collective, 9 * kKiB, pe.size()), where);
    }
  }
}

inline void every_placement_in_many_rounds(Pe& pe) {
  Communicator world(pe, Team::kWorld, small_workspace(pe));
  const std::size_t bytes = (pe.topology().is_simulated ? 100 : 300) * kKiB;
  Rig rig(pe, world, bytes);
  for (const Collective collective : kCollectives) {
    for (const Placement& where : kPlacements) {
      rig.check_algorithms(call_of_size(collective, bytes, pe.size()), where);
    }
  }
}

inline void shifted_pointers(Pe& pe) {
  Communicator world(pe);
  Rig rig(pe, world, large_bytes(pe));
  for (const Collective collective : kCollectives) {
    Call call = call_of_size(collective, 4 * kKiB, pe.size());
    call.type = DataType::kUint8;
    rig.check_algorithms(call, {true, true, false, 1, 2});
    // Ordinary buffers need not even be shifted alike on all members.
    const auto shift = static_cast<unsigned>(pe.rank());
    rig.check_algorithms(call, {false, false, false, shift, 3 * shift + 1});
    call = call_of_size(collective, large_bytes(pe), pe.size());
    call.type = DataType::kInt16;
    rig.check(call, {true, true, false, 3, 4});
    rig.check(call, {false, false, true, 0, shift});
  }
}

inline void every_type_and_operator(Pe& pe) {
  Communicator roomy(pe);
  Communicator cramped(pe, Team::kWorld, Communicator::least_workspace_bytes(pe.size()));
  Rig letters(pe, roomy, 8 * kKiB);
  Rig folds(pe, cramped, 8 * kKiB);
  for (std::size_t type = 0; type < kDataTypeNames.size(); ++type) {
    for (std::size_t reduction = 0; reduction < kReductionNames.size(); ++reduction) {
      Call call = call_of(Collective::kAllReduce, 37, static_cast<DataType>(type),
                          static_cast<Reduction>(reduction));
      if (call.reduction >= Reduction::kAnd && !is_integer(call.type)) continue;
      letters.check(call, kOrdinary);
      call.count = 2 * kKiB / size_of(call.type) + 3;
      call.algorithm = Algorithm::kHierRecursive;
      folds.check(call, kSymmetric);
    }
  }
  // An average is divided once, wherever the algorithm ends its sum.
  for (const Collective collective : {Collective::kAllReduce, Collective::kReduceScatter}) {
    for (const DataType type : {DataType::kBfloat16, DataType::kInt32}) {
      folds.check_algorithms(call_of(collective, 2040 / pe.size(), type, Reduction::kAverage),
                             kOrdinary);
    }
  }
}

inline void a_count_of_10556587(Pe& pe) {
  constexpr std::uint64_t kCount = 10'556'587;
  const bool is_gpu = pe.topology().runs_cuda;
  Communicator world(pe);
  Rig rig(pe, world, kCount * (is_gpu ? sizeof(float) * pe.size() : 1));
  const Call call =
      call_of(Collective::kAllReduce, kCount, is_gpu ? DataType::kFloat : DataType::kInt8);
  rig.check(call, kSymmetric);
  rig.check(call, kOrdinary);
  if (!is_gpu) return;
  rig.check(call_of(Collective::kAllGather, kCount, DataType::kUint8), kOrdinary);
  rig.check(call_of(Collective::kReduceScatter, kCount, DataType::kUint8), kSymmetric);
}

/// The arrays lie past 4 GiB of the heap. On a GPU, which has the memory, one is that large too.
inline void offsets_past_32_bits(Pe& pe) {
  constexpr std::uint64_t kFar = std::uint64_t{1} << 32U;
  const std::uint64_t part = kFar / std::max(pe.size() - 1, 1) / sizeof(Word) + 2;
  const Symmetric<Word> huge = pe.allocate<Word>(part * pe.size());
  Communicator world(pe, Team::kWorld, kKiB * kKiB);
  Rig rig(pe, world, 8 * kKiB);
  for (const Collective collective : kCollectives) {
    rig.check_algorithms(call_of_size(collective, 8 * kKiB, pe.size()), kSymmetric);
  }
  if (!pe.topology().runs_cuda) return;

  const auto last_of = [&](int rank) { return huge + (part * (rank + 1) - 1); };
  pe.copy_in(last_of(pe.rank()), std::vector<Word>{pattern(pe.rank(), 0)});
  world.all_gather(huge, huge + part * pe.rank(), part);
  world.all_reduce(huge, huge, part * pe.size());
  for (int rank = 0; rank < pe.size(); ++rank) {
    expect_equal(pe, pe.copy_out(last_of(rank), 1), {pattern(rank, 0) * pe.size()});
  }
}

/// These sums round at every step, so they depend on its order.
inline void half_sums_are_the_same_everywhere(Pe& pe) {
  constexpr std::size_t kCount = 1500;
  const auto term = [](int rank, std::size_t i) {
    return static_cast<std::uint16_t>(0x3000 + pattern(rank, i) % 0x1800);
  };
  std::vector<std::uint16_t> terms(kCount);
  for (std::size_t i = 0; i < kCount; ++i) terms[i] = term(pe.rank(), i);
  const auto source = array_of(pe, terms);
  const auto sums = pe.allocate<std::uint16_t>(kCount);
  Communicator world(pe);
  for (const Algorithm algorithm : own_algorithms()) {
    const Call call{Collective::kAllReduce, sums, source,   kCount, DataType::kHalf,
                    Reduction::kSum,        0,    algorithm};
    if (!world.why_not(call).empty()) continue;
    world.enqueue(call);
    const std::vector<std::uint16_t> mine = pe.copy_out(sums, kCount);
    std::vector<std::uint16_t> first = pe.all_gather(mine);
    first.resize(kCount);
    expect_equal(pe, mine, first);
    for (std::size_t i = 0; i < kCount; ++i) {
      double exact = 0;
      for (int rank = 0; rank < pe.size(); ++rank) {
        exact += value_of_short_float(DataType::kHalf, term(rank, i));
      }
      const double error = std::fabs(value_of_short_float(DataType::kHalf, mine[i]) - exact);
      expect(pe, error <= exact * pe.size() * 0x1p-11, "a sum is within its rounding");
    }
  }
}

static __global__ void add_rank(Symmetric<Word> words, std::size_t count, Word step, int sleeper) {
  if (my_pe() == sleeper) sleep_ns(20'000);
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) {
    words.store(i, words.load(i) + step * (my_pe() + 1) + i);
  }
}

/// Each call's source comes from the last one's result, and each member in turn is late.
inline void calls_back_to_back(Pe& pe) {
  const std::size_t count = 96 * static_cast<std::size_t>(pe.size());
  const Symmetric<Word> words = pe.allocate<Word>(count);
  Communicator world(pe, Team::kWorld, 4 * small_workspace(pe));
  std::vector<Word> expected(count);
  const auto members = static_cast<Word>(pe.size());
  for (unsigned step = 0; step < (pe.topology().is_simulated ? 40U : 600U); ++step) {
    const std::size_t used = step % 3 == 0 ? count : count / 8;
    const Buffer buffer = step % 4 < 2 ? Buffer(words) : Buffer(pe.pointer(words, pe.rank()));
    Call call{step % 7 == 6 ? Collective::kBroadcast : Collective::kAllReduce,
              buffer,
              buffer,
              used,
              DataType::kUint64,
              Reduction::kSum,
              0,
              static_cast<Algorithm>(1 + step % 5)};
    if (!world.why_not(call).empty()) call.algorithm = Algorithm::kAuto;
    pe.launch(add_rank, {1, kWarpSize}, words, used, step, static_cast<int>(step / 2 % members));
    world.enqueue(call);
    for (std::size_t i = 0; i < used; ++i) {
      expected[i] = call.collective == Collective::kBroadcast
                        ? expected[i] + step + i
                        : (expected[i] + i) * members + step * members * (members + 1) / 2;
    }
  }
  expect_equal(pe, pe.copy_out(words, count), expected);
}

inline void a_sweep_across_the_protocols(Pe& pe) {
  Communicator world(pe, Team::kWorld, pe.topology().is_simulated ? 128 * kKiB : 0);
  Rig rig(pe, world, large_bytes(pe));
  unsigned turn = 0;
  for (std::size_t bytes = 256; bytes <= large_bytes(pe); bytes += bytes / 5) {
    for (const std::size_t size : {bytes, std::size_t{256}}) {
      const Collective collective = kCollectives.at(turn % kCollectives.size());
      rig.check(call_of_size(collective, size, pe.size()), turn % 2 == 0 ? kSymmetric : kOrdinary);
    }
    ++turn;
  }
}

/// A GPU's letters have stamps of 31 bits. Those of round 1 must not pass for later ones.
inline void letters_outlast_their_stamps(Pe& pe) {
  Communicator world(pe, Team::kShared, kKiB * kKiB);
  Rig rig(pe, world, 4 * kKiB);
  Call call = call_of(Collective::kAllReduce, 64);
  rig.prepare(call, kSymmetric);
  const Signal rounds = Signal(world.plan_for_block(call).layout.counters) + 1;
  for (const Word next : {Word{1}, Word{1} << 30U, Word{1} << 31U}) {
    pe.barrier();
    if (next > 1) pe.copy_in(rounds, std::vector{next - 1});
    pe.barrier();
    for (const int count : {next == Word{1} << 30U ? 1 : 64, next == Word{1} << 30U ? 1 : 64}) {
      rig.check(call_of(Collective::kAllReduce, count), kSymmetric, [&](const Call& ready) {
        pe.launch(add_rank, {1, 1}, rounds, 0, 0, 0);
        world.enqueue(ready);
      });
    }
  }
}

inline void teams_of_any_shape(Pe& pe) {
  std::vector<int> pes(pe.size());
  std::iota(pes.begin(), pes.end(), 0);
  std::ranges::rotate(pes, pes.begin() + pe.size() / 2);
  const std::array<PeRange, 4> teams = {{{0, (pe.size() + 1) / 2, 2},
                                         {pe.size() - 1, pe.size(), -1},
                                         {0, std::max(pe.size() - 1, 1)},
                                         {.count = pe.size(), .list = pes.data()}}};
  for (const PeRange ranks : teams) {
    Communicator team(pe, pe.split(Team::kWorld, ranks), small_workspace(pe));
    Rig rig(pe, team, 6 * kKiB);
    for (const Collective collective : kCollectives) {
      if (team.rank() < 0) continue;
      rig.check_algorithms(call_of_size(collective, 6 * kKiB, team.size()), {true, false});
    }
  }
}

inline void a_workspace_serves_one_team_after_another(Pe& pe) {
  collectives::Teams& teams = collectives::Teams::of(pe);
  teams.reserve();
  const auto sum = pe.allocate<int>(1);
  for (int size = pe.size(); size > 0; --size) {
    const Team team = pe.split(Team::kWorld, {pe.size() - size, size});
    if (team == Team::kNone) continue;
    for (int turn = 0; turn < size; ++turn) {
      pe.copy_in(sum, std::vector{turn + 1});
      teams[team].all_reduce(sum, sum, 1);
      expect_equal(pe, pe.copy_out(sum, 1), {(turn + 1) * size});
    }
    teams.destroy(team);
  }
}

inline void two_teams_on_two_streams_in_opposite_orders(Pe& pe) {
  const Team backwards = pe.split(Team::kWorld, {pe.size() - 1, pe.size(), -1});
  std::array<Communicator, 2> teams = {Communicator(pe, Team::kWorld, 2 * kKiB * kKiB),
                                       Communicator(pe, backwards, 2 * kKiB * kKiB)};
  std::array<Rig, 2> rigs = {Rig(pe, teams[0], large_bytes(pe)),
                             Rig(pe, teams[1], large_bytes(pe))};
  const std::array<Stream, 2> streams = {pe.create_stream(), pe.create_stream()};
  for (const Placement& where : {kSymmetric, kOrdinary}) {
    std::array<Call, 2> calls = {call_of_size(Collective::kAllReduce, large_bytes(pe), pe.size()),
                                 call_of_size(Collective::kAllGather, large_bytes(pe), pe.size())};
    for (const int i : {0, 1}) rigs.at(i).prepare(calls.at(i), where);
    for (const int i : {pe.rank() % 2, 1 - pe.rank() % 2}) {
      teams.at(i).enqueue(calls.at(i), streams.at(i));
    }
    for (const int i : {0, 1}) {
      pe.synchronize(streams.at(i));
      rigs.at(i).verify();
    }
  }
}

inline void a_limit_on_blocks_may_change_between_calls(Pe& pe) {
  Communicator world(pe, Team::kWorld, 2 * kKiB * kKiB);
  Rig rig(pe, world, large_bytes(pe));
  for (const unsigned blocks : {3U, 0U, 1000U}) {
    world.limit_blocks(blocks);
    Call call = call_of_size(Collective::kAllReduce, large_bytes(pe), pe.size());
    rig.prepare(call, kOrdinary);
    world.enqueue(call);
    pe.synchronize();
    rig.verify();
  }
}

static __global__ void call_in_kernel(const __grid_constant__ collectives::Plan plan) {
  collectives::run(plan);
  collectives::run(plan);
}

inline void calls_inside_a_kernel(Pe& pe) {
  Communicator world(pe, Team::kWorld, small_workspace(pe));
  Rig rig(pe, world, 16 * kKiB);
  unsigned turn = 0;
  for (const Collective collective : kCollectives) {
    for (const Algorithm algorithm : own_algorithms()) {
      Call call =
          call_of_size(collective, algorithm == Algorithm::kAuto ? 256 : 16 * kKiB, pe.size());
      call.algorithm = algorithm;
      if (!world.why_not(call).empty()) continue;
      const unsigned threads = std::array{1U, 70U, 256U}.at(++turn % 3);
      rig.check(call, turn % 2 == 0 ? kSymmetric : kOrdinary, [&](const Call& ready) {
        pe.launch(call_in_kernel, {1, threads}, world.plan_for_block(ready));
      });
      rig.check(call, kSymmetric);
    }
  }
}

#ifdef __CUDACC__
inline void calls_in_a_cuda_graph(Pe& pe) {
  Communicator world(pe);
  Rig rig(pe, world, large_bytes(pe));
  const Stream stream = pe.create_stream();
  auto* const native = static_cast<cudaStream_t>(stream.handle);
  for (const std::size_t bytes : {kKiB, large_bytes(pe)}) {
    Call call = call_of_size(Collective::kAllReduce, bytes, pe.size());
    rig.prepare(call, kOrdinary);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    check_cuda(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    world.enqueue(call, stream);
    check_cuda(cudaStreamEndCapture(native, &graph));
    check_cuda(cudaGraphInstantiate(&ready, graph));
    for (int replay = 0; replay < 3; ++replay) {
      rig.check(call, kOrdinary, [&](const Call&) {
        check_cuda(cudaGraphLaunch(ready, native));
        pe.synchronize(stream);
      });
      rig.check(call, kSymmetric);
    }
    check_cuda(cudaGraphExecDestroy(ready));
    check_cuda(cudaGraphDestroy(graph));
  }
}
#endif

}  // namespace weft::conformance
