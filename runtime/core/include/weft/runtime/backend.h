#pragma once
// The interface of a back end: the module weft-backend-<name>.so, with one entry point.
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weft/device/types.h"
#include "weft/runtime/paths.h"
#include "weft/runtime/settings.h"
#include "weft/system/recording.h"
#include "weft/system/system.h"

namespace weft {

class Pe;

struct Job {
  System system;  ///< Its `limits` size the heaps and bound the waits.
  Craft craft;
  /// PE p sits on GPU p of `system`. Under a launcher this must be the number of processes.
  int pes = 1;
  std::uint64_t seed = 1;
  Recording recording{};  ///< Only simulated back ends make one.
  Settings settings{};
  bool started_itself = false;  ///< Through init(), so no system file has set its limits.
  bool payloads = true;         ///< Only `flow` can do without.

  [[nodiscard]] device::PeInfo pe_info(int rank) const {
    return {rank, pes, static_cast<int>(system.gpus_per_cluster), system.limits.heap_bytes};
  }
};

enum class ClockKind : std::uint8_t { kSimulated, kWall };

struct JobResult {
  bool has_pe_zero = true;  ///< False in the other processes of a job, which print nothing.
  double time_us = 0;       ///< Pe::measured_us()
  ClockKind clock = ClockKind::kWall;
  /// Figures by dotted result key, such as "cycles" or "trunk.flits".
  std::map<std::string, std::uint64_t> metrics;
  /// Likewise, for those that are lists.
  std::map<std::string, std::vector<std::uint64_t>> series{};
};

/// Which compiler's build of a program a back end runs.
enum class KernelBuild : std::uint8_t { kFiber, kCuda };

/// Whether this machine can run a back end.
struct Probe {
  bool available = false;
  std::string detail;  ///< One line: what was found, or what is missing and how to get it.
  int gpus = 0;        ///< Real GPUs in sight. With more PEs than this, some share one.
};

/// A PE's host code. PEs may share a process and a thread, so it keeps no state in globals.
using PeMain = std::function<void(Pe&)>;

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual KernelBuild kernel_build() const = 0;

  /// True if each PE is a process under MPI, and each of those must call run().
  [[nodiscard]] virtual bool process_per_pe() const = 0;

  /// Starts nothing, MPI included.
  [[nodiscard]] virtual Probe probe() const = 0;

  /// Throws InputError or UnavailableError if `job` cannot run here. Builds and starts nothing.
  virtual void check(const Job& /*job*/) const {}

  /// Checks `job` and builds what it needs, so that run() need not. Starts nothing, MPI included.
  virtual void prepare(const Job& /*job*/) {}

  /// Runs `main` for each PE of this process and returns when the whole job has ended. It may be
  /// called again. Failures are the errors of weft/system/error.h; every process of a job throws
  /// the same one.
  virtual JobResult run(const Job& job, const PeMain& main) = 0;

  /// For back ends that choose paths: those between this host's GPUs, with nothing started, and
  /// those of the last job.
  [[nodiscard]] virtual std::optional<Paths> host_paths(const Settings& /*settings*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<Paths> job_paths() const { return std::nullopt; }
};

/// Raised with any change to Backend, Job, Platform or the hooks.
inline constexpr std::uint32_t kBackendVersion = 10;

/// The entry point. It returns a new back end, or null if the module is of another version.
/// Delete the back end before exit, which ends MPI, and never unload the module.
using BackendEntry = Backend* (*)(std::uint32_t version);
inline constexpr const char* kBackendEntryName = "weft_create_backend";

}  // namespace weft

/// Defines a module's entry point. The arguments are an expression that constructs the back end.
// NOLINTBEGIN(bugprone-macro-parentheses): they start with a type.
#define WEFT_EXPORT_BACKEND(...)                                                  \
  extern "C" [[gnu::visibility("default")]] ::weft::Backend* weft_create_backend( \
      std::uint32_t version) {                                                    \
    return version == ::weft::kBackendVersion ? new __VA_ARGS__ : nullptr;        \
  }
// NOLINTEND(bugprone-macro-parentheses)
