#include "gpu_platform.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>

#include "device_states.h"
#include "gpu_site.h"
#include "host_calls.h"
#include "kernel_watch.h"
#include "launching.h"
#include "survey.h"
#include "weft/network/shared_wire.h"
#include "weft/network/start.h"
#include "weft/operations/launch.h"
#include "weft/runtime/dispatch_model.h"
#include "weft/runtime/pe.h"
#include "weft/runtime/stall_report.h"

namespace weft::gpu {
namespace {

using detail::Operation;
using Kind = Operation::Kind;

/// Threads that fit on a multiprocessor even at 255 registers each.
constexpr unsigned kSureThreads = 256;
/// Eight warps that copy and one that leads them. Two such blocks fit on a multiprocessor.
constexpr unsigned kBulkThreads = 288;
/// More would keep the program's own kernels out, and no link could carry their bytes.
constexpr unsigned kMostBulkBlocks = 64;
constexpr std::uint64_t kDefaultStepBytes = std::uint64_t{64} << 20U;
constexpr std::uint64_t kLargestAlignment = std::uint64_t{2} << 20U;

struct GpuEvent final : EventState {
  std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>> handle;
};

cudaEvent_t handle_of(const Event& event) { return static_cast<GpuEvent&>(*event).handle.get(); }

bool is_pageable(std::uint64_t address) {
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, reinterpret_cast<void*>(address)), "inspect a pointer");
  return found.type == cudaMemoryTypeUnregistered;
}

bool is_copy(const Operation& operation) {
  return operation.count != 0 && (operation.kind == Kind::kGet || operation.kind == Kind::kPut ||
                                  operation.kind == Kind::kPutSignal);
}

std::uint64_t local_side(const Operation& copy) {
  return copy.kind == Kind::kGet ? copy.destination : copy.source;
}

class GpuPlatform final : public process::ProcessPlatform {
 public:
  GpuPlatform(const Job& job, process::World& world, process::Board& board,
              std::function<void(Paths)> announce)
      : job_(job), world_(world), board_(board), announce_(std::move(announce)) {}

  ~GpuPlatform() override {
    if (!held_) return;
    if (held_->network) held_->network->stop();
    if (watch_ != nullptr && watch_.load()->is_wedged()) {
      [[maybe_unused]] const Held* const left_to_the_driver = held_.release();
      return;
    }
    const Device::Scope scope(held_->device);
    held_.reset();
  }

  [[nodiscard]] Place place() const override {
    return {world_.rank(), world_.size(), job_.pe_info(world_.rank()).cluster_size, world_.node()};
  }

  // The host cannot know what the program has queued, so it never counts as stuck.
  std::vector<Bytes> exchange(std::string_view call, Bytes message) override {
    return board_.exchange(call, message, [this] {
      check_kernels();
      return false;
    });
  }

  [[nodiscard]] bool has_current_device() override { return current_context() != nullptr; }

  Heap start() override {
    world_.agree([&] {
      if (!held_) held_ = std::make_unique<Held>(world_.local_rank(), board_);
      const auto scope = enter();
      quiet_kernel_ = load_operations();
    });
    watch_ = &held_->watch;
    const auto scope = enter();
    topology::Facts facts = survey_job(world_, held_->device, job_.settings);
    if (network::is_forced(job_.system)) facts.cluster_size = place().cluster_size;
    const topology::Plan plan = plan_job(world_, held_->device, facts);
    const topology::Clique& clique = plan.clique_of(world_.rank());
    multiprocessors_ = topology::smallest_share(facts.gpus);
    heap_is_on_host_ = plan.heap == HeapKind::kHost;
    has_one_clique_ = plan.cliques.size() == 1;

    open_heap(clique, heap_sizes(facts, plan));
    Paths paths = topology::describe(facts, plan);
    open_network(paths);
    world_.agree([&] { held_->states.emplace(held_->device, heap(), first_state()).refresh(); });
    const Topology machine{
        .clique_of = number_cliques(paths.cliques, world_.size()),
        .bulk = {.blocks = std::clamp(multiprocessors_ - 1, 1U, kMostBulkBlocks),
                 .threads = kBulkThreads},
        .wait_limit_us = static_cast<double>(job_.system.limits.wait_ns) / 1000,
        .runs_cuda = true,
        .dispatch_model = find_dispatch_model(job_.system, /*is_simulated=*/false)};
    announce_(std::move(paths));

    const std::uint64_t address = heap().starts()[world_.rank()];
    const std::uint64_t alignment = std::uint64_t{1}
                                    << std::countr_zero(address | kLargestAlignment);
    return {address, heap().limit_bytes(), std::ranges::min(world_.all_gather(alignment)),
            clique.members, machine};
  }

