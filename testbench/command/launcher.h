#pragma once
// Starting one process a PE, and knowing when something else already has.
// This is the only part of `weft` that reads the environment.
#include <optional>
#include <string>
#include <vector>

#include "weft/system/error.h"

namespace weft::testbench {

/// This process's place in a job that mpirun, srun or the like has started.
struct Rank {
  unsigned index = 0;
  unsigned count = 1;
};

/// Empty if no launcher started this process. This and the next throw InputError if the launcher's
/// variables make no sense.
std::optional<Rank> launched_rank();

/// How many of the job's processes are on this host, if the launcher says.
std::optional<unsigned> launched_on_this_host();

/// Sets what NCCL needs to run this many ranks on a GPU, where the user has not.
void let_nccl_share_a_gpu(unsigned ranks);

/// The copy of rtl/ that WEFT_RTL_DIR names, if any, as an absolute path.
std::optional<std::string> edited_rtl_folder();

/// Where this user's files go that may be lost, if the environment names a place.
std::optional<std::string> user_cache_folder();

/// The mpirun on PATH. Throws UnavailableError.
std::string find_mpirun();

/// A signal ended the wait for other processes. Catch it once everything is cleaned up, and raise
/// the signal again.
struct Interrupted {
  int signal;
};

/// Runs `weft` with `arguments` in `processes` processes on this host and waits for them. Throws
/// the first Error that one of them passed to send_to_parent().
void launch(unsigned processes, const std::vector<std::string>& arguments);

/// False if launch() did not start this process, which must then report `error` itself.
bool send_to_parent(const Error& error);

}  // namespace weft::testbench
