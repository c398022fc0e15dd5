#pragma once
// The hosts of a simulated job: their code, streams and meetings, none of which takes any time.
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/fiber/executor.h"
#include "weft/fiber/host_fiber.h"
#include "weft/fiber/streams.h"
#include "weft/gpu_model/event_wheel.h"
#include "weft/gpu_model/occupancy.h"
#include "weft/runtime/backend.h"
#include "weft/runtime/pe.h"
#include "weft/runtime/platform.h"

namespace weft::sim {

/// Throws InputError if the job has no PE, or more than its system has GPUs.
void check_pes_fit(const Job& job);

class HostPlatform;

/// What the hosts of a job share. They meet here, outside the fabric, and stop the clock once all
/// have ended. The references must outlive it.
class Hosts {
 public:
  Hosts(const Job& job, const PeMain& main, Clock& clock, EventWheel& wheel,
        const fiber::Executor& executor)
      : job_(job), main_(main), clock_(clock), wheel_(wheel), executor_(executor) {}

  [[nodiscard]] bool all_ended() const { return ended_ == pes_.size(); }

  /// Who waits for what, after a run that ended with `outcome`.
  [[nodiscard]] std::string describe_hang(Clock::Outcome outcome) const;

 private:
  friend class HostPlatform;

  const Job& job_;
  const PeMain& main_;
  Clock& clock_;
  EventWheel& wheel_;
  const fiber::Executor& executor_;
  std::vector<HostPlatform*> pes_;
  std::vector<Platform::Bytes> messages_;
  std::size_t arrived_ = 0;
  std::size_t ended_ = 0;
};

/// A PE whose host code runs on a fiber. A back end adds the heap, and runs the kernels.
class HostPlatform : public Platform, protected fiber::Streams::Runner {
 public:
  [[nodiscard]] const Pe& pe() const { return pe_; }

 protected:
  /// Joins `hosts` as the next rank, and starts their `main` in the next cycle that runs.
  explicit HostPlatform(Hosts& hosts);

  /// For the last destructor: unwinds unfinished host code while the rest is whole.
  void end_host() { host_.reset(); }

  [[nodiscard]] const Job& job() const { return hosts_.job_; }
  [[nodiscard]] int rank() const { return rank_; }

  /// A heap on which each cluster is a clique, or else the whole job is.
  [[nodiscard]] Heap describe_heap(bool clusters_are_cliques) const;

  /// Call on no fiber, once the kernel that start() was given has ended.
  void kernel_ended(Stream stream);

  /// Follows host code, which may have written to the heap through a pointer.
  virtual void host_ran() = 0;

  std::vector<Bytes> exchange(std::string_view call, Bytes message) override {
    return *exchange_shared(call, std::move(message));
  }
  void start_kernel(device::Kernel kernel, Stream stream) override;

 private:
  friend class Hosts;

  [[nodiscard]] Place place() const final;
  std::shared_ptr<const std::vector<Bytes>> exchange_shared(std::string_view call,
                                                            Bytes message) final;
  double now_us() final;
  unsigned resident_blocks(unsigned block_threads) final {
    return blocks_that_fit(job().system.gpu, block_threads);
  }
  unsigned largest_collective_grid(void* /*function*/, const LaunchShape& shape) final {
    return resident_blocks(static_cast<unsigned>(shape.block.count()));
  }
  void enqueue(Pe& pe, const detail::Operation& operation, Stream stream) final;

  Stream create_stream() final { return streams_.create(); }
  void destroy_stream(Stream stream) final { streams_.destroy(stream); }
  void call(std::function<void()> function, Stream stream) final;
  Event record(Stream stream) final;
  void wait_for(const Event& event, Stream stream) final;
  bool reached(const Event& event) final;
  double elapsed_us(const Event& from, const Event& to) final {
    return fiber::Streams::elapsed_us(from, to);
  }
  void synchronize(Stream stream) final {
    await([&] { return streams_.idle(stream); });
  }
  void synchronize_event(const Event& event) final {
    await([&] { return fiber::Streams::reached(event); });
  }
  void synchronize_all_streams() final {
    await([this] { return streams_.all_idle(); });
  }
  bool is_idle(Stream stream) final { return streams_.idle(stream); }
  void pause(double waited_us) final;

  void run(const std::function<void()>& function) final;
  double clock_us() final { return now_us(); }

  void await(const std::function<bool()>& done);
  void resume_at(Cycle cycle);
  void resume(fiber::HostFiber& host);
  [[nodiscard]] std::vector<std::string> describe_stalls() const;

  Hosts& hosts_;
  int rank_;
  fiber::Streams streams_{*this};
  Pe pe_{*this};
  const std::function<bool()>* awaited_ = nullptr;  ///< What the host waits for its streams to do.
  std::string call_;  ///< The collective call that the host waits in, if any.
  std::shared_ptr<const std::vector<Bytes>> received_;  ///< Kept until this host resumes.
  std::optional<fiber::HostFiber> host_;
};

}  // namespace weft::sim
