#pragma once
// Barriers whose parties all agree on how each generation ended.
#include <cstdint>

#include "weft/device/ring/words.h"

namespace weft::ring {

inline constexpr unsigned kMostParties = 65'535;

/// Once it is not active, a barrier stays so.
enum class BarrierState : std::uint8_t { kActive, kTimedOut, kFailed };

/// Where a barrier's parties may be.
enum class Reach : std::uint8_t { kBlock, kGpu, kJob };

namespace detail {

/// One word decides. From its lowest bit it has the state (2 bits), the parity of the generation in
/// which that was set (1), arrivals (16) and the generation. Party 0 adds so much that the last
/// arrival carries into the generation. A party whose time is up sets the state with a
/// compare-and-swap, which fails if that carry came first.
struct BarrierWord {
  static constexpr unsigned kStateBits = 3;
  static constexpr unsigned kParityBit = 2;
  static constexpr unsigned kArrival = 1U << 3U;
  static constexpr unsigned kGenerationBit = 19;

  [[nodiscard]] WEFT_DEVICE BarrierState state() const {
    return static_cast<BarrierState>(bits & kStateBits);
  }
  [[nodiscard]] WEFT_DEVICE unsigned parity() const { return bits >> kGenerationBit & 1U; }
  [[nodiscard]] WEFT_DEVICE bool is_undecided(unsigned own_parity) const {
    return (bits & (kStateBits | 1U << kGenerationBit)) == own_parity << kGenerationBit;
  }
  /// A slow party may find that the generation after its own has gone wrong.
  [[nodiscard]] WEFT_DEVICE BarrierState outcome(unsigned own_parity) const {
    return (bits >> kParityBit & 1U) == own_parity ? state() : BarrierState::kActive;
  }
  [[nodiscard]] WEFT_DEVICE std::uint64_t broken(BarrierState how) const {
    return bits | static_cast<unsigned>(how) | parity() << kParityBit;
  }

  std::uint64_t bits;
};

}  // namespace detail

/// A handle that weft/ring/barrier.h or block_barrier() makes. Every party must be resident.
template <Reach Where>
class Barrier {
  using Word = detail::BarrierWord;

 public:
  Barrier() = default;
  /// `word` starts as zero. For kJob, it is the copy on PE `home` that counts.
  WEFT_HOST_DEVICE Barrier(std::uint64_t word, unsigned parties, int home = 0)
      : word_(word), parties_(parties), home_(home) {}

  /// The calling thread, warp or block arrives as number `party`: from 0, and each once. kActive
  /// says that all came in time, and that the caller sees what they wrote before. All get the same
  /// answer.
  template <Scope S = kThread>
  [[nodiscard]] WEFT_DEVICE BarrierState wait(unsigned party, std::uint64_t timeout_ns) const {
    device::Group<S>::sync();
    BarrierState state{};
    if (device::Group<S>::rank() == 0) state = arrive_and_wait(party, timeout_ns);
    if constexpr (S == kWarp) {
      __syncwarp();
      return static_cast<BarrierState>(__shfl_sync(~0U, static_cast<int>(state), 0));
    } else if constexpr (S == kBlock) {
      // The next call's first meeting keeps its leader from writing too soon.
      BarrierState& told = shared<BarrierState, Barrier>();
      if (device::layer::thread_rank() == 0) told = state;
      __syncthreads();
      return told;
    } else {
      return state;
    }
  }

  /// Any thread in reach ends the present generation and all later ones as kFailed, unless they
  /// have timed out.
  WEFT_DEVICE void fail() const {
    for (Word word = look(); word.state() == BarrierState::kActive; word = look()) {
      replace(word, word.broken(BarrierState::kFailed));
    }
  }

  [[nodiscard]] WEFT_DEVICE BarrierState state() const { return look().state(); }
  [[nodiscard]] WEFT_HOST_DEVICE unsigned parties() const { return parties_; }
  /// For Pe::free(), or Pe::clear() of one word on every PE, which makes it active again.
  [[nodiscard]] Signal memory() const { return Signal(word_); }

