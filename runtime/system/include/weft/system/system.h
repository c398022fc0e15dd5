#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// Which mechanisms act on trunk traffic. The default is the baseline.
struct Craft {
  bool stitch = false;
  bool pool = false;  ///< Acts only with `stitch`.
  bool trim = false;
  bool sequence = false;
  bool pack = false;   ///< Leaves no holes, so `stitch` and `pool` have nothing to do.
  bool adapt = false;  ///< Acts on `trim` and `pool`.
  bool urgent = false;

  /// The four of the NetCrafter paper.
  static constexpr Craft all() { return {true, true, true, true}; }

  /// What docs/study.md recommends.
  static constexpr Craft best();

  friend bool operator==(const Craft&, const Craft&) = default;
};

constexpr Craft Craft::best() {
  return {.trim = true, .pack = true, .adapt = true, .urgent = true};
}

/// What a read that needs one sector of a line brings into the L1, unless a switch trims it.
enum class Fill : std::uint8_t { kLine, kSector };

/// How bytes reach a peer.
enum class Transport : std::uint8_t { kAuto, kDirect, kIbgda, kProxy };

/// Who rings the NIC's doorbell.
enum class Doorbell : std::uint8_t { kAuto, kGpu, kCpu };

/// What carries the network's requests on `cpu` and `gpu`.
enum class NicProvider : std::uint8_t { kAuto, kVerbs, kMpi, kModel };

/// What goes wrong with PE 0's requests, on any provider but a ConnectX's own queues.
enum class NicFault : std::uint8_t { kNone, kBadKey, kDeadLink, kStall };

/// A machine, as a system file describes it. The defaults are the `netcrafter` preset.
/// Each member is a key of docs/system-file.md, with its unit added to the name.
struct System {
  /// The link between a GPU and its switch, each way.
  struct Local {
    std::uint64_t bytes_per_second = 128'000'000'000;
    unsigned latency_cycles = 12;
    std::uint64_t peer_bytes_per_second = 0;  ///< To one GPU of a mesh; 0 for a switch.
    std::uint64_t twin_bytes_per_second = 0;  ///< Of a link between GPUs 2k and 2k + 1; 0 for none.
  };

  /// The link between two switches, each way.
  struct Trunk {
    std::uint64_t bytes_per_second = 16'000'000'000;
    unsigned latency_cycles = 20;
    unsigned queue_entries = 1024;  ///< The cluster queue, in flits.
    unsigned replay_flits = 96;
  };

  /// NICs and a network that join the clusters in place of trunks. Only `flow` has them.
  struct Network {
    unsigned nics = 0;                                ///< Of each cluster; 0 for trunks.
    std::uint64_t bytes_per_second = 25'000'000'000;  ///< Of a NIC, each way.
    std::uint64_t requests_per_second = 100'000'000;  ///< Of a NIC.
    std::uint64_t latency_ns = 2'000;
    std::uint64_t signal_time_ns = 0;  ///< For which a signal that follows data holds its queue.
    unsigned group_clusters = 0;       ///< Those that share one way out; 0 if nothing blocks.
    std::uint64_t group_bytes_per_second = 1'000'000'000'000;
    std::uint64_t quantum_ns = 0;  ///< How far a cluster may be simulated ahead of the others.
  };

  /// Receive buffers of a link, for each class.
  struct Buffers {
    unsigned packets = 64;
    unsigned urgent_packets = 16;
  };

  struct Pool {
    unsigned window_cycles = 32;
  };

  struct Sequence {
    std::vector<std::string> urgent = {"walk_request", "walk_response"};  ///< Packet types.
  };

  /// Synthetic traffic, which stands for a protocol that the GPUs do not have.
  struct Coherence {
    unsigned invalidate_percent = 0;  ///< Invalidations for each 100 other requests.
  };

  struct Ibgda {
    Doorbell doorbell = Doorbell::kAuto;
  };

  /// Each GPU's network interface. Its times and rates act only in simulation.
  struct Nic {
    struct Path {
      std::uint64_t latency_ns;  ///< From a doorbell to its request's first packet.
      std::uint64_t requests_per_second;
    };

