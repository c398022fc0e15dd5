#pragma once
// What a back end supplies for each Pe. Pe has checked all arguments.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "weft/device/hooks.h"
#include "weft/runtime/operation.h"
#include "weft/runtime/stream.h"
#include "weft/runtime/topology.h"

namespace weft {

class Pe;

/// A launch as nvcc built it. The pointers are good only during the call that receives them.
struct CudaKernel {
  LaunchShape shape;
  void* function = nullptr;  ///< A CUfunction, which means the same to every copy of the runtime.
  void** arguments = nullptr;
  bool starts_early = false;
  bool persistent = false;
};

/// A back end derives its own.
struct EventState {
  virtual ~EventState() = default;
};

/// Topology::clique_of, from each clique's members.
inline std::vector<int> number_cliques(const std::vector<std::vector<int>>& cliques, int pes) {
  std::vector<int> clique_of(static_cast<std::size_t>(pes));
  for (const std::vector<int>& members : cliques) {
    for (const int pe : members) clique_of[static_cast<std::size_t>(pe)] = members.front();
  }
  return clique_of;
}

class [[gnu::visibility("default")]] Platform {
 public:
  using Bytes = std::vector<std::byte>;

  /// What is known before the PE has a device.
  struct Place {
    int rank = 0;
    int size = 1;
    int cluster_size = 1;
    std::vector<int> node;  ///< The members of Team::kNode, in rising order.
  };

  struct Heap {
    /// What a handle to its first byte holds: on fibers, device::Address{rank, 0}.pack().
    std::uint64_t address = 0;
    std::uint64_t limit_bytes = 0;
    /// Every PE's heap starts at a multiple of this.
    std::uint64_t alignment = 256;
    std::vector<int> clique;  ///< The members of Team::kShared, in rising order.
    Topology topology{};      ///< Pe fills in its `heap_limit_bytes`.
  };

  Platform() = default;
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  virtual ~Platform();

  /// The runtime's part of each heap. Throws InputError if that is more than `limit_bytes`.
  static std::uint64_t reserved_bytes(std::uint64_t limit_bytes, int pes);

  [[nodiscard]] virtual Place place() const = 0;

  /// Waits until every PE has called it, and returns their messages by rank. `call` is for the
  /// deadlock report, as in "PE 2 waits on the host in <call>".
  virtual std::vector<Bytes> exchange(std::string_view call, Bytes message) = 0;

  /// The same. PEs that are in one process may all get one copy.
  virtual std::shared_ptr<const std::vector<Bytes>> exchange_shared(std::string_view call,
                                                                    Bytes message);

  [[nodiscard]] virtual double now_us() = 0;

  /// Collective, and called once, before anything below. Takes a device and makes a heap of zeros,
  /// with at least reserved_bytes() there.
  virtual Heap start() = 0;

  /// Collective: sees that the heap is there up to `end`, as zeros where it is new. If any PE
  /// cannot, all throw InputError and nothing changes. Called at every allocation.
  virtual void grow_heap(std::uint64_t /*end*/) {}

  /// Collective: maps a user's buffer at the same offset on every PE, at or past `limit_bytes`, and
  /// returns that offset. All PEs throw alike. Unless overridden, it refuses.
  virtual std::uint64_t register_buffer(void* buffer, std::uint64_t bytes);
  virtual void unregister_buffer(std::uint64_t /*offset*/) {}

  /// What a kernel's peer_pointer() gives for the first byte of the heap of `pe`.
  virtual std::byte* heap_pointer(int pe) = 0;

  /// These are done on return, whatever the streams are doing.
  virtual void write_heap(std::uint64_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read_heap(std::uint64_t offset, std::span<std::byte> bytes) = 0;
  virtual void clear_heap(std::uint64_t offset, std::uint64_t bytes) = 0;

  /// Aligned to 128 bytes. Pe keeps it for reuse, and clears it.
  virtual std::shared_ptr<std::byte> map_host_memory(std::size_t bytes);

  [[nodiscard]] virtual unsigned resident_blocks(unsigned block_threads) = 0;
  /// `function` is a CUfunction, or null on fibers.
  [[nodiscard]] virtual unsigned largest_collective_grid(void* function,
                                                         const LaunchShape& shape) = 0;

  /// A back end overrides those it can run. The others refuse, naming the build that is needed.
  virtual void start_kernel(device::Kernel kernel, Stream stream);
  virtual void start_cuda_kernel(const CudaKernel& kernel, Stream stream, bool collective);
  virtual void add_cubin(void* module);
  virtual void remove_cubin(void* /*module*/) {}

  /// As a rule, launch_operation() from the back end's own build of weft/operations/launch.h.
  virtual void enqueue(Pe& pe, const detail::Operation& operation, Stream stream) = 0;

  // As Pe's.
  virtual void quiet(Stream /*stream*/) {}
  virtual Stream create_stream() = 0;
  virtual void destroy_stream(Stream stream) = 0;
  virtual void call(std::function<void()> function, Stream stream) = 0;
  virtual Event record(Stream stream) = 0;
  virtual void wait_for(const Event& event, Stream stream) = 0;
  virtual bool reached(const Event& event) = 0;
  virtual double elapsed_us(const Event& from, const Event& to) = 0;
  virtual void synchronize(Stream stream) = 0;
  virtual void synchronize_event(const Event& event) = 0;
  virtual void synchronize_all_streams() = 0;
  virtual bool is_idle(Stream stream) = 0;
  virtual void pause(double waited_us) = 0;
};

}  // namespace weft
