// The module weft-regress-mpi. MPI's default error handler ends the job with a message, so return
// codes need no check.
#include <mpi.h>

#include <chrono>
#include <thread>

#include "weft/testbench/regress.h"

namespace weft::testbench {
namespace {

class MpiTeam final : public Team {
 public:
  MpiTeam() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &size_on_this_host_);
    MPI_Comm_free(&host);
  }

  [[nodiscard]] unsigned rank() const override { return rank_; }
  [[nodiscard]] unsigned size() const override { return size_; }
  [[nodiscard]] unsigned size_on_this_host() const override { return size_on_this_host_; }

  std::string ask(const std::string& question) override {
    send(0, kQuestion, question);
    while (!sender_of(kQuestion)) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return receive(0, kQuestion);
  }

  void answer(const Answer& answer) override {
    while (const std::optional<int> sender = sender_of(kQuestion)) {
      send(*sender, kQuestion, answer(*sender, receive(*sender, kQuestion)));
    }
  }

  std::vector<std::string> gather(const std::string& text) override {
    sleep_until_all_arrive();
    std::vector<std::string> texts;
    if (rank_ == 0) {
      texts.push_back(text);
      for (int sender = 1; sender < size_; ++sender) texts.push_back(receive(sender, kGathered));
    } else {
      send(0, kGathered, text);
    }
    // Only here: a process that fails earlier must exit at once, so that the launcher ends the job.
    MPI_Finalize();
    return texts;
  }

 private:
  enum Tag : std::uint8_t { kGathered, kQuestion };

  /// MPI's own waits spin, on a processor that other ranks' cases could use.
  static void sleep_until_all_arrive() {
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int arrived = 0; arrived == 0;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      MPI_Test(&barrier, &arrived, MPI_STATUS_IGNORE);
    }
  }

  static void send(int receiver, Tag tag, const std::string& text) {
    MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, receiver, tag, MPI_COMM_WORLD);
  }

  /// Of a message that has arrived, if one has.
  static std::optional<int> sender_of(Tag tag) {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &arrived, &status);
    return arrived == 0 ? std::nullopt : std::optional(status.MPI_SOURCE);
  }

  static std::string receive(int sender, Tag tag) {
    MPI_Status status;
    MPI_Probe(sender, tag, MPI_COMM_WORLD, &status);
    int bytes = 0;
    MPI_Get_count(&status, MPI_CHAR, &bytes);
    std::string text(bytes, '\0');
    MPI_Recv(text.data(), bytes, MPI_CHAR, sender, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return text;
  }

  int rank_ = 0;
  int size_ = 1;
  int size_on_this_host_ = 1;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Team* weft_join_team() {
  static MpiTeam team;
  return &team;
}

}  // namespace weft::testbench
