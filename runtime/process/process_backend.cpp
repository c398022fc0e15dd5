#include "weft/process/process_backend.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "guarded_platform.h"
#include "lobby.h"
#include "watchdog.h"
#include "weft/runtime/dispatch_model.h"
#include "weft/runtime/pe.h"
#include "weft/system/dissenter.h"
#include "weft/system/keys.h"
#include "weft/system/quantity.h"
#include "weft/topology/plan.h"

namespace weft::process {
namespace {

Job with_settings_applied(Job job) {
  System::Limits& limits = job.system.limits;
  limits.heap_bytes = job.settings.heap_bytes.value_or(limits.heap_bytes);
  limits.wait_ns = job.settings.wait_ns.value_or(limits.wait_ns);
  for (const auto& [variable, key, value] : job.settings.overrides) {
    try {
      set_key(job.system, key, value);
      if (job.started_itself) job.system.clusters = (job.pes - 1) / job.system.gpus_per_cluster + 1;
      check_system(job.system);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", variable, error.what()));
    }
  }
  return job;
}

void require_one_network(const Job& job, const World& world) {
  const System& system = job.system;
  const auto all = world.all_gather(std::array{
      static_cast<unsigned>(system.transport), static_cast<unsigned>(system.ibgda.doorbell),
      static_cast<unsigned>(system.nic.provider), system.nic.queues_per_peer,
      system.nic.queue_depth, system.gpus_per_cluster});
  if (const std::size_t pe = dissenter(all)) {
    throw InputError(
        fmt::format("PE 0 and PE {} have different settings for the network; give "
                    "every PE the same WEFT_ and NVSHMEM_ variables",
                    pe));
  }
}

/// Members that chose different algorithms would wait for each other.
void require_one_dispatch_model(const Job& job, const World& world) {
  std::ifstream file;
  const std::string path = find_dispatch_model(job.system, /*is_simulated=*/false);
  // What is larger than any model, or no file, is refused when a communicator reads it.
  if (std::error_code no_file;
      std::filesystem::file_size(path, no_file) <= kMostDispatchModelBytes) {
    file.open(path);
  }
  std::uint64_t digest = path.empty() ? 0 : 1;
  for (char each = 0; file.get(each);) {
    digest = (digest ^ static_cast<unsigned char>(each)) * 0x100'0000'01b3;
  }
  const std::size_t pe = dissenter(world.all_gather(digest));
  if (pe == 0) return;
  throw InputError(fmt::format(
      "PE 0 and PE {} have different dispatch models; let every PE read the same file, by "
      "WEFT_DISPATCH_MODEL or dispatch.model",
      pe));
}

void require_equal_heaps(const Job& job, const World& world) {
  const std::vector<std::uint64_t> sizes = world.all_gather(job.system.limits.heap_bytes);
  if (const std::size_t pe = dissenter(sizes)) {
    throw InputError(
        fmt::format("PE 0 has a heap of {} but PE {} of {}; give all the same WEFT_HEAP",
                    format_quantity(sizes[0], Dimension::kSize), pe,
                    format_quantity(sizes[pe], Dimension::kSize)));
  }
}

/// This process's PE from the beginning of a job to its end.
class Participant {
 public:
  Participant(ProcessBackend& backend, std::shared_ptr<Lobby> lobby, const Job& job)
      : job_(with_settings_applied(job)),
        lobby_(std::move(lobby)),
        board_(lobby_->begin_job(job_)) {
    try {
      require_equal_heaps(job_, world());
      require_one_network(job_, world());
      require_one_dispatch_model(job_, world());
      platform_ = backend.make_platform(job_, world(), board());
    } catch (...) {
      const std::vector<std::string> waits = board_->absorb(std::current_exception());
      end_after([&] { board_->conclude(waits); });
    }
    watchdog_.emplace(board(), platform(), job_.settings.error_file);
  }
  Participant(const Participant&) = delete;
  Participant& operator=(const Participant&) = delete;
  ~Participant() {
    if (watchdog_) lobby_->end_job(board(), [] {});
  }

  World& world() { return lobby_->world(); }
  Board& board() { return *board_; }
  ProcessPlatform& platform() { return *platform_; }
  Watchdog& watchdog() { return *watchdog_; }

  void halt() {
    platform_->halt();
    watchdog_->stand_down();
  }

  /// Runs the last of the PE's program, and ends the job with the others.
  void finish(const std::function<void()>& program) {
    end_after([&] { board_->run(program, [this] { halt(); }); });
  }

 private:
  void end_after(const std::function<void()>& last_step) {
    std::exception_ptr failure;
    try {
      last_step();
    } catch (...) {
      failure = std::current_exception();
    }
    watchdog_.reset();
    try {
      lobby_->end_job(board(), [this] {
        if (platform_) platform_->detach();
      });
    } catch (const Error&) {
      if (!failure) throw;
    }
    if (failure) std::rethrow_exception(failure);
  }

  Job job_;
  std::shared_ptr<Lobby> lobby_;
  std::unique_ptr<Board> board_;
  std::unique_ptr<ProcessPlatform> platform_;
  std::optional<Watchdog> watchdog_;
};

class ProcessMembership final : public Membership {
 public:
  ProcessMembership(ProcessBackend& backend, std::shared_ptr<Lobby> lobby, const Job& job)
      : participant_(backend, std::move(lobby), job),
        platform_(participant_.platform(), [this](const auto& error) { translate(error); }),
        pe_(platform_) {}

