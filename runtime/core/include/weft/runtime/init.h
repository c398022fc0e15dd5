#pragma once
// For a program with a main() of its own: one PE a process. docs/start-up.md has the details.
#include <array>
#include <cstdint>

#include "weft/device/version.h"
#include "weft/runtime/pe.h"

namespace weft {

/// Lets processes that no launcher joins find each other. Treat it as a secret, and as plain bytes.
struct UniqueId {
  std::array<std::uint8_t, 128> bytes{};
};

/// How a process finds the rest of its job. With nothing set, it asks its launcher.
struct InitOptions {
  const void* mpi_comm = nullptr;       ///< Points to an MPI_Comm, whose processes are the PEs.
  const UniqueId* unique_id = nullptr;  ///< With `rank` and `size`.
  int rank = 0;
  int size = 1;
  /// Kernels run on a GPU, or else on the `cpu` back end. By default, where this compiler's do.
  bool on_gpu = device::layer::kBuildsForGpu;
};

namespace detail {
[[gnu::visibility("default")]] Pe& init(AbiVersion caller, const InitOptions& options);
/// For an error that is about to end the job. Under `weft run` the user sees one, not each PE's.
[[gnu::visibility("default")]] void report_failure(const char* message);
}  // namespace detail

/// Collective. It takes the current GPU if the thread has one, and otherwise leaves the choice for
/// later. Every library in a process may call it: they share the one Pe, and the first call's
/// options hold.
static inline Pe& init(const InitOptions& options = {}) {
  return detail::init(kAbiVersion, options);
}

/// Undoes one init(). The last is collective, and waits for all streams.
[[gnu::visibility("default")]] void finalize();

/// Null outside init() and finalize().
[[gnu::visibility("default")]] Pe* current_pe();

/// For the PE that will be rank 0 to make, and to pass to the others by any means.
[[gnu::visibility("default")]] UniqueId make_unique_id();

/// Ends every PE of the job at once, with this exit status.
[[noreturn]] [[gnu::visibility("default")]] void exit_job(int status);

/// That of the host library.
[[gnu::visibility("default")]] AbiVersion library_abi_version();

}  // namespace weft
