// The one job that a process may be part of by itself.
#include "weft/runtime/init.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "modules.h"
#include "weft/runtime/abi.h"
#include "weft/runtime/cuda_modules.h"
#include "weft/runtime/last_words.h"
#include "weft/runtime/membership.h"
#include "weft/system/error.h"

namespace weft {
namespace {

struct Process {
  std::mutex mutex;                            ///< Held for the whole of init() and finalize().
  std::array<JoinableBackend*, 2> backends{};  ///< By InitOptions::on_gpu.
  std::unique_ptr<Membership> membership;
  int references = 0;
  std::string error_file;

  // For calls that cannot wait for the mutex.
  std::atomic<Membership*> current = nullptr;
  std::atomic<pid_t> owner = 0;  ///< A child of fork() is no PE.
  std::atomic<bool> deserted = false;

  [[nodiscard]] Membership* own_membership() const {
    return owner == getpid() ? current.load() : nullptr;
  }
};

/// Never destroyed: its threads may still run while the process exits.
Process& this_process() {
  static auto* const instance = new Process;
  return *instance;
}

JoinableBackend* load_backend(bool on_gpu) {
  const std::string name = on_gpu ? "gpu" : "cpu";
  const std::string path = module_path("weft-backend-" + name);
  if (access(path.c_str(), F_OK) != 0) {
    throw UnavailableError(
        fmt::format("there is no {}; Weft's build makes it only where it finds {}", path,
                    on_gpu ? "the CUDA Toolkit's nvcc" : "Boost.Context"));
  }
  Backend* backend =
      reinterpret_cast<BackendEntry>(load_symbol(path, kBackendEntryName))(kBackendVersion);
  if (backend == nullptr) {
    throw UnavailableError(fmt::format("{} is from another version of Weft", path));
  }
  return static_cast<JoinableBackend*>(backend);
}

void desert_at_exit() {
  Membership* membership = this_process().own_membership();
  if (membership != nullptr && !this_process().deserted.exchange(true)) membership->desert();
}

void join(Process& process, const InitOptions& options) {
  const Settings settings = read_settings();
  process.error_file = settings.error_file;
  JoinableBackend*& backend = process.backends.at(options.on_gpu ? 1 : 0);
  if (backend == nullptr) backend = load_backend(options.on_gpu);
  std::unique_ptr<Membership> membership = backend->join(settings, options);
  if (settings.print_version && membership->pe().rank() == 0) {
    fmt::print(stderr, "weft: version {}, ABI {}.{}\n", WEFT_VERSION, library_abi_version().major,
               library_abi_version().minor);
  }
  try {
    membership->enter();
  } catch (const Error&) {
    membership->leave();  // All have the same error, and none must take another for dead.
    throw;
  }
  process.membership = std::move(membership);
  process.owner = getpid();
  process.current = process.membership.get();
  // As late as can be, so that it runs before CUDA's own handler.
  std::atexit(desert_at_exit);
}

}  // namespace

Pe& detail::init(AbiVersion caller, const InitOptions& options) {
  check_abi(caller, "the code that calls init()");
  for (const device::CudaModule* module : cuda_modules()) {
    check_abi(module->version, "some device code in this process");
  }
  Process& process = this_process();
  const std::scoped_lock lock(process.mutex);
  if (process.references == 0) {
    join(process, options);
  } else if (process.own_membership() == nullptr) {
    throw InputError("a child of fork() cannot use its parent's PE; start it with exec");
  } else {
    process.membership->enter();
  }
  ++process.references;
  return process.membership->pe();
}

void detail::report_failure(const char* message) {
  leave_last_words(this_process().error_file, static_cast<int>(ExitStatus::kRunFailed), message);
}

void finalize() {
  Process& process = this_process();
  const std::scoped_lock lock(process.mutex);
  if (process.references == 0) throw InputError("finalize() was called more often than init()");
  if (process.deserted || process.own_membership() == nullptr || --process.references > 0) return;
  process.current = nullptr;
  const std::unique_ptr<Membership> membership = std::move(process.membership);
  membership->leave();
}

Pe* current_pe() {
  Membership* membership = this_process().current;
  return membership == nullptr ? nullptr : &membership->pe();
}

void exit_job(int status) {
  std::fflush(nullptr);
  Membership* membership = this_process().own_membership();
  if (membership == nullptr || this_process().deserted) _exit(status);
  membership->exit_job(status);
  for (;;) ::pause();
}

}  // namespace weft