  Pe& pe() override { return pe_; }

  void enter() override {
    ProcessPlatform& inner = participant_.platform();
    if (!pe_.has_started()) {
      const auto has_device = platform_.guard([&] {
        return participant_.world().all_gather<char>(inner.has_current_device() ? 1 : 0);
      });
      if (std::ranges::count(has_device, 0) != 0) return;
      pe_.start();
    }
    platform_.guard([&] { inner.refresh_device_code(); });
  }

  void leave() override {
    // Other PEs that have caught the job's error need not come to finalize(), so none waits here.
    if (told_) return;
    participant_.finish([this] {
      if (!pe_.has_started()) return;
      ProcessPlatform& inner = participant_.platform();
      pe_.synchronize_all_streams();
      inner.quiet({});  // For kernels that the program launched by itself.
      inner.synchronize({});
    });
  }

  void desert() noexcept override { participant_.watchdog().desert(); }

  void exit_job(int status) override {
    participant_.board().fail({Failure::Kind::kExit, "", status});
    if (participant_.board().failure().kind == Failure::Kind::kExit) return;
    desert();
    _exit(status);
  }

 private:
  /// Throws the job's error if it has failed, as it has once a kernel did. Any other error is the
  /// call's alone, and the program may go on.
  void translate(const std::exception_ptr& error) {
    if (told_) std::rethrow_exception(told_);
    Board& board = participant_.board();
    try {
      participant_.platform().check_kernels();
    } catch (...) {
      board.absorb(std::current_exception());
    }
    try {
      std::rethrow_exception(error);
    } catch (const std::exception&) {
      if (!board.failed()) return;
    } catch (const Board::Stopped&) {  // NOLINT(bugprone-empty-catch): absorb() reads it.
    }
    const std::vector<std::string> waits = board.absorb(error);
    participant_.halt();
    try {
      board.conclude(waits);
    } catch (const Error&) {
      told_ = std::current_exception();
      throw;
    }
  }

  Participant participant_;
  GuardedPlatform platform_;
  Pe pe_;
  std::exception_ptr told_;
};

}  // namespace

ProcessBackend::ProcessBackend() = default;
ProcessBackend::~ProcessBackend() = default;

std::function<void(Paths)> ProcessBackend::announcer(const Job& job, const World& world) {
  paths_.reset();
  return [this, &job, &world](Paths paths) {
    if (world.rank() == 0) log(paths, job.settings.verbose);
    paths_ = std::move(paths);
  };
}

void ProcessBackend::log(const Paths& paths, bool verbose) {
  // A process may run many jobs.
  const auto log_once = [this](const std::string& line) {
    if (logged_.insert(line).second) fmt::print(stderr, "weft: {}\n", line);
  };
  for (const std::string& warning : paths.warnings) log_once(warning);
  if (!paths.network.empty() && (verbose || !paths.warnings.empty())) {
    log_once("the network is " + paths.network);
  }
  if (!verbose) return;
  for (std::size_t pe = 0; pe < paths.places.size(); ++pe) {
    log_once(fmt::format("PE {} is on {}", pe, paths.places[pe]));
  }
  log_once("the heap is " + paths.heap);
  for (const Paths::Route& route : paths.routes) {
    log_once(fmt::format("from PE {} to PE {}: {} ({})", topology::spell_pes(route.from),
                         topology::spell_pes(route.to), route.direct ? "direct" : "network",
                         route.why));
  }
}

std::shared_ptr<Lobby> ProcessBackend::launchers_lobby(const Settings& settings) {
  if (!lobby_) lobby_ = std::make_shared<Lobby>(settings, InitOptions{});
  return lobby_;
}

JobResult ProcessBackend::run(const Job& job, const PeMain& main) {
  const std::shared_ptr<Lobby> lobby = launchers_lobby(job.settings);
  if (job.pes != lobby->world().size()) {
    throw InputError(fmt::format(
        "the job has {} PEs but the launcher started {} processes; give both the same number",
        job.pes, lobby->world().size()));
  }
  Participant participant(*this, lobby, job);
  Pe pe(participant.platform());
  participant.finish([&] {
    pe.start();
    // A process's first kernel is slow to start, and should not be one that `main` times.
    if (kernel_build() == KernelBuild::kCuda) pe.barrier(Team::kShared);
    main(pe);
    pe.synchronize_all_streams();
  });
  return {pe.rank() == 0, pe.measured_us(), ClockKind::kWall, {}};
}

std::unique_ptr<Membership> ProcessBackend::join(const Settings& settings,
                                                 const InitOptions& options) {
  const bool asks_launcher = options.mpi_comm == nullptr && options.unique_id == nullptr;
  std::shared_ptr<Lobby> lobby =
      asks_launcher ? launchers_lobby(settings) : std::make_shared<Lobby>(settings, options);
  Job job{.system = {}, .craft = {}, .pes = lobby->world().size(), .settings = settings};
  job.started_itself = true;
  job.system.clusters = 1;
  job.system.gpus_per_cluster = static_cast<unsigned>(job.pes);
  job.system.limits.heap_bytes = kDefaultHeapBytes;
  job.system.limits.wait_ns = kDefaultWaitNs;
  return std::make_unique<ProcessMembership>(*this, std::move(lobby), job);
}

}  // namespace weft::process
