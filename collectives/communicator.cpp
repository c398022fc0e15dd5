#include "weft/collectives/communicator.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "checks.h"
#include "dispatch.h"
#include "dispatcher.h"
#include "kernels.h"
#include "planner.h"
#include "vendor.h"
#include "weft/runtime/plugins.h"
#include "weft/system/error.h"

namespace weft {

using collectives::Plan;
using collectives::Planner;

namespace {

constexpr std::uint64_t kUsualWorkspaceBytes = std::uint64_t{64} << 20U;
/// The end of the workspace, through which members hand each other a few bytes.
constexpr std::uint64_t kNoteBytes = 1024;
constexpr std::uint64_t kWorkspaceAlignment = 256;
constexpr std::uint64_t kProbeBytes = std::uint64_t{1} << 20U;
/// On a real machine, the median of so many counts.
constexpr std::size_t kProbes = 5;

/// The caller's rank among `members`, or -1.
int check_members(const Pe& pe, std::span<const int> members) {
  std::vector<bool> is_taken(pe.size());
  for (const int member : members) {
    if (member < 0 || member >= pe.size()) {
      throw InputError(fmt::format("a communicator names PE {}, but the PEs are 0 to {}", member,
                                   pe.size() - 1));
    }
    if (is_taken[member]) throw InputError(fmt::format("a communicator names PE {} twice", member));
    is_taken[member] = true;
  }
  if (!is_taken[pe.rank()]) return -1;
  return static_cast<int>(std::ranges::find(members, pe.rank()) - members.begin());
}

Communicator::Workspace allocate_workspace(Pe& pe, std::uint64_t bytes) {
  if (bytes == 0) bytes = Communicator::default_workspace_bytes(pe);
  return {pe.allocate<std::byte>(bytes), bytes};
}

std::span<const int> members_of(Pe& pe, Team team) {
  if (team == Team::kNone || !pe.members(team).empty()) return pe.members(team);
  throw InputError(
      fmt::format("PE {} has no team {} for a communicator", pe.rank(), static_cast<int>(team)));
}

}  // namespace

class [[gnu::visibility("hidden")]] Communicator::State {
 public:
  State(Pe& own, std::span<const int> pes, Workspace memory)
      : pe(own), members(pes.begin(), pes.end()), rank(check_members(own, pes)), workspace(memory) {
    if (rank < 0) return;
    const auto size = static_cast<int>(members.size());
    if (workspace.bytes < least_workspace_bytes(size) ||
        workspace.memory.address() % kWorkspaceAlignment != 0) {
      throw InputError(fmt::format(
          "a communicator of {} members needs a workspace of at least {} bytes, aligned to {}; it "
          "has {} bytes",
          size, least_workspace_bytes(size), kWorkspaceAlignment, workspace.bytes));
    }
    pe.check(workspace.memory, workspace.bytes);
    shape = collectives::find_shape(members, pe.topology(), pe.cluster_size());
    planner.emplace(shape, rank, collectives::find_regularity(members, pe.topology(), pe.rank()),
                    pe.topology().bulk, workspace.memory.address(), workspace.bytes - kNoteBytes);
    dispatcher_.emplace(pe, shape);
    write_members();
    load_kernels();
  }

  [[nodiscard]] Algorithm choose(const Call& call, bool may_be_vendor = true) const {
    if (call.algorithm != Algorithm::kAuto) return call.algorithm;
    return dispatcher_ ? dispatcher_->choose(call, may_be_vendor) : Algorithm::kDirect;
  }

  [[nodiscard]] std::string why_not(const Call& call) const {
    const Algorithm algorithm = choose(call);
    if (algorithm == Algorithm::kVendor) return collectives::Vendor::why_not(pe, call);
    return collectives::why_not(call.collective, algorithm, shape);
  }

  /// Checks the call, and returns it with a definite algorithm.
  [[nodiscard]] Call settle(Call call) const {
    collectives::check_call(pe, call, rank, shape.size);
    call.algorithm = choose(call);
    const std::string reason = why_not(call);
    if (reason.empty()) return call;
    if (call.algorithm == Algorithm::kVendor) throw UnavailableError(reason);
    throw InputError(reason);
  }

  void enqueue(const Call& unsettled, Stream stream) {
    const Call call = settle(unsettled);
    if (call.algorithm != Algorithm::kVendor) {
      return launch_(pe, planner->plan(call, most_lanes), stream);
    }
    if (!vendor_) {
      pe.synchronize(stream);  // What follows uses the PE's own.
      vendor_ = collectives::Vendor::open(pe, members, [this](auto bytes) { broadcast(bytes); });
    }
    vendor_->enqueue(call, stream);
  }

  LinkLoad observe_load(Stream stream) {
    const collectives::Layout& layout = planner->layout();
    const std::uint64_t bytes = std::min(kProbeBytes, layout.window_bytes / 2);
    const Symmetric<std::byte> window(layout.window);  // Free between calls.
    const int step = shape.nodes() > 1 ? shape.group : 1;
    const int peer = members[(rank + shape.size - step) % shape.size];
    std::vector<double> times_us(pe.topology().is_simulated ? 1 : kProbes);
    meet(stream);
    for (double& time_us : times_us) {
      const Event start = pe.record(stream);
      pe.get(window, window + bytes, bytes, peer, stream);
      const Event end = pe.record(stream);
      pe.synchronize(end);
      time_us = pe.elapsed_us(start, end);
    }
    std::ranges::sort(times_us);
    const auto own_ns = static_cast<std::uint64_t>(times_us[times_us.size() / 2] * 1e3);
    const double probe_us = static_cast<double>(add_up(own_ns, stream)) / 1e3 / shape.size;
    return {probe_us, dispatcher_->note_probe(probe_us, bytes == kProbeBytes)};
  }

