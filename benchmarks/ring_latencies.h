#pragma once
// Round trips and barriers, each the mean of many in a row on the GPU's or the host's own clock.
#include <cooperative_groups.h>

#include <atomic>
#include <cuda/atomic>

#include "ring_measuring.h"

namespace weft::ring_benchmark {

constexpr unsigned kTurns = 20'000;
constexpr Word kTimeoutNs = 5'000'000'000;

struct Ping {
  WEFT_DEVICE void start(ring::Context& context) { context.send(1, payload_of(0)); }
  WEFT_DEVICE void receive(ring::Context& context, const ring::Message& message) {
    const Word number = count++;
    if (number < kTurns) context.send(1, payload_of(number + 1));
    right += is_payload_of(number, message.payload) ? 1 : 0;
    if (number == 0) start_ns = layer::now_ns();
    if (number == kTurns) context.send(ring::kHost, layer::now_ns() - start_ns);
  }
  Word count;
  Word right;
  Word start_ns;
};

struct Echo {
  WEFT_DEVICE void receive(ring::Context& context, const ring::Message& message) {
    context.send(message.sender, message.payload);
  }
};

/// Flags on the GPU or the host, one for each direction. Their addresses change from turn to turn,
/// as a ring's do, since the distance to a line's slice of the L2 varies.
struct Flags {
  static constexpr unsigned kWords = 2 * 64 * 16;
  [[nodiscard]] WEFT_HOST_DEVICE Word& at(unsigned side, Word turn) const {
    return words[(side * 64 + turn % 64) * 16];
  }
  Word* words;
};

/// Side 0 starts each turn, and reports the time.
template <cuda::thread_scope Reach, bool Orders>
__global__ void trade_flags(Flags flags, unsigned side, Symmetric<Word> elapsed_ns) {
  constexpr auto kRelaxed = cuda::memory_order_relaxed;
  Word start_ns = 0;
  for (Word turn = 1; turn <= kTurns + 1; ++turn) {
    const cuda::atomic_ref<Word, Reach> own(flags.at(side, turn));
    const cuda::atomic_ref<Word, Reach> other(flags.at(1 - side, turn));
    if (side == 0) other.store(turn, Orders ? cuda::memory_order_release : kRelaxed);
    poll_until([&] { return own.load(Orders ? cuda::memory_order_acquire : kRelaxed) == turn; });
    if (side == 1) other.store(turn, Orders ? cuda::memory_order_release : kRelaxed);
    if (turn == 1) start_ns = layer::now_ns();
  }
  if (side == 0) elapsed_ns.store(0, layer::now_ns() - start_ns);
}

inline double per_turn_us(Word elapsed_ns) {
  return static_cast<double>(elapsed_ns) / 1000 / kTurns;
}

inline void round_trip_between_kernels(Pe& pe) {
  ring::Graph graph;
  graph.add(0, "ping", 0, Ping{});
  graph.add(1, "echo", 0, Echo{});
  graph.connect(0, 1);
  graph.connect(1, 0);
  graph.connect(0, ring::kHost);
  const double us = median_of([&] {
    ring::Actors actors(pe, graph);
    actors.start();
    const auto elapsed_ns = actors.receive().as<Word>();
    actors.stop();
    require(actors.state<Ping>(0).right == kTurns + 1, "each message comes back whole");
    return per_turn_us(elapsed_ns);
  });

  const auto bare_us = [&](auto kernel) {
    return median_of([&] {
      const auto words = pe.allocate<Word>(Flags::kWords);
      const auto elapsed_ns = pe.allocate<Word>(1);
      ring::Together both(pe);
      for (unsigned side = 0; side < 2; ++side) {
        both.add(kernel, {1, 1}, Flags{pe.pointer(words, 0)}, side, elapsed_ns);
      }
      both.start();
      both.wait();
      return per_turn_us(pe.copy_out(elapsed_ns, 1)[0]);
    });
  };
  report("round trip between kernels", "us", us,
         bare_us(trade_flags<cuda::thread_scope_device, true>));
  report("the same, beside a flag that orders nothing", "us", us,
         bare_us(trade_flags<cuda::thread_scope_device, false>));
}

inline void round_trip_from_the_host(Pe& pe) {
  ring::Graph graph;
  graph.add(0, "echo", 0, Echo{});
  graph.connect(ring::kHost, 0);
  graph.connect(0, ring::kHost);
  const auto time_turns = [&](auto trade) {
    trade(1);
    const double start_us = pe.now_us();
    for (Word turn = 2; turn <= kTurns + 1; ++turn) trade(turn);
    return (pe.now_us() - start_us) / kTurns;
  };
  const double us = median_of([&] {
    ring::Actors actors(pe, graph);
    actors.start();
    return time_turns([&](Word turn) {
      actors.send(0, payload_of(turn));
      if (!is_payload_of(turn, actors.receive().payload)) require(false, "it comes back whole");
    });
  });

  // It needs no fence, and is quicker without.
  const double bare_us = median_of([&] {
    const auto memory = pe.map_host_memory(Flags::kWords * sizeof(Word));
    const Flags flags{reinterpret_cast<Word*>(memory.get())};
    pe.launch(trade_flags<cuda::thread_scope_system, false>, {1, 1}, flags, 1, {});
    const double mean_us = time_turns([&](Word turn) {
      std::atomic_ref(flags.at(1, turn)).store(turn, std::memory_order_release);
      for (unsigned spins = 1; std::atomic_ref(flags.at(0, turn)).load() != turn; ++spins) {
        if (spins % (1U << 24U) == 0) require(!pe.is_idle(), "the kernel answers");
      }
    });
    pe.synchronize();
    return mean_us;
  });
  report("round trip from the host", "us", us, bare_us);
}

/// What the parties of a barrier share. Each counts its turns, and must find that its neighbour has
/// got as far.
struct Meeting {
  template <class Wait>
  WEFT_DEVICE void attend(unsigned party, Global<Word> neighbour, Wait wait) const {
    bool is_right = wait();
    const Word start_ns = layer::now_ns();
    for (Word turn = 1; turn <= kTurns; ++turn) {
      const bool checks = threadIdx.x == 0 && turn % 64 == 0;
      if (checks) turns.atomic_store(16 * party, turn);
      is_right &= wait();
      if (checks) is_right &= neighbour.atomic_load() == turn;
    }
    if (!is_right) wrong.atomic_store(0, 1);
    if (party == 0 && threadIdx.x == 0) elapsed_ns.store(0, layer::now_ns() - start_ns);
  }

