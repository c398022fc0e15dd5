// The proxy's wire where there are no verbs: each message is one of MPI's.
#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "weft/bootstrap/mpi_check.h"
#include "weft/bootstrap/mpi_lifetime.h"
#include "weft/nic/modules.h"
#include "weft/system/error.h"

namespace weft::mpi {
namespace {

using bootstrap::check_mpi;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kSegmentBytes = std::size_t{64} << 10U;
constexpr std::size_t kMessageBytes = kSegmentBytes + 64;
constexpr std::size_t kReceives = 16;
constexpr int kTags = 32768;  // The fewest that an MPI may have.
constexpr std::chrono::seconds kJoinPatience{60};
constexpr std::chrono::milliseconds kClosePatience{250};

/// What the wires of a process share, as they share its MPI.
struct Process {
  /// Held for a wire's calls of MPI, so that MPI_Finalize cannot begin during one.
  std::mutex mutex;
  bool watches_for_end = false;
  bool ended = false;
  /// By their members' world ranks. None is freed: MPI would give its context to another, which
  /// would then get the messages that an ended job left under way.
  std::map<std::vector<int>, MPI_Comm> communicators;
  /// Each wire receives under a new tag, which tells its messages from those of earlier jobs.
  int next_tag = 0;
  /// Buffers of requests that a wire left unfinished, and that MPI may yet touch.
  std::vector<nic::Bytes> orphans;
};

/// Never destroyed, since MPI ends among the exit handlers.
Process& this_process() {
  static auto* process = new Process;
  return *process;
}

/// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
void watch_for_end() {
  if (std::exchange(this_process().watches_for_end, true)) return;
  const auto note_end = [](MPI_Comm, int, void*, void*) {
    const std::scoped_lock lock(this_process().mutex);
    this_process().ended = true;
    return MPI_SUCCESS;
  };
  int key = 0;
  check_mpi<UnavailableError>(
      MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_end, &key, nullptr),
      "MPI_Comm_create_keyval");
  check_mpi<UnavailableError>(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), "MPI_Comm_set_attr");
}

void require_mpi() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (ended != 0) throw UnavailableError("MPI has been finalized, and cannot start again");
  if (started == 0) check_mpi<UnavailableError>(bootstrap::MpiLifetime::start(), "MPI_Init_thread");

  int level = 0;
  check_mpi<UnavailableError>(MPI_Query_thread(&level), "MPI_Query_thread");
  if (level < MPI_THREAD_MULTIPLE) {
    throw UnavailableError(fmt::format(
        "the proxy calls MPI from a thread of its own, but MPI runs at {}; ask MPI_Init_thread for "
        "MPI_THREAD_MULTIPLE",
        level == MPI_THREAD_SINGLE     ? "MPI_THREAD_SINGLE"
        : level == MPI_THREAD_FUNNELED ? "MPI_THREAD_FUNNELED"
                                       : "MPI_THREAD_SERIALIZED"));
  }
  watch_for_end();
}

MPI_Comm create_communicator(const std::vector<int>& world_ranks) {
  constexpr int kCreationTag = 0x7765;
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm communicator = MPI_COMM_NULL;
  check_mpi<UnavailableError>(MPI_Comm_group(MPI_COMM_WORLD, &world), "MPI_Comm_group");
  check_mpi<UnavailableError>(
      MPI_Group_incl(world, static_cast<int>(world_ranks.size()), world_ranks.data(), &members),
      "MPI_Group_incl");
  const int code = MPI_Comm_create_group(MPI_COMM_WORLD, members, kCreationTag, &communicator);
  MPI_Group_free(&members);
  MPI_Group_free(&world);
  check_mpi<UnavailableError>(code, "MPI_Comm_create_group");
  MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
  return communicator;
}

MPI_Comm communicator_of(const std::vector<int>& world_ranks) {
  Process& process = this_process();
  std::unique_lock lock(process.mutex);
  if (process.communicators.contains(world_ranks)) return process.communicators[world_ranks];
  lock.unlock();

  // MPI has no form of this call that can be given up, so a thread makes it.
  std::packaged_task creation([world_ranks] { return create_communicator(world_ranks); });
  std::future<MPI_Comm> created = creation.get_future();
  std::thread creator(std::move(creation));
  if (created.wait_for(kJoinPatience) != std::future_status::ready) {
    creator.detach();
    bootstrap::MpiLifetime::abandon();
    throw UnavailableError(fmt::format(
        "not every PE reached MPI_Comm_create_group within {} s; start all with one mpirun or srun",
        kJoinPatience.count()));
  }
  creator.join();
  MPI_Comm communicator = created.get();
  lock.lock();
  return process.communicators[world_ranks] = communicator;
}

struct Address {
  int world_rank = 0;
  int world_size = 0;
  int tag = 0;
};

class MpiWire final : public nic::Wire {
 public:
  explicit MpiWire(const nic::Shape& shape) : shape_(shape) {
    const std::scoped_lock lock(process_.mutex);
    require_mpi();
    MPI_Comm_rank(MPI_COMM_WORLD, &self_.world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self_.world_size);
    self_.tag = process_.next_tag++ % kTags;
    receives_.fill(MPI_REQUEST_NULL);
  }