  Pe& pe;
  const std::vector<int> members;
  int rank;
  const Workspace workspace;
  collectives::Shape shape;
  std::optional<Planner> planner;
  unsigned most_lanes = std::numeric_limits<unsigned>::max();

 private:
  void write_members() {
    std::vector<int> entries = members;
    const Topology& topology = pe.topology();
    for (int& entry : entries) {
      if (!collectives::share_a_clique(topology, entry, pe.rank())) entry = ~entry;
    }
    pe.copy_in(Symmetric<int>(planner->layout().members), entries);
  }

  void load_kernels() {
    const bool is_cuda = pe.topology().runs_cuda;
    launch_ = reinterpret_cast<collectives::FindLauncher>(
        find_in_module(is_cuda ? "weft-collective-kernels-cuda" : "weft-collective-kernels-fiber",
                       collectives::kLauncherSymbol))();
    if (!is_cuda) return;
    // CUDA may load a kernel at its first launch, and then wait for kernels that wait for us.
    // These plans have no lanes, and there is one for each Code of kernel.h.
    launch_(pe, {.engine = collectives::Engine::kLetters}, {});
    launch_(pe, {.engine = collectives::Engine::kDirect, .shares_destination = true}, {});
    launch_(pe, {.engine = collectives::Engine::kDirect}, {});
    launch_(pe, {.engine = collectives::Engine::kRing}, {});
    pe.synchronize();
  }

  [[nodiscard]] Symmetric<std::uint64_t> last_words() const {
    return Symmetric<std::uint64_t>(workspace.memory.address(workspace.bytes / 8 * 8 - 16));
  }

  /// Returns once every member has come.
  void meet(Stream stream) {
    Call nothing{Collective::kAllReduce, last_words(), last_words(), 1, DataType::kUint64};
    nothing.algorithm = collectives::choose_by_rule(nothing, shape);
    enqueue(nothing, stream);
    pe.synchronize(stream);
  }

  /// With atomics, which carry their values in a simulation without payloads too. The members must
  /// meet between two calls.
  std::uint64_t add_up(std::uint64_t own, Stream stream) {
    pe.atomic(AtomicOp::kAdd, last_words() + 1, own, members.front());
    meet(stream);
    const std::uint64_t total = pe.atomic(AtomicOp::kAdd, last_words() + 1, 0, members.front());
    return total - std::exchange(added_up_, total);
  }

  void broadcast(std::span<std::byte> bytes) {
    const Symmetric<std::byte> note = workspace.memory + (workspace.bytes - kNoteBytes);
    pe.copy_in(note, bytes);
    enqueue({Collective::kBroadcast, note, note, bytes.size(), DataType::kUint8, Reduction::kSum, 0,
             Algorithm::kTree},
            {});
    std::ranges::copy(pe.copy_out(note, bytes.size()), bytes.begin());
  }

  collectives::LaunchPlan launch_ = nullptr;
  std::uint64_t added_up_ = 0;
  std::optional<collectives::Dispatcher> dispatcher_;
  std::unique_ptr<collectives::Vendor> vendor_;
};

Communicator::Communicator(Pe& pe, Team team, std::uint64_t workspace_bytes)
    : Communicator(pe, members_of(pe, team), allocate_workspace(pe, workspace_bytes)) {}

Communicator::Communicator(Pe& pe, std::span<const int> members, Workspace workspace)
    : state_(std::make_unique<State>(pe, members, workspace)) {}

Communicator::~Communicator() = default;

std::uint64_t Communicator::default_workspace_bytes(Pe& pe) {
  const std::uint64_t share = pe.topology().heap_limit_bytes / 4;
  return std::max(std::min(kUsualWorkspaceBytes, share / kWorkspaceAlignment * kWorkspaceAlignment),
                  least_workspace_bytes(pe.size()));
}

std::uint64_t Communicator::least_workspace_bytes(int members) {
  return Planner::least_workspace_bytes(members) + kNoteBytes;
}

void Communicator::wipe() {
  State& state = *state_;
  if (std::exchange(state.rank, -1) < 0) return;
  // Another team's flags may lie where this one had data.
  state.pe.clear(state.workspace.memory, state.workspace.bytes);
}

int Communicator::rank() const { return state_->rank; }
int Communicator::size() const { return static_cast<int>(state_->members.size()); }
Communicator::Workspace Communicator::workspace() const { return state_->workspace; }

// One block is no lane, but looks for disagreement.
void Communicator::limit_blocks(unsigned blocks) { state_->most_lanes = std::max(blocks, 2U) - 1; }

void Communicator::enqueue(const Call& call, Stream stream) { state_->enqueue(call, stream); }
std::string Communicator::why_not(const Call& call) const { return state_->why_not(call); }
Algorithm Communicator::choose(const Call& call) const { return state_->choose(call); }

Communicator::LinkLoad Communicator::observe_load(Stream stream) {
  if (rank() >= 0) return state_->observe_load(stream);
  throw InputError(fmt::format("PE {} observes the load of a communicator of which it is no member",
                               state_->pe.rank()));
}

Plan Communicator::plan_for_block(const Call& call) const {
  Call own = call;
  own.algorithm = state_->choose(call, /*may_be_vendor=*/false);
  if (own.algorithm == Algorithm::kVendor)
    throw InputError("a kernel cannot call the vendor's library");
  own = state_->settle(own);
  return state_->planner->plan(own, 1);
}

}  // namespace weft
