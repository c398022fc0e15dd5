#pragma once
#include <cstddef>
#include <cstdint>

#include "weft/gpu_model/access.h"
#include "weft/gpu_model/host_memory.h"
#include "weft/gpu_model/tag_array.h"
#include "weft/system/system.h"

namespace weft::sim {

/// A compute unit's L1: virtually tagged lines whose sectors are valid one by one. Writes go
/// through and allocate nothing. No hardware keeps it coherent.
class L1Cache {
 public:
  L1Cache(const System::Cache& shape, Arena& arena)
      : lines_(shape.size_bytes / kLineBytes, shape.ways, arena),
        data_(static_cast<std::byte*>(arena.allocate(lines_.size() * kLineBytes))) {}

  struct Found {
    const std::byte* data = nullptr;  ///< The line's bytes on a hit.
    bool other_sectors = false;       ///< A miss, though some of the line is valid.
    bool prefetched = false;          ///< The first hit since a prefetch brought the line.
  };

  /// It hits if all of `bytes` are valid.
  Found read(std::uint64_t line, ByteMask bytes) {
    State* const state = lines_.find(line / kLineBytes);
    if (state == nullptr || state->epoch != epoch_) return {};
    if ((bytes & ~state->valid) != 0) return {.other_sectors = state->valid != 0};
    const bool prefetched = state->prefetched;
    state->prefetched = false;
    return {.data = data_of(*state), .prefetched = prefetched};
  }

  /// Whether any of the line is valid. This is no use of it.
  [[nodiscard]] bool holds(std::uint64_t line) const {
    const State* const state = lines_.peek(line / kLineBytes);
    return state != nullptr && state->epoch == epoch_ && state->valid != 0;
  }

  /// Makes `bytes` valid, and returns the line for the caller to put them in.
  std::byte* fill(std::uint64_t line, ByteMask bytes, bool prefetched = false) {
    State* state = lines_.find(line / kLineBytes);
    if (state != nullptr && state->epoch == epoch_) {
      bytes |= state->valid;
    } else if (state == nullptr) {
      state = &lines_.replace(line / kLineBytes);
    }
    *state = {.valid = bytes, .epoch = epoch_, .prefetched = prefetched};
    return data_of(*state);
  }

  void write(std::uint64_t line, ByteMask bytes, const std::byte* data) {
    if (const State* const state = lines_.find(line / kLineBytes)) {
      copy_masked(data_of(*state), data, bytes);
    }
  }

  void invalidate(std::uint64_t line) {
    if (State* const state = lines_.find(line / kLineBytes)) state->valid = 0;
  }

  void prefetch(std::uint64_t line) const { lines_.prefetch(line / kLineBytes); }

  void invalidate_all() { ++epoch_; }

  /// Changes at each invalidate_all(). A fill requested in an earlier epoch must be dropped.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

 private:
  struct State {
    ByteMask valid = 0;
    std::uint64_t epoch : 63 = 0;
    bool prefetched : 1 = false;
  };

  [[nodiscard]] std::byte* data_of(const State& state) const {
    return &data_[lines_.index_of(state) * kLineBytes];
  }

  TagArray<State> lines_;
  std::byte* data_;
  std::uint64_t epoch_ = 0;
};

}  // namespace weft::sim