  /// A peer may be dead or gone, so what has not ended soon is left to MPI.
  ~MpiWire() override {
    const std::scoped_lock lock(process_.mutex);
    if (process_.ended) return;
    for (MPI_Request& request : receives_) {
      if (request != MPI_REQUEST_NULL) MPI_Cancel(&request);
    }
    const Clock::time_point deadline = Clock::now() + kClosePatience;
    close(receives_, inboxes_, deadline);
    close(sends_, outboxes_, deadline);
  }

  [[nodiscard]] std::string description() const override { return "MPI"; }
  [[nodiscard]] std::size_t segment_bytes() const override { return kSegmentBytes; }

  [[nodiscard]] nic::Bytes address() const override {
    nic::Bytes bytes(sizeof self_);
    std::memcpy(bytes.data(), &self_, sizeof self_);
    return bytes;
  }

  /// Waits for the other PEs, the first time that these processes meet.
  void connect(std::span<const nic::Bytes> addresses) override {
    std::vector<int> world_ranks;
    std::vector<bool> taken(self_.world_size);
    for (const nic::Bytes& bytes : addresses) {
      Address peer;
      if (bytes.size() == sizeof peer) std::memcpy(&peer, bytes.data(), sizeof peer);
      if (peer.world_size != self_.world_size || taken.at(peer.world_rank)) {
        throw UnavailableError(fmt::format(
            "the {} PEs are not processes of one MPI_COMM_WORLD (that of PE {} has {}); start them "
            "with the mpirun of the MPI that Weft was built with, or srun",
            shape_.pes, shape_.rank, self_.world_size));
      }
      taken[peer.world_rank] = true;
      world_ranks.push_back(peer.world_rank);
      tags_.push_back(peer.tag);
    }
    communicator_ = communicator_of(world_ranks);

    const std::scoped_lock lock(process_.mutex);
    for (std::size_t slot = 0; slot < kReceives; ++slot) {
      inboxes_[slot].resize(kMessageBytes);
      check_mpi<UnavailableError>(listen(slot), "MPI_Irecv");
    }
  }

  void send(int pe, nic::Bytes message) override {
    const std::unique_lock lock = lock_running_mpi();
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi<RunError>(MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_BYTE, pe,
                                  tags_.at(pe), communicator_, &request),
                        "MPI_Isend");
    sends_.push_back(request);
    outboxes_.push_back(std::move(message));
  }

  bool receive(nic::Bytes& message) override {
    const std::unique_lock lock = lock_running_mpi();
    // Receives match in the order that they were posted, so taking them so keeps a sender's order.
    const std::size_t slot = received_ % kReceives;
    int arrived = 0;
    MPI_Status status{};
    check_mpi<RunError>(MPI_Test(&receives_[slot], &arrived, &status), "MPI_Test");
    // That call moved the sends along, too. To look at them all is dear, so it waits for a lull.
    if (arrived == 0 || slot == 0) release_sent();
    if (arrived == 0) return false;

    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    message.assign(inboxes_[slot].begin(), inboxes_[slot].begin() + bytes);
    check_mpi<RunError>(listen(slot), "MPI_Irecv");
    ++received_;
    return true;
  }

 private:
  [[nodiscard]] std::unique_lock<std::mutex> lock_running_mpi() const {
    std::unique_lock lock(process_.mutex);
    if (process_.ended) {
      throw RunError("MPI was finalized while the proxy was using it; call finalize() first");
    }
    return lock;
  }

  int listen(std::size_t slot) {
    return MPI_Irecv(inboxes_[slot].data(), kMessageBytes, MPI_BYTE, MPI_ANY_SOURCE, self_.tag,
                     communicator_, &receives_[slot]);
  }

  void release_sent() {
    if (sends_.empty()) return;
    int count = 0;
    finished_.resize(sends_.size());
    check_mpi<RunError>(MPI_Testsome(static_cast<int>(sends_.size()), sends_.data(), &count,
                                     finished_.data(), MPI_STATUSES_IGNORE),
                        "MPI_Testsome");
    for (std::size_t index = sends_.size(); count > 0 && index-- > 0;) {
      if (sends_[index] != MPI_REQUEST_NULL) continue;
      std::swap(sends_[index], sends_.back());
      std::swap(outboxes_[index], outboxes_.back());
      sends_.pop_back();
      outboxes_.pop_back();
    }
  }

  void close(std::span<MPI_Request> requests, std::span<nic::Bytes> buffers,
             Clock::time_point deadline) {
    for (std::size_t index = 0; index < requests.size(); ++index) {
      int done = 0;
      while (MPI_Test(&requests[index], &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0 &&
             Clock::now() < deadline) {
        std::this_thread::yield();
      }
      if (requests[index] == MPI_REQUEST_NULL) continue;
      MPI_Request_free(&requests[index]);
      process_.orphans.push_back(std::move(buffers[index]));
    }
  }

  Process& process_ = this_process();
  nic::Shape shape_;
  Address self_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::vector<int> tags_;  ///< By PE.
  std::array<MPI_Request, kReceives> receives_{};
  std::array<nic::Bytes, kReceives> inboxes_;
  std::uint64_t received_ = 0;
  std::vector<MPI_Request> sends_;
  std::vector<nic::Bytes> outboxes_;  ///< Of sends_.
  std::vector<int> finished_;
};

}  // namespace
}  // namespace weft::mpi

weft::nic::Wire* weft_open_mpi(const weft::nic::Shape& shape) {
  return new weft::mpi::MpiWire(shape);
}