  void refresh_device_code() override { held_->states->refresh(); }

  void halt() noexcept override {
    if (KernelWatch* const watch = watch_) watch->halt();
  }

  void check_kernels() override {
    if (const network::Network* const network = network_) network->check();
    if (KernelWatch* const watch = watch_) watch->check();
    host_calls_.check();
  }

  void detach() override {
    world_.agree([&] {
      if (!held_ || !held_->heap || held_->watch.is_wedged()) return;
      const auto scope = enter();
      cudaDeviceSynchronize();  // For streams that only the program knows.
      heap().unmap_peers();
    });
  }

  void grow_heap(std::uint64_t end) override {
    const auto scope = enter();
    const BesideCapture beside;
    world_.agree([&] {
      try {
        refresh_device_code();
      } catch (const UnavailableError& error) {
        throw InputError(error.what());
      }
    });
    heap().grow(end);
    register_heap();
    refresh_device_code();
  }

  std::uint64_t register_buffer(void* buffer, std::uint64_t bytes) override {
    const auto scope = enter();
    const BesideCapture beside;
    world_.agree([&] { refresh_device_code(); });
    const std::uint64_t offset = heap().register_buffer(buffer, bytes);
    try {
      register_heap();
    } catch (const InputError&) {
      unregister_buffer(offset);
      throw;
    }
    refresh_device_code();
    return offset;
  }

  void unregister_buffer(std::uint64_t offset) override {
    const auto scope = enter();
    const BesideCapture beside;
    if (held_->network) held_->network->regions().forget(offset);
    heap().unregister_buffer(offset);
    register_heap();
    refresh_device_code();
  }

  std::byte* heap_pointer(int pe) override {
    return reinterpret_cast<std::byte*>(heap().starts()[pe]);
  }

  void write_heap(std::uint64_t offset, std::span<const std::byte> bytes) override {
    held_->device.copy(heap_pointer(world_.rank()) + offset, bytes.data(), bytes.size());
  }
  void read_heap(std::uint64_t offset, std::span<std::byte> bytes) override {
    held_->device.copy(bytes.data(), heap_pointer(world_.rank()) + offset, bytes.size());
  }
  void clear_heap(std::uint64_t offset, std::uint64_t bytes) override {
    held_->device.clear(heap_pointer(world_.rank()) + offset, bytes);
  }

  std::shared_ptr<std::byte> map_host_memory(std::size_t bytes) override {
    const auto scope = enter();
    const BesideCapture beside;
    return allocate_pinned<std::byte>(bytes + 1);
  }

  [[nodiscard]] unsigned resident_blocks(unsigned block_threads) override {
    const auto threads = std::max<std::uint64_t>(round_up(block_threads, kWarpSize), 2 * kWarpSize);
    return multiprocessors_ * std::max(static_cast<unsigned>(kSureThreads / threads), 1U);
  }

