// The processes of an MPI communicator: the program's own, or MPI_COMM_WORLD.
#include <fmt/core.h>
#include <mpi.h>

#include <chrono>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

#include "adapter.h"
#include "weft/bootstrap/mpi_check.h"
#include "weft/bootstrap/mpi_lifetime.h"

namespace weft::bootstrap {
namespace {

void check(int code, const char* call) { check_mpi<std::runtime_error>(code, call); }

class MpiSession {
 public:
  explicit MpiSession(const WeftBootstrapRequest& request) : wait_(request.wait_ns) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (ended != 0) throw std::runtime_error("MPI has been finalized, and cannot start again");
    if (request.mpi_comm != nullptr) {
      if (started == 0) throw std::runtime_error("a communicator needs MPI_Init() before init()");
      communicator_ = *static_cast<const MPI_Comm*>(request.mpi_comm);
      if (communicator_ == MPI_COMM_NULL) {
        throw std::runtime_error("the communicator is MPI_COMM_NULL");
      }
    } else if (started == 0) {
      check(MpiLifetime::start(), "MPI_Init_thread");
    }
    check(MPI_Comm_rank(communicator_, &rank_), "MPI_Comm_rank");
    check(MPI_Comm_size(communicator_, &size_), "MPI_Comm_size");
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  void all_gather(const void* mine, void* all, std::size_t bytes) {
    using Clock = std::chrono::steady_clock;
    auto parts = std::make_unique<std::vector<char>>(bytes * static_cast<std::size_t>(size_));
    std::memcpy(parts->data() + bytes * static_cast<std::size_t>(rank_), mine, bytes);
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, parts->data(), static_cast<int>(bytes),
                         MPI_BYTE, communicator_, &request),
          "MPI_Iallgather");
    const Clock::time_point deadline = Clock::now() + wait_;
    for (int done = 0;
         check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test"), done == 0;) {
      if (Clock::now() > deadline) {
        // A collective cannot be cancelled, so MPI keeps the buffer, and could not end cleanly.
        [[maybe_unused]] const auto* kept = parts.release();
        MpiLifetime::abandon();
        throw std::runtime_error(
            fmt::format("not every process of the communicator called init() within {:g} s",
                        std::chrono::duration<double>(wait_).count()));
      }
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    std::memcpy(all, parts->data(), parts->size());
  }

 private:
  std::chrono::nanoseconds wait_;
  MPI_Comm communicator_ = MPI_COMM_WORLD;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace
}  // namespace weft::bootstrap

const WeftBootstrapPlugin weft_bootstrap_plugin =
    weft::bootstrap::plugin_of<weft::bootstrap::MpiSession>();