  Meeting(Pe& pe, unsigned parties)
      : turns(pe.allocate<Word>(16 * parties)),
        wrong(pe.allocate<Word>(1)),
        elapsed_ns(pe.allocate<Word>(1)) {}

  [[nodiscard]] double result_us(Pe& pe) const {
    pe.barrier();
    require(pe.copy_out(wrong, 1)[0] == 0, "no party passes a barrier too soon");
    return per_turn_us(pe.copy_out(elapsed_ns, 1)[0]);
  }

  Symmetric<Word> turns;
  Symmetric<Word> wrong;
  Symmetric<Word> elapsed_ns;
};

__global__ void meet_kernels(Meeting meeting, ring::GpuBarrier barrier, unsigned first) {
  const unsigned party = first + blockIdx.x;
  meeting.attend(party, meeting.turns + 16 * ((party + 1) % barrier.parties()), [&] {
    return barrier.wait<kBlock>(party, kTimeoutNs) == ring::BarrierState::kActive;
  });
}

__global__ void meet_grid(Meeting meeting) {
  meeting.attend(blockIdx.x, meeting.turns + 16 * ((blockIdx.x + 1) % gridDim.x), [] {
    cooperative_groups::this_grid().sync();
    return true;
  });
}

/// A block of 256 threads for each multiprocessor, in four kernels or in one.
inline void barrier_between_kernels(Pe& pe) {
  const unsigned blocks = multiprocessors(pe) / 4;
  const double us = median_of([&] {
    const Meeting meeting(pe, 4 * blocks);
    const auto barrier = ring::make_barrier<ring::Reach::kGpu>(pe, 4 * blocks);
    ring::Together all(pe);
    for (unsigned i = 0; i < 4; ++i)
      all.add(meet_kernels, {blocks, 256}, meeting, barrier, i * blocks);
    all.start();
    all.wait();
    return meeting.result_us(pe);
  });
  const double bare_us = median_of([&] {
    const Meeting meeting(pe, 4 * blocks);
    pe.launch(meet_grid, {.grid = 4 * blocks, .block = 256, .collective = true}, meeting);
    return meeting.result_us(pe);
  });
  report("barrier between kernels", "us", us, bare_us);
}

template <bool HasTimeout>
__global__ void meet_pes(Meeting meeting, ring::JobBarrier barrier) {
  meeting.attend(0, meeting.turns.on((my_pe() + 1) % n_pes()), [&] {
    if (HasTimeout) return barrier.wait<kBlock>(my_pe(), kTimeoutNs) == ring::BarrierState::kActive;
    weft::barrier<kBlock>();
    return true;
  });
}

/// A block of each PE. The ceiling is the team's own barrier, which cannot time out.
inline void barrier_across_pes(Pe& pe) {
  const auto time_of = [&](auto kernel) {
    return median_of([&] {
      const Meeting meeting(pe, 1);
      pe.launch(kernel, {1, 256}, meeting, ring::make_barrier<ring::Reach::kJob>(pe, pe.size()));
      return std::ranges::max(pe.all_gather(std::vector{meeting.result_us(pe)}));
    });
  };
  const double us = time_of(meet_pes<true>);
  const double bare_us = time_of(meet_pes<false>);
  if (pe.rank() == 0) report("barrier across PEs", "us", us, bare_us);
}

}  // namespace weft::ring_benchmark
