#include "launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>

#include "installation.h"
#include "weft/system/spelling.h"
#include "weft/system/whole_number.h"

namespace weft::testbench {
namespace {

/// Names the file in which ranks leave their errors: a status digit, the message and a zero byte.
/// The parent prints the first, so the user sees one message however many ranks fail.
constexpr const char* kErrorFileVariable = "WEFT_ERROR_FILE";

/// More than any one host has GPUs or useful cores for.
constexpr unsigned kMaxLocalProcesses = 256;
/// MPI counts in an int.
constexpr unsigned kMaxProcesses = INT_MAX;

/// Open MPI's settings for a job that stays on this host. The user's own take precedence, and
/// other MPIs ignore them, which they would not do with flags.
constexpr std::pair<const char*, const char*> kLocalJobSettings[] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"OMPI_MCA_plm", "isolated"},  // Otherwise it insists on finding ssh.
    {"OMPI_MCA_oob_tcp_if_include", "lo"},
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "self,vader"},
    {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},  // Containers forbid the others.
};

[[noreturn]] void become_mpirun(std::vector<std::string> command, const std::string& error_file) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  for (const auto& [name, value] : kLocalJobSettings) setenv(name, value, /*replace=*/0);
  setenv(kErrorFileVariable, error_file.c_str(), /*replace=*/1);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC),
       STDIN_FILENO);  // mpirun would swallow a script's input.
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execv(words[0], words.data());
  send_to_parent(
      UnavailableError(fmt::format("cannot start {}: {}", command[0], std::strerror(errno))));
  _exit(1);
}

volatile std::sig_atomic_t mpirun_process = 0;
volatile std::sig_atomic_t caught_signal = 0;

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  caught_signal = signal;
  // The terminal signals mpirun too, and a second signal would make it quit without cleaning up.
  if (info->si_code != SI_KERNEL) kill(mpirun_process, SIGTERM);
}

/// Returns the status of `child`. A request to stop goes to it first, so that no PE outlives weft.
int wait_for(pid_t child) {
  mpirun_process = child;
  struct sigaction action = {};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  std::map<int, struct sigaction> before;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    sigaction(signal, nullptr, &before[signal]);
    if (before[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  int status = 0;
  waitpid(child, &status, 0);
  for (const auto& [signal, old] : before) sigaction(signal, &old, nullptr);
  if (caught_signal != 0) throw Interrupted{caught_signal};
  return status;
}

/// Empty if the variable is not set.
std::string_view text_of(const char* variable) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? "" : trim(text);
}

unsigned number_in(std::string_view text, const char* variable, unsigned least, unsigned most) {
  const std::optional<unsigned> number = whole_number<unsigned>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw InputError(fmt::format(
      "{} is {}, but must be a whole number from {} to {}; unset it unless a launcher has set it",
      variable, in_quotes(text_of(variable)), least, most));
}

}  // namespace

std::optional<Rank> launched_rank() {
  constexpr std::pair<const char*, const char*> kVariables[] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
  };
  for (const auto& [index_name, count_name] : kVariables) {
    if (text_of(index_name).empty() || text_of(count_name).empty()) continue;
    const unsigned count = number_in(text_of(count_name), count_name, 1, kMaxProcesses);
    return Rank{number_in(text_of(index_name), index_name, 0, count - 1), count};
  }
  return std::nullopt;
}

std::optional<unsigned> launched_on_this_host() {
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"}) {
    const std::string_view text = text_of(name);
    if (text.empty()) continue;
    // Slurm lists all nodes, as in "8(x2),4", and the first stands for them.
    return number_in(text.substr(0, text.find_first_of("(,")), name, 1, kMaxProcesses);
  }
  return std::nullopt;
}

void let_nccl_share_a_gpu(unsigned ranks) {
  // Every rank's blocks must be resident at once. This many fit on an H100.
  constexpr unsigned kBlocks = 128;
  setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", /*replace=*/0);
  setenv("NCCL_MAX_CTAS", std::to_string(std::max(kBlocks / ranks, 1U)).c_str(), /*replace=*/0);
}

std::optional<std::string> edited_rtl_folder() {
  const char* const folder = std::getenv("WEFT_RTL_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return std::filesystem::absolute(folder);
}

std::optional<std::string> user_cache_folder() {
  constexpr std::pair<const char*, const char*> kPlaces[] = {
      {"WEFT_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/weft"}, {"HOME", "/.cache/weft"}};
  for (const auto& [variable, below] : kPlaces) {
    const char* const folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return std::string(folder) + below;
  }
  return std::nullopt;
}

std::string find_mpirun() {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "/usr/bin" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string candidate = folder + "/mpirun";
    if (!folder.empty() && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  throw UnavailableError("there is no mpirun on PATH; install Open MPI (the package openmpi-bin)");
}

void launch(unsigned processes, const std::vector<std::string>& arguments) {
  if (std::getenv(kErrorFileVariable) != nullptr) {
    throw UnavailableError("this mpirun does not tell its processes their ranks; use Open MPI's");
  }
  if (processes > kMaxLocalProcesses) {
    throw InputError(
        fmt::format("{} PEs are more than the {} that weft starts on one host; lower -n, or start "
                    "weft with mpirun or srun",
                    processes, kMaxLocalProcesses));
  }
  std::vector<std::string> command{
      find_mpirun(), "-host", "localhost", "-n", std::to_string(processes), own_path()};
  command.insert(command.end(), arguments.begin(), arguments.end());

  // A file with no name leaves nothing behind, however this process ends.
  const int errors = memfd_create("weft-errors", MFD_CLOEXEC);
  const std::string error_file = fmt::format("/proc/{}/fd/{}", getpid(), errors);
  const pid_t child = errors < 0 ? -1 : fork();
  if (child < 0)
    throw UnavailableError(fmt::format("cannot start mpirun: {}", std::strerror(errno)));
  if (child == 0) become_mpirun(command, error_file);

  const int status = wait_for(child);
  std::string first;
  std::getline(std::ifstream(error_file), first, '\0');
  close(errors);
  if (!first.empty()) throw Error(static_cast<ExitStatus>(first[0] - '0'), first.substr(1));
  if (WIFSIGNALED(status))
    throw RunError(fmt::format("mpirun died: {}", strsignal(WTERMSIG(status))));
  if (status != 0) {
    throw RunError(fmt::format("a PE died or could not start: mpirun ended with status {}",
                               WEXITSTATUS(status)));
  }
}

bool send_to_parent(const Error& error) {
  const char* path = std::getenv(kErrorFileVariable);
  const int file = path == nullptr ? -1 : open(path, O_WRONLY | O_APPEND);
  if (file < 0) return false;
  const std::string record = fmt::format("{}{}", static_cast<int>(error.status()), error.what());
  const bool sent = write(file, record.c_str(), record.size() + 1) > 0;
  close(file);
  return sent;
}

}  // namespace weft::testbench