  [[nodiscard]] unsigned largest_collective_grid(void* function,
                                                 const LaunchShape& shape) override {
    const auto threads = static_cast<unsigned>(shape.block.count());
    if (function == nullptr) return resident_blocks(threads);
    const auto scope = enter();
    int blocks = 0;
    check<InputError>(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                          &blocks, static_cast<CUfunction>(function), static_cast<int>(threads),
                          shape.dynamic_shared_bytes),
                      "tell how many of a kernel's blocks fit on the GPU");
    return multiprocessors_ * static_cast<unsigned>(blocks);
  }

  void start_cuda_kernel(const CudaKernel& kernel, Stream stream, bool collective) override {
    const auto scope = enter();
    refresh_device_code();
    launch_kernel(kernel, to_cuda(stream), collective, world_.rank());
  }

  void add_cubin(void* module) override {
    const auto scope = enter();
    held_->states->add_cubin(static_cast<CUmodule>(module));
  }
  void remove_cubin(void* module) override {
    held_->states->remove_cubin(static_cast<CUmodule>(module));
  }

  void enqueue(Pe& pe, const Operation& operation, Stream stream) override {
    if (operation.kind < Kind::kBarrier) {
      check_path(operation.pe);
    } else if (!has_one_clique_) {
      for (const int member : pe.members(operation.team)) check_path(member);
    }
    const auto scope = enter();
    if (is_copy(operation) && heap().starts()[operation.pe] == 0 &&
        is_pageable(local_side(operation))) {
      return enqueue_staged(pe, operation, stream);
    }
    if (!goes_by_copy(operation)) return launch_operation(pe, operation, stream);

    std::uint64_t to = operation.destination;
    std::uint64_t from = operation.source;
    (operation.kind == Kind::kGet ? from : to) +=
        heap().starts()[operation.pe] - heap().starts()[world_.rank()];
    check(cudaMemcpyAsync(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from),
                          operation.count * operation.element_bytes, cudaMemcpyDefault,
                          to_cuda(stream)),
          operation.kind == Kind::kGet ? "queue a get" : "queue a put");
    if (operation.kind != Kind::kPutSignal) return;
    Operation signal = operation;
    signal.kind = Kind::kSignal;
    launch_operation(pe, signal, stream);
  }

  void quiet(Stream stream) override {
    if (!held_->network) return;
    const auto scope = enter();
    check(driver().cuLaunchKernel(quiet_kernel_, 1, 1, 1, 1, 1, 1, 0, to_cuda(stream), nullptr,
                                  nullptr),
          "queue a quiet");
  }

  Stream create_stream() override {
    const auto scope = enter();
    cudaStream_t stream = held_->streams.emplace_back(make_stream()).get();
    held_->watch.add(stream);
    return {stream};
  }

  void destroy_stream(Stream stream) override {
    const auto found = std::ranges::find(held_->streams, to_cuda(stream), &OwnedStream::get);
    if (found == held_->streams.end()) {
      throw InputError("only a stream that this PE has created can be destroyed, and only once");
    }
    const auto scope = enter();
    held_->watch.remove(found->get());
    held_->streams.erase(found);
  }

  void call(std::function<void()> function, Stream stream) override {
    const auto scope = enter();
    host_calls_.queue(std::move(function), to_cuda(stream));
  }

  Event record(Stream stream) override {
    const auto scope = enter();
    cudaEvent_t handle = nullptr;
    check(cudaEventCreate(&handle), "create an event");
    const auto event = std::make_shared<GpuEvent>();
    event->handle.reset(handle);
    check(cudaEventRecord(handle, to_cuda(stream)), "record an event");
    return event;
  }

  void wait_for(const Event& event, Stream stream) override {
    const auto scope = enter();
    check(cudaStreamWaitEvent(to_cuda(stream), handle_of(event), 0), "wait for an event");
  }

  bool reached(const Event& event) override {
    const auto scope = enter();
    return is_done(cudaEventQuery(handle_of(event)), "query an event");
  }

  double elapsed_us(const Event& from, const Event& to) override {
    const auto scope = enter();
    float elapsed_ms = 0;
    check(cudaEventElapsedTime(&elapsed_ms, handle_of(from), handle_of(to)), "time events");
    return 1000.0 * elapsed_ms;
  }

  void synchronize(Stream stream) override {
    wait([&] { return cudaStreamQuery(to_cuda(stream)); });
  }

  void synchronize_event(const Event& event) override {
    wait([&] { return cudaEventQuery(handle_of(event)); });
  }

  // Only CUDA knows the program's own streams. If the job fails during that wait, the watchdog's
  // halt() ends it.
  void synchronize_all_streams() override {
    wait([&] { return held_->watch.query_streams(); });
    wait(cudaDeviceSynchronize);
  }

  bool is_idle(Stream stream) override {
    const auto scope = enter();
    return is_done(cudaStreamQuery(to_cuda(stream)), "query a stream");
  }

  void pause(double waited_us) override {
    give_way(board_, waited_us, KernelWatch::kSpinTime.count());
  }

 private:
  /// All that lives on the GPU.
  struct Held {
    Held(int local_rank, process::Board& board)
        : device(local_rank), own_stream(make_stream()), watch(device, board) {
      watch.add(own_stream.get());
    }

    Device device;
    OwnedStream own_stream;
    KernelWatch watch;
    std::vector<OwnedStream> streams;
    std::unique_ptr<SymmetricHeap> heap;
    std::optional<GpuSite> site;
    std::unique_ptr<network::Network> network;
    std::optional<DeviceStates> states;
  };

  [[nodiscard]] Device::Scope enter() const { return Device::Scope(held_->device); }
  [[nodiscard]] SymmetricHeap& heap() const { return *held_->heap; }

  [[nodiscard]] cudaStream_t to_cuda(Stream stream) const {
    return stream.handle == nullptr ? held_->own_stream.get()
                                    : static_cast<cudaStream_t>(stream.handle);
  }

  [[nodiscard]] SymmetricHeap::Sizes heap_sizes(const topology::Facts& facts,
                                                const topology::Plan& plan) const {
    const std::uint64_t memory_bytes =
        std::ranges::min(facts.gpus, {}, &topology::Gpu::memory_bytes).memory_bytes;
    std::uint64_t limit_bytes = job_.system.limits.heap_bytes;
    if (plan.heap == HeapKind::kGrowing && job_.started_itself) {
      limit_bytes = job_.settings.heap_limit_bytes.value_or(memory_bytes);
    }
    return {limit_bytes, job_.settings.heap_step_bytes.value_or(kDefaultStepBytes), memory_bytes};
  }

  void open_heap(const topology::Clique& clique, const SymmetricHeap::Sizes& sizes) {
    const std::uint64_t reserved = reserved_bytes(sizes.limit_bytes, world_.size());
    std::vector<int> peers = clique.members;
    std::erase(peers, world_.rank());
    held_->states.reset();
    held_->heap = make_heap({world_, held_->device, clique.sharing, std::move(peers), sizes});
    const std::string failure = first_failure(world_, heap().open());
    if (!failure.empty()) {
      throw UnavailableError(
          fmt::format("no symmetric heap of {} bytes (limits.heap, or WEFT_HEAP) can be made: {}",
                      sizes.limit_bytes, failure));
    }
    heap().grow(reserved);
  }

  [[nodiscard]] std::vector<network::HeapRange> heap_ranges() const {
    std::vector<network::HeapRange> ranges;
    for (const auto [begin, end] : heap().pieces()) {
      ranges.push_back(
          {begin, end - begin, heap().starts()[world_.rank()] + begin, !heap_is_on_host_});
    }
    return ranges;
  }

  void open_network(Paths& paths) {
    if (has_one_clique_ && !network::is_forced(job_.system)) return;
    world_.agree([&] { held_->site.emplace(held_->device, !heap_is_on_host_); });
    network::Started started = network::start(
        {.job = job_,
         .rank = world_.rank(),
         .node = world_.node(),
         .cliques = paths.cliques.size(),
         .site = *held_->site,
         .heap = heap_ranges(),
         .meeting = {[this](const Bytes& message) { return world_.all_gather_bytes(message); }},
         .make_wire = [this] { return network::make_shared_wire(world_); },
         .can_use_mpi = process::World::is_under_mpi()});
    started.report(paths);
    held_->network = std::move(started.network);
    network_ = held_->network.get();
  }

  /// Collective: lets the network reach what the heap has gained.
  void register_heap() {
    if (!held_->network) return;
    try {
      held_->network->regions().cover(heap_ranges());
    } catch (const UnavailableError& error) {
      throw InputError(fmt::format("the NIC cannot take the memory: {}", error.what()));
    }
    held_->states->set_network(held_->network->state());
  }

  [[nodiscard]] device::CudaState first_state() const {
    device::CudaState state{};
    state.rank = world_.rank();
    state.size = world_.size();
    state.cluster_size = place().cluster_size;
    state.timeout_ns = static_cast<std::uint64_t>(board_.wait_limit().count());
    state.control = held_->watch.control();
    state.gave_up = held_->watch.gave_up_word();
    if (held_->network) state.network = held_->network->state();
    return state;
  }

  void check_path(int pe) const {
    if (heap().starts()[pe] != 0 || held_->network) return;
    const device::Fault fault{.kind = device::Fault::Kind::kNoPath, .subject = pe};
    throw RunError(describe_host_fault(world_.rank(), fault, world_.size()));
  }

  [[nodiscard]] bool goes_by_copy(const Operation& operation) const {
    if (!is_copy(operation) || heap().starts()[operation.pe] == 0) return false;
    // CUDA makes the caller wait for a copy from host memory to host memory, and so for all that is
    // ahead of it in the stream.
    return !heap_is_on_host_ || is_pageable(local_side(operation));
  }

  /// A copy across the network is a kernel's work, and no kernel reaches pageable memory.
  void enqueue_staged(Pe& pe, Operation operation, Stream stream) {
    constexpr std::string_view kAction = "stage a copy across the network";
    const std::size_t bytes = operation.count * operation.element_bytes;
    const bool is_get = operation.kind == Kind::kGet;
    void* const pageable = reinterpret_cast<void*>(local_side(operation));
    void* stage = nullptr;
    check(cudaMallocAsync(&stage, bytes, to_cuda(stream)), kAction);
    (is_get ? operation.destination : operation.source) = reinterpret_cast<std::uint64_t>(stage);
    if (!is_get) {
      check(cudaMemcpyAsync(stage, pageable, bytes, cudaMemcpyDefault, to_cuda(stream)), kAction);
    }
    launch_operation(pe, operation, stream);
    if (is_get) {
      // CUDA would make the caller wait as well, but deaf to a failure of the job.
      synchronize(stream);
      check(cudaMemcpyAsync(pageable, stage, bytes, cudaMemcpyDefault, to_cuda(stream)), kAction);
    }
    check(cudaFreeAsync(stage, to_cuda(stream)), kAction);
  }

  bool is_done(cudaError_t status, std::string_view action) {
    check_kernels();
    if (status != cudaErrorNotReady) check(status, action);
    return status == cudaSuccess;
  }

  void wait(const std::function<cudaError_t()>& query) {
    const auto scope = enter();
    held_->watch.wait(query);
    host_calls_.check();
  }

  const Job& job_;
  process::World& world_;
  process::Board& board_;
  std::function<void(Paths)> announce_;
  HostCalls host_calls_;
  std::unique_ptr<Held> held_;
  std::atomic<KernelWatch*> watch_ =
      nullptr;  ///< For other threads, which may come before start().
  std::atomic<const network::Network*> network_ = nullptr;  ///< Likewise.
  CUfunction quiet_kernel_ = nullptr;
  unsigned multiprocessors_ = 1;  ///< The least that any PE has to itself.
  bool heap_is_on_host_ = false;
  bool has_one_clique_ = true;
};

}  // namespace

std::unique_ptr<process::ProcessPlatform> make_gpu_platform(const Job& job, process::World& world,
                                                            process::Board& board,
                                                            std::function<void(Paths)> announce) {
  return std::make_unique<GpuPlatform>(job, world, board, std::move(announce));
}

}  // namespace weft::gpu
