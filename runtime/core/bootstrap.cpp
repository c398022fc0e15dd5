// Chooses a bootstrap plug-in, and holds it to its version.
#include "weft/runtime/bootstrap.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include "modules.h"
#include "weft/bootstrap/plugin.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft {
namespace {

static_assert(sizeof(UniqueId) == WEFT_UNIQUE_ID_BYTES);

bool is_path(const std::string& name) {
  return name.find('/') != std::string::npos || name.find(".so") != std::string::npos;
}

std::string path_of(const std::string& name) {
  return is_path(name) ? name : module_path("weft-bootstrap-" + name);
}

bool is_built(const std::string& name) { return access(path_of(name).c_str(), F_OK) == 0; }

const WeftBootstrapPlugin& load_plugin(const std::string& name) {
  if (!is_path(name) && !is_built(name)) {
    throw UnavailableError(fmt::format(
        "there is no bootstrap plug-in {} at {}; Weft builds uid, and mpi and pmix where it finds "
        "their headers",
        in_quotes(name), path_of(name)));
  }
  const auto& plugin =
      *static_cast<const WeftBootstrapPlugin*>(load_symbol(path_of(name), "weft_bootstrap_plugin"));
  if (plugin.major != WEFT_BOOTSTRAP_MAJOR || plugin.minor > WEFT_BOOTSTRAP_MINOR) {
    throw UnavailableError(fmt::format(
        "the bootstrap plug-in {} has version {}.{}, but the host library has version {}.{} of "
        "that interface; rebuild the plug-in",
        path_of(name), plugin.major, plugin.minor, WEFT_BOOTSTRAP_MAJOR, WEFT_BOOTSTRAP_MINOR));
  }
  if (plugin.open == nullptr || plugin.all_gather == nullptr || plugin.close == nullptr) {
    throw UnavailableError(
        fmt::format("the bootstrap plug-in {} lacks open, all_gather or close", path_of(name)));
  }
  return plugin;
}

void check(const std::string& name, const char* message) {
  if (message != nullptr) throw RunError(fmt::format("start-up by {} failed: {}", name, message));
}

bool program_runs_mpi() {
  const auto says = [](const char* question) {
    const auto ask = reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, question));
    int answer = 0;
    return ask != nullptr && ask(&answer) == 0 && answer != 0;
  };
  return says("MPI_Initialized") && !says("MPI_Finalized");
}

/// Empty for a job of one PE.
std::string choose_plugin(const Settings& settings, const InitOptions& options,
                          const Launcher& launcher) {
  if (is_path(settings.bootstrap)) return settings.bootstrap;
  if (options.mpi_comm != nullptr) return "mpi";
  if (options.unique_id != nullptr) return "uid";
  if (!settings.bootstrap.empty()) return settings.bootstrap;
  switch (launcher.kind) {
    case Launcher::Kind::kNone:
      return "";
    case Launcher::Kind::kPmix:
      // The program's MPI may hold the connection to the server with a PMIx library of its own.
      return is_built("pmix") && !program_runs_mpi() ? "pmix" : "mpi";
    case Launcher::Kind::kMpi:
      return "mpi";
    default:
      return launcher.size == 1 ? "" : "uid";
  }
}

/// Across hosts these launchers give their processes no secret to know each other by.
void require_one_host(const Launcher& launcher) {
  if (launcher.on_one_host) return;
  if (launcher.kind == Launcher::Kind::kSlurm) {
    throw InputError(fmt::format(
        "srun started {} tasks on several nodes with no way to find each other; add --mpi=pmix",
        launcher.size));
  }
  if (launcher.kind == Launcher::Kind::kTorchrun) {
    throw InputError(fmt::format(
        "WORLD_SIZE is {}, but LOCAL_WORLD_SIZE does not say that all are on this host; call "
        "make_unique_id() on rank 0, broadcast the id, and give it to init()",
        launcher.size));
  }
}

