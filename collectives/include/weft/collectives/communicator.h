#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "weft/collectives/call.h"
#include "weft/collectives/plan.h"
#include "weft/runtime/pe.h"

namespace weft {

/// Runs collectives among some PEs. docs/collectives.md describes the algorithms.
///
/// Every member makes the same calls in the same order. A communicator's calls must run one after
/// another: in one stream, or ordered by events. Those of different communicators may overlap.
class [[gnu::visibility("default")]] Communicator {
 public:
  /// Symmetric memory that holds flags, and data on its way. More of it takes fewer rounds.
  struct Workspace {
    Symmetric<std::byte> memory;
    std::uint64_t bytes = 0;
  };

  /// Collective over the whole job, since it allocates its workspace; zero bytes ask for the
  /// default. PEs may pass different teams that have no member in common, or Team::kNone.
  explicit Communicator(Pe& pe, Team team = Team::kWorld, std::uint64_t workspace_bytes = 0);

  /// Involves no other PE. `members` are PEs in the order of their ranks. All of them pass the same
  /// workspace, which must be as allocate() or wipe() left it before any of them makes a call.
  Communicator(Pe& pe, std::span<const int> members, Workspace workspace);

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  /// Waits for nothing and frees nothing: Pe::free() takes workspace().memory.
  ~Communicator();

  [[nodiscard]] static std::uint64_t default_workspace_bytes(Pe& pe);
  /// The least that serves any team of `members` PEs.
  [[nodiscard]] static std::uint64_t least_workspace_bytes(int members);

  /// Readies this PE's copy of the workspace for another communicator, and ends this one. Every
  /// member's calls must have ended.
  void wipe();

  [[nodiscard]] int rank() const;  ///< -1 if this PE is no member.
  [[nodiscard]] int size() const;
  [[nodiscard]] Workspace workspace() const;

  /// Later calls take at most this many blocks, or two if that is more, and so leave
  /// multiprocessors to other kernels. Every member gives the same number, between the same two
  /// calls.
  void limit_blocks(unsigned blocks);

  /// Queues a call, which a CUDA graph can capture. Its result is there for what follows in the
  /// stream, and its buffers are then free. Throws InputError for a call that makes no sense, and
  /// UnavailableError if `vendor` is not there.
  void enqueue(const Call& call, Stream stream = {});

  /// Why the call's algorithm cannot run it here. Empty if it can.
  [[nodiscard]] std::string why_not(const Call& call) const;
  /// The call's algorithm, or the one that `auto` stands for. Every member gets the same.
  [[nodiscard]] Algorithm choose(const Call& call) const;

  struct LinkLoad {
    double probe_us = 0;  ///< The members' mean time for a get from the node before theirs.
    double load = 0;      ///< The share of it that idle links would save.
  };
  /// Collective, and waits for the stream: times a probe. `auto` assumes that load from now on.
  /// Every member gets the same.
  LinkLoad observe_load(Stream stream = {});

  /// The call, for one block of a kernel to make any number of times with
  /// weft/collectives/kernel.h's run().
  [[nodiscard]] collectives::Plan plan_for_block(const Call& call) const;

  // The same as enqueue() with `auto`. Each buffer is a Symmetric<T> or a pointer to T.

  template <class To, class From>
  void all_gather(To destination, From source, std::uint64_t count, Stream stream = {}) {
    enqueue(moving(Collective::kAllGather, destination, source, count), stream);
  }
  template <class To, class From>
  void all_to_all(To destination, From source, std::uint64_t count, Stream stream = {}) {
    enqueue(moving(Collective::kAllToAll, destination, source, count), stream);
  }
  template <class To, class From>
  void broadcast(To destination, From source, std::uint64_t count, int root, Stream stream = {}) {
    Call call = moving(Collective::kBroadcast, destination, source, count);
    call.root = root;
    enqueue(call, stream);
  }
  template <class Op = Sum, class To, class From>
  void reduce_scatter(To destination, From source, std::uint64_t count, Stream stream = {}) {
    enqueue(reducing<Op>(Collective::kReduceScatter, destination, source, count), stream);
  }
  template <class Op = Sum, class To, class From>
  void all_reduce(To destination, From source, std::uint64_t count, Stream stream = {}) {
    enqueue(reducing<Op>(Collective::kAllReduce, destination, source, count), stream);
  }

 private:
  class State;

  template <class T>
  static T element_of(Symmetric<T>);
  template <class T>
  static T element_of(const T*);

  /// Elements that are no numbers count as their bytes.
  template <class To, class From>
  static Call moving(Collective collective, To destination, From source, std::uint64_t count) {
    using T = decltype(element_of(destination));
    static_assert(std::is_same_v<T, decltype(element_of(source))>);
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double)) {
      return {collective, destination, source, count, data_type_of<T>()};
    } else {
      return {collective, destination, source, Symmetric<T>::bytes_of(count)};
    }
  }
  template <class Op, class To, class From>
  static Call reducing(Collective collective, To destination, From source, std::uint64_t count) {
    using T = decltype(element_of(destination));
    static_assert(std::is_same_v<T, decltype(element_of(source))>);
    return {collective, destination, source, count, data_type_of<T>(), Op::kCode};
  }

  std::unique_ptr<State> state_;
};

}  // namespace weft
