#pragma once
#include <algorithm>
#include <functional>
#include <string>

#include "../runtime/conformance/expect.h"
#include "ordinary_memory.h"
#include "reference.h"
#include "weft/collectives/communicator.h"
#include "weft/runtime/names.h"

namespace weft::conformance {

/// Where a trial's buffers are.
struct Placement {
  bool symmetric_source = true;
  bool symmetric_destination = true;
  bool in_place = false;
  unsigned source_shift = 0;  ///< In elements.
  unsigned destination_shift = 0;
};
inline constexpr Placement kSymmetric{};
inline constexpr Placement kOrdinary{false, false};

/// All but `vendor`.
inline std::vector<Algorithm> own_algorithms() {
  std::vector<Algorithm> all;
  for (std::size_t index = 0; index < kAlgorithmNames.size(); ++index) {
    if (static_cast<Algorithm>(index) != Algorithm::kVendor)
      all.push_back(static_cast<Algorithm>(index));
  }
  return all;
}

/// Makes calls with fresh data and checks them. Members never meet in between, so a call that reads
/// or writes too early or too late spoils another's data.
class Rig {
 public:
  /// Collective over the job. Each buffer may have up to `bytes`.
  Rig(Pe& pe, Communicator& members, std::size_t bytes)
      : pe_(pe),
        members_(members),
        half_((bytes + 4 * kMargin) / kMargin * kMargin),
        symmetric_(pe.allocate<std::byte>(2 * half_)),
        ordinary_(2 * half_) {}

  /// `make` makes the call, whose buffers are set, in place of enqueue().
  void check(Call call, const Placement& where, const std::function<void(const Call&)>& make = {}) {
    prepare(call, where);
    make ? make(call) : members_.enqueue(call);
    verify();
  }

  /// Every one of Weft's algorithms that can run the call.
  void check_algorithms(Call call, const Placement& where) {
    for (const Algorithm algorithm : own_algorithms()) {
      if (algorithm == Algorithm::kAuto) continue;
      call.algorithm = algorithm;
      if (members_.why_not(call).empty()) check(call, where);
    }
  }

  /// Fills the source, poisons the destination and its margins, and sets the call's buffers.
  void prepare(Call& call, const Placement& where) {
    const Bytes source = source_of(call, members_.rank(), members_.size(), ++seed_);
    const Bytes result = result_of(call, members_.rank(), members_.size(), seed_);
    const std::size_t own = call.count * size_of(call.type) * members_.rank();
    const std::size_t start = kMargin + std::size_t{where.destination_shift} * size_of(call.type);
    const std::size_t to = start + (where.in_place && result.size() < source.size() ? own : 0);
    const std::size_t from =
        where.in_place ? start + (source.size() < result.size() ? own : 0)
                       : half_ + kMargin + std::size_t{where.source_shift} * size_of(call.type);

    expected_.assign(start + std::max(source.size(), result.size()) + kMargin, std::byte{0xa5});
    if (where.in_place) std::ranges::copy(source, &expected_[from]);
    is_symmetric_ = where.symmetric_destination;
    write(is_symmetric_, 0, expected_);
    if (!where.in_place) write(where.symmetric_source, from, source);
    std::ranges::copy(result, &expected_[to]);

    call.destination = buffer(is_symmetric_, to);
    call.source = buffer(where.symmetric_source, from);
    claim_ = std::string(name_of(call.collective)) + " by " + std::string(name_of(call.algorithm)) +
             " of " + std::to_string(call.count) + " " + std::string(name_of(call.type)) + " (" +
             std::string(name_of(call.reduction)) + ") from " + kind_of(where.symmetric_source) +
             " to " + kind_of(is_symmetric_) + (where.in_place ? " in place" : "") +
             " is right, but for byte ";
  }

  void verify() {
    pe_.synchronize();
    Bytes found(expected_.size());
    if (is_symmetric_) {
      found = pe_.copy_out(symmetric_, found.size());
    } else {
      OrdinaryMemory::copy(found.data(), ordinary_.start(), found.size());
    }
    const auto wrong = std::ranges::mismatch(found, expected_).in1;
    expect(pe_, wrong == found.end(), claim_ + std::to_string(wrong - found.begin()));
  }

 private:
  static constexpr std::size_t kMargin = 256;

  static std::string kind_of(bool is_symmetric) { return is_symmetric ? "symmetric" : "ordinary"; }

  Buffer buffer(bool is_symmetric, std::size_t at) {
    return is_symmetric ? Buffer(symmetric_ + at) : Buffer(ordinary_.start() + at);
  }

  void write(bool is_symmetric, std::size_t at, const Bytes& bytes) {
    if (is_symmetric) return pe_.copy_in(symmetric_ + at, bytes);
    if (!bytes.empty()) OrdinaryMemory::copy(ordinary_.start() + at, bytes.data(), bytes.size());
  }

  Pe& pe_;
  Communicator& members_;
  std::size_t half_;
  Symmetric<std::byte> symmetric_;
  OrdinaryMemory ordinary_;
  std::uint64_t seed_ = 0;
  bool is_symmetric_ = false;
  Bytes expected_;
  std::string claim_;
};

inline constexpr std::array<Collective, 5> kCollectives = {
    Collective::kAllGather, Collective::kReduceScatter, Collective::kAllReduce,
    Collective::kBroadcast, Collective::kAllToAll};

/// A call whose buffers are yet to be set.
inline Call call_of(Collective collective, std::uint64_t count, DataType type = DataType::kInt32,
                    Reduction reduction = Reduction::kSum) {
  return {.collective = collective, .count = count, .type = type, .reduction = reduction};
}

/// The same, with a largest buffer of about `bytes`, and a count that is odd.
inline Call call_of_size(Collective collective, std::size_t bytes, int members) {
  const bool has_parts =
      collective != Collective::kAllReduce && collective != Collective::kBroadcast;
  Call call = call_of(collective, (bytes / 4 / (has_parts ? members : 1) - 1) | 1U);
  call.root = members / 2;
  return call;
}

}  // namespace weft::conformance