/// The result points into the arguments.
WeftBootstrapRequest request_for(const Settings& settings, const Launcher& launcher) {
  const bool stays_on_host = settings.network_interface.empty() && launcher.on_one_host;
  return {.wait_ns = settings.wait_ns.value_or(kDefaultWaitNs),
          .mpi_comm = nullptr,
          .unique_id = nullptr,
          .rank = launcher.rank,
          .size = launcher.size,
          .job_name = launcher.job_name.c_str(),
          .network_interface = stays_on_host ? "=lo" : settings.network_interface.c_str()};
}

class Alone final : public Bootstrap {
 public:
  [[nodiscard]] std::string name() const override { return "no launcher"; }
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  std::vector<std::byte> all_gather(std::span<const std::byte> bytes) override {
    return {bytes.begin(), bytes.end()};
  }
};

class PluginSession final : public Bootstrap {
 public:
  PluginSession(const std::string& name, const WeftBootstrapRequest& request)
      : name_(name), plugin_(load_plugin(name)) {
    check(name_, plugin_.open(&request, &session_, &rank_, &size_));
  }
  PluginSession(const PluginSession&) = delete;
  PluginSession& operator=(const PluginSession&) = delete;
  ~PluginSession() override { plugin_.close(session_); }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  std::vector<std::byte> all_gather(std::span<const std::byte> bytes) override {
    std::vector<std::byte> all(bytes.size() * static_cast<std::size_t>(size_));
    check(name_, plugin_.all_gather(session_, bytes.data(), all.data(), bytes.size()));
    return all;
  }

 private:
  std::string name_;
  const WeftBootstrapPlugin& plugin_;
  void* session_ = nullptr;
  int rank_ = 0;
  int size_ = 0;
};

void check_rank(std::string_view source, int rank, int size) {
  constexpr int kMostPes = 65'536;
  if (size > kMostPes) {
    throw InputError(fmt::format("{} gives {} PEs; the limit is {}", source, size, kMostPes));
  }
  if (rank >= 0 && rank < size) return;
  throw InputError(fmt::format("{} gives rank {} of {}; a rank is from 0 to one less than the size",
                               source, rank, size));
}

}  // namespace

std::unique_ptr<Bootstrap> open_bootstrap(const Settings& settings, const InitOptions& options) {
  if (options.mpi_comm != nullptr && options.unique_id != nullptr) {
    throw InputError("init() takes a communicator or a unique id, but not both");
  }
  const Launcher launcher = read_launcher();
  const std::string name = choose_plugin(settings, options, launcher);
  if (name.empty()) return std::make_unique<Alone>();

  WeftBootstrapRequest request = request_for(settings, launcher);
  request.mpi_comm = options.mpi_comm;
  if (options.unique_id != nullptr) {
    check_rank("the program", options.rank, options.size);
    request.unique_id = options.unique_id->bytes.data();
    request.rank = options.rank;
    request.size = options.size;
  } else if (name == "uid") {
    check_rank("the launcher", launcher.rank, launcher.size);
    require_one_host(launcher);
  }
  auto session = std::make_unique<PluginSession>(name, request);
  check_rank("the bootstrap plug-in", session->rank(), session->size());
  // An MPI that does not understand the launcher takes each process for a job of its own.
  if (options.mpi_comm == nullptr && options.unique_id == nullptr && session->size() == 1 &&
      launcher.size > 1) {
    throw UnavailableError(
        fmt::format("the launcher started {} processes, but start-up by {} leaves each alone; use "
                    "the mpirun of the MPI that Weft was built with, or srun --mpi=pmix",
                    launcher.size, name));
  }
  return session;
}

UniqueId make_unique_id() {
  const Settings settings = read_settings();
  const Launcher launcher = read_launcher();
  const std::string name = is_path(settings.bootstrap) ? settings.bootstrap : "uid";
  const WeftBootstrapPlugin& plugin = load_plugin(name);
  if (plugin.make_unique_id == nullptr) {
    throw UnavailableError(fmt::format("the bootstrap plug-in {} makes no unique ids", name));
  }
  const WeftBootstrapRequest request = request_for(settings, launcher);
  UniqueId id;
  check(name, plugin.make_unique_id(&request, id.bytes.data()));
  return id;
}

}  // namespace weft
