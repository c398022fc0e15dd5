#include "cpu_platform.h"

#include <condition_variable>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "weft/fiber/streams.h"
#include "weft/network/shared_wire.h"
#include "weft/network/start.h"
#include "weft/operations/launch.h"
#include "weft/runtime/dispatch_model.h"
#include "weft/runtime/pe.h"
#include "weft/topology/plan.h"
#include "worker.h"

namespace weft::cpu {
namespace {

constexpr std::size_t kPageBytes = 4096;

std::size_t heap_stride(const Job& job) {
  return (job.system.limits.heap_bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
}

/// A clique is a host, or the part of a cluster that is on one if the transport is forced.
Paths plan_paths(const Job& job, const std::vector<int>& hosts) {
  const bool forced = network::is_forced(job.system);
  std::map<std::pair<unsigned, int>, std::vector<int>> groups;
  for (int pe = 0; pe < job.pes; ++pe) {
    groups[{forced ? job.system.cluster_of(pe) : 0, hosts[pe]}].push_back(pe);
  }
  Paths paths;
  paths.heap = "static, in the host's shared memory";
  for (const auto& [key, members] : groups) paths.cliques.push_back(members);
  const bool spans_hosts = std::ranges::max(hosts) > 0;
  paths.routes = topology::plain_routes(paths.cliques, "one host, through shared memory",
                                        !forced       ? "another host"
                                        : spans_hosts ? "another host or cluster"
                                                      : topology::kForcedApart);
  return paths;
}

class CpuPlatform final : public process::ProcessPlatform, private fiber::Streams::Runner {
 public:
  CpuPlatform(const Job& job, Company company, process::Board& board)
      : job_(job),
        info_(job.pe_info(board.rank())),
        company_(std::move(company)),
        heaps_{company_.heaps->bytes().data(), heap_stride(job)},
        board_(board),
        thread_([this] { serve(); }) {}
  CpuPlatform(const CpuPlatform&) = delete;
  CpuPlatform& operator=(const CpuPlatform&) = delete;
  ~CpuPlatform() override { halt(); }

  /// Drops the queued kernels, and the running ones where they next wait.
  void halt() noexcept override {
    std::call_once(halted_, [this] {
      change([this] { halting_ = true; });
      thread_.join();
    });
  }

  void check_kernels() override {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    if (network_) network_->check();
  }

  [[nodiscard]] Place place() const override {
    std::vector<int> node;
    for (int pe = 0; pe < info_.size; ++pe) {
      if (company_.hosts[pe] == company_.hosts[info_.rank]) node.push_back(pe);
    }
    return {info_.rank, info_.size, info_.cluster_size, node};
  }

  std::vector<Bytes> exchange(std::string_view call, Bytes message) override {
    return board_.exchange(call, message, [this] {
      check_kernels();
      const std::scoped_lock lock(mutex_);
      return streams_.all_idle();
    });
  }

  Heap start() override {
    Paths paths = plan_paths(job_, company_.hosts);
    const std::vector<int> clique = *std::ranges::find_if(paths.cliques, [this](const auto& each) {
      return std::ranges::binary_search(each, info_.rank);
    });
    network::Started started = network::start(
        {.job = job_,
         .rank = info_.rank,
         .node = place().node,
         .cliques = paths.cliques.size(),
         .site = site_,
         .heap = {{0, info_.heap_bytes,
                   reinterpret_cast<std::uint64_t>(heaps_.at({info_.rank, 0}))}},
         .meeting = {[this](Bytes message) { return exchange("start-up", std::move(message)); }},
         .make_wire = company_.make_wire,
         .can_use_mpi = company_.can_use_mpi});
    started.report(paths);
    // One thread runs all blocks, so more than one pays only where each has a NIC to feed.
    const Topology machine{
        .clique_of = number_cliques(paths.cliques, info_.size),
        .bulk = {.blocks = 8, .threads = 1, .block_bytes = UINT64_MAX},
        .wait_limit_us = static_cast<double>(job_.system.limits.wait_ns) / 1000,
        .dispatch_model = find_dispatch_model(job_.system, /*is_simulated=*/false)};
    company_.announce(std::move(paths));
    change([&] {
      network_ = std::move(started.network);
      in_clique_.resize(info_.size);
      for (const int pe : clique) in_clique_[pe] = true;
    });
    return {device::Address{info_.rank, 0}.pack(), info_.heap_bytes, kPageBytes, clique, machine};
  }

  std::byte* heap_pointer(int pe) override { return in_clique_[pe] ? heaps_.at({pe, 0}) : nullptr; }

  void write_heap(std::uint64_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, heaps_.at({info_.rank, offset}));
  }
  void read_heap(std::uint64_t offset, std::span<std::byte> bytes) override {
    std::memcpy(bytes.data(), heaps_.at({info_.rank, offset}), bytes.size());
  }
  void clear_heap(std::uint64_t offset, std::uint64_t bytes) override {
    std::memset(heaps_.at({info_.rank, offset}), 0, bytes);
  }

  unsigned resident_blocks(unsigned block_threads) override {
    return Worker::resident_blocks(block_threads);
  }
  unsigned largest_collective_grid(void* /*function*/, const LaunchShape& shape) override {
    return Worker::most_blocks(static_cast<unsigned>(shape.block.count()));
  }

  void start_kernel(device::Kernel kernel, Stream stream) override {
    check_kernels();
    change([&] { streams_.push(std::move(kernel), stream); });
  }
  void enqueue(Pe& pe, const detail::Operation& operation, Stream stream) override {
    launch_operation(pe, operation, stream);
  }

  void quiet(Stream stream) override {
    if (network_) start_kernel({{}, device::layer::body_of(quiet_kernel())}, stream);
  }

  Stream create_stream() override {
    const std::scoped_lock lock(mutex_);
    return streams_.create();
  }
  void destroy_stream(Stream stream) override {
    change([&] { streams_.destroy(stream); });
  }
  void call(std::function<void()> function, Stream stream) override {
    change([&] { streams_.push(std::move(function), stream); });
  }
  Event record(Stream stream) override {
    Event event;
    change([&] { event = streams_.record(stream); });
    return event;
  }
  void wait_for(const Event& event, Stream stream) override {
    change([&] { streams_.wait_for(event, stream); });
  }
  bool reached(const Event& event) override {
    check_kernels();
    const std::scoped_lock lock(mutex_);
    return fiber::Streams::reached(event);
  }
  double elapsed_us(const Event& from, const Event& to) override {
    return fiber::Streams::elapsed_us(from, to);
  }

  void synchronize(Stream stream) override {
    await([&] { return streams_.idle(stream); });
  }
  void synchronize_event(const Event& event) override {
    await([&] { return fiber::Streams::reached(event); });
  }
  void synchronize_all_streams() override {
    await([this] { return streams_.all_idle(); });
  }
  bool is_idle(Stream stream) override {
    check_kernels();
    const std::scoped_lock lock(mutex_);
    return streams_.idle(stream);
  }
  void pause(double waited_us) override { give_way(board_, waited_us, /*spin_us=*/0); }

 private:
  /// Runs `edit` under the lock and tells the worker.
  template <class Edit>
  void change(Edit edit) {
    const std::scoped_lock lock(mutex_);
    edit();
    host_.has_news = true;
    to_worker_.notify_one();
  }

  /// The worker looks at `done` and ends the wait, so it knows when the host can do nothing.
  void await(const std::function<bool()>& done) {
    std::unique_lock lock(mutex_);
    if (!failure_ && !done()) {
      awaited_ = &done;
      host_.waits = true;
      to_host_.wait(lock, [this] { return awaited_ == nullptr; });
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  void release_host() {
    awaited_ = nullptr;
    host_.waits = false;
    to_host_.notify_all();
  }

  void start(const device::Kernel& kernel, Stream stream) override {
    worker_->connect(in_clique_, network_.get());
    worker_->add(kernel, stream);
  }
  void run(const std::function<void()>& function) override { function(); }
  double clock_us() override { return now_us(); }

  void serve() {
    std::unique_lock lock(mutex_);
    try {
      Worker worker(info_, heaps_, board_, host_);
      worker_ = &worker;
      while (!halting_) {
        host_.has_news = false;
        streams_.advance();
        if (awaited_ != nullptr && (*awaited_)()) release_host();
        if (worker.idle()) {
          to_worker_.wait(lock, [this] { return host_.has_news.load(); });
          continue;
        }
        lock.unlock();
        const std::vector<Stream> ended = worker.run();
        lock.lock();
        for (const Stream stream : ended) streams_.kernel_ended(stream);
      }
      throw process::Board::Stopped{worker.describe_stalls()};
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failure_ = std::current_exception();
      release_host();
    }
  }

  const Job& job_;
  device::PeInfo info_;
  Company company_;
  Heaps heaps_;
  process::Board& board_;
  std::vector<bool> in_clique_;
  network::Site site_;
  std::unique_ptr<network::Network> network_;
  std::mutex mutex_;
  std::condition_variable to_worker_;
  std::condition_variable to_host_;
  fiber::Streams streams_{*this};
  Worker* worker_ = nullptr;
  Worker::Host host_;
  const std::function<bool()>* awaited_ = nullptr;
  std::exception_ptr failure_;
  bool halting_ = false;
  std::once_flag halted_;
  std::thread thread_;
};

}  // namespace

std::size_t heaps_bytes(const Job& job) {
  return heap_stride(job) * static_cast<std::size_t>(job.pes);
}

std::unique_ptr<process::ProcessPlatform> make_platform(const Job& job, Company company,
                                                        process::Board& board) {
  return std::make_unique<CpuPlatform>(job, std::move(company), board);
}

Company company_in(const process::World& world, const Job& job) {
  Company company{.heaps = world.share(heaps_bytes(job)),
                  .hosts = {},
                  .make_wire = [&world] { return network::make_shared_wire(world); },
                  .can_use_mpi = process::World::is_under_mpi()};
  for (int pe = 0; pe < world.size(); ++pe) company.hosts.push_back(world.host_of(pe));
  return company;
}

}  // namespace weft::cpu