 private:
  [[nodiscard]] WEFT_DEVICE BarrierState arrive_and_wait(unsigned party,
                                                         std::uint64_t timeout_ns) const {
    constexpr unsigned kTurnsPerLook = 16;
    if (party >= parties_) fail();
    const Word before = add((party == 0 ? kMostParties + 2 - parties_ : 1) * Word::kArrival);
    if (before.state() != BarrierState::kActive) return before.state();
    const unsigned parity = before.parity();
    const std::uint64_t start_ns = device::layer::now_ns();
    Word word = look();
    for (unsigned turns = 1; word.is_undecided(parity); ++turns) {
      if (device::layer::now_ns() - start_ns > timeout_ns) {
        replace(word, word.broken(BarrierState::kTimedOut));
      } else if (turns % kTurnsPerLook == 0 && device::layer::job_has_failed()) {
        return BarrierState::kFailed;
      } else {
        detail::relax(turns);
      }
      word = look();
    }
    if constexpr (Where == Reach::kBlock) device::layer::block_fence();
    if (goes_by_network()) fence();
    return word.outcome(parity);
  }

  [[nodiscard]] WEFT_DEVICE bool goes_by_network() const {
    return Where == Reach::kJob && device::has_network();
  }
  [[nodiscard]] WEFT_DEVICE unsigned& in_block() const {
    return *reinterpret_cast<unsigned*>(word_);
  }
  [[nodiscard]] WEFT_DEVICE Global<std::uint64_t> in_heap() const {
    return Where == Reach::kJob ? Signal(word_).on(home_) : Global<std::uint64_t>(word_);
  }

  [[nodiscard]] WEFT_DEVICE Word add(unsigned value) const {
    if constexpr (Where == Reach::kBlock) {
      device::layer::block_fence();
      return {device::layer::block_add(in_block(), value)};
    }
    if (!goes_by_network()) {
      return {device::layer::release_add < Where == Reach::kJob > (in_heap().address(), value)};
    }
    fence();
    return {in_heap().fetch_add(0, value)};
  }

  [[nodiscard]] WEFT_DEVICE Word look() const {
    if constexpr (Where == Reach::kBlock) return {device::layer::block_load(in_block())};
    if (goes_by_network()) return {detail::read_word(in_heap().address())};
    return {device::layer::acquire_word < Where == Reach::kJob > (in_heap().address())};
  }

  WEFT_DEVICE void replace(Word expected, std::uint64_t desired) const {
    if constexpr (Where == Reach::kBlock) {
      device::layer::block_compare_exchange(in_block(), static_cast<unsigned>(expected.bits),
                                            static_cast<unsigned>(desired));
    } else if constexpr (Where == Reach::kGpu) {
      device::layer::gpu_compare_exchange(word_, expected.bits, desired);
    } else {
      in_heap().compare_exchange(0, expected.bits, desired);
    }
  }

  std::uint64_t word_ = 0;
  unsigned parties_ = 0;
  int home_ = 0;
};

using BlockBarrier = Barrier<Reach::kBlock>;  ///< For threads or warps of one block.
using GpuBarrier = Barrier<Reach::kGpu>;      ///< For one grid, or several kernels of one PE.
using JobBarrier = Barrier<Reach::kJob>;      ///< For kernels of any PEs.
static_assert(sizeof(JobBarrier) == 16);

/// A whole block calls it, once for each Tag.
template <class Tag = void>
WEFT_DEVICE BlockBarrier block_barrier(unsigned parties) {
  struct Word {
    unsigned bits;
  };
  Word& word = shared<Word, Tag>();
  if (device::layer::thread_rank() == 0) word.bits = 0;
  __syncthreads();
  return {reinterpret_cast<std::uint64_t>(&word.bits), parties};
}

}  // namespace weft::ring