    NicProvider provider = NicProvider::kAuto;
    unsigned queues_per_peer = 2;
    unsigned queue_depth = 1024;
    std::uint64_t memory_latency_ns = 500;
    std::uint64_t cpu_doorbell_latency_ns = 1000;
    Path ibgda = {.latency_ns = 11'400, .requests_per_second = 215'000'000};
    Path proxy = {.latency_ns = 7'250, .requests_per_second = 1'700'000};
  };

  struct Dispatch {
    std::string model = "auto";  ///< Or `none`, a preset's name, or a path.
  };

  struct Limits {
    std::uint64_t simulated_time_ns = 100'000'000;  ///< A simulation that gets this far has hung.
    std::uint64_t wait_ns = 30'000'000'000;         ///< Wall time of one wait on `cpu` and `gpu`.
    std::uint64_t heap_bytes = 256U << 20U;         ///< The symmetric heap of each PE.
  };

  /// What goes wrong in a simulated fabric, by seed. Each period is the mean time from one such
  /// event to the next, and 0 means never.
  struct Faults {
    unsigned corrupt_one_in = 0;  ///< Slots on the trunks.
    unsigned link_down_period_cycles = 0;
    unsigned stall_period_cycles = 0;   ///< A GPU stops taking or sending on some channels.
    unsigned policy_period_cycles = 0;  ///< Firmware gives a switch a random policy.
    unsigned reset_period_cycles = 0;
    NicFault nic = NicFault::kNone;
  };

  struct Cache {
    std::uint64_t size_bytes;
    unsigned ways;
    unsigned latency_cycles;
  };

  struct Tlb {
    unsigned entries;
    unsigned latency_cycles;
  };

  struct Dram {
    std::uint64_t bytes_per_second = 1'000'000'000'000;
    unsigned latency_cycles = 100;
  };

  /// One simulated GPU. Each compute unit has its own L1, miss registers and L1 TLB.
  struct Gpu {
    unsigned compute_units = 64;
    unsigned threads_per_unit = 256;  ///< Resident at once.
    Cache l1 = {.size_bytes = 64U << 10U, .ways = 16, .latency_cycles = 20};
    unsigned miss_registers = 32;
    Fill fill = Fill::kLine;
    unsigned prefetch_lines = 0;  ///< That follow a line which missed in the L1.
    Cache l2 = {.size_bytes = 4U << 20U, .ways = 16, .latency_cycles = 100};
    Dram dram;
    Tlb l1_tlb = {.entries = 32, .latency_cycles = 1};
    Tlb l2_tlb = {.entries = 512, .latency_cycles = 10};
    unsigned walkers = 8;
    unsigned walk_cache_entries = 32;
    std::uint64_t launch_latency_ns = 0;
  };

  unsigned clusters = 2;
  unsigned gpus_per_cluster = 2;
  std::uint64_t clock_hz = 1'000'000'000;
  unsigned flit_bytes = 16;
  Transport transport = Transport::kAuto;
  Local local;
  Trunk trunk;
  Network network;
  Buffers buffers;
  Pool pool;
  Sequence sequence;
  Coherence coherence;
  Ibgda ibgda;
  Nic nic;
  Dispatch dispatch;
  Limits limits;
  Faults faults;
  Gpu gpu;

  [[nodiscard]] unsigned gpus() const { return clusters * gpus_per_cluster; }
  [[nodiscard]] unsigned cluster_of(unsigned gpu_index) const {
    return gpu_index / gpus_per_cluster;
  }

  /// Such a machine has as many clusters as a job's PEs fill, and each is a clique.
  [[nodiscard]] bool has_network() const { return network.nics != 0; }

  /// The clock's period, to the nearest picosecond.
  [[nodiscard]] std::uint64_t period_ps() const {
    return (1'000'000'000'000 + clock_hz / 2) / clock_hz;
  }

  /// `limits.simulated_time_ns`, in cycles.
  [[nodiscard]] std::uint64_t limit_cycles() const {
    return limits.simulated_time_ns * 1000 / period_ps();
  }
};

}  // namespace weft
