#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/device/handles.h"
#include "weft/device/hooks.h"
#include "weft/device/layer/launch.h"
#include "weft/runtime/operation.h"
#include "weft/runtime/stream.h"
#include "weft/runtime/topology.h"

namespace weft {

class Platform;

/// How and where a kernel runs.
struct Launch {
  Dim3 grid;
  Dim3 block;
  std::size_t dynamic_shared_bytes = 0;
  Stream stream{};
  /// The blocks wait for each other or for other PEs, so a grid that cannot all be resident at
  /// once is refused.
  bool collective = false;
  /// On a GPU that can, it may start before the kernel ahead of it has ended. It must then execute
  /// griddepcontrol.wait before it touches memory.
  bool starts_early = false;
  /// It stays beside other kernels, as those of weft/ring/ do. Nothing is queued behind it, which
  /// on a GPU could hold up other streams, so its network requests need a quiet() once it has
  /// ended.
  bool persistent = false;
};

/// One rank of a job, as its host code sees it. One thread may use it at a time. Every PE must make
/// the collective calls in the same order. Failures are the errors of weft/system/error.h.
///
/// rank(), size() and the world and node teams need no GPU. The first other call takes one, and is
/// collective if that has not happened yet.
class [[gnu::visibility("default")]] Pe {
  using Operation = detail::Operation;
  using Kind = Operation::Kind;

 public:
  /// For back ends. `platform` must outlive it.
  explicit Pe(Platform& platform);
  Pe(const Pe&) = delete;
  Pe& operator=(const Pe&) = delete;
  ~Pe();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  /// PE p is in cluster p / cluster_size(). The last cluster may be short.
  [[nodiscard]] int cluster_size() const;

  /// Takes the GPU and makes the heap now, unless that has happened.
  void start();
  [[nodiscard]] bool has_started() const;
  [[nodiscard]] const Topology& topology();

  // Teams.

  /// The team's PEs in the order of their ranks in it. Empty if this PE has no such team.
  [[nodiscard]] std::span<const int> members(Team team);
  /// This PE's rank in the team, or -1.
  [[nodiscard]] int rank(Team team);

  /// Collective over `parent`: a team of the members whose ranks are `ranks`. The others get kNone.
  [[nodiscard]] Team split(Team parent, PeRange ranks);
  /// Collective over `parent`, whose members it lays out in rows of `width`. The last row may be
  /// short. Returns this PE's row and column.
  [[nodiscard]] std::pair<Team, Team> split_2d(Team parent, int width);
  /// Collective over a team that a split made, once its collectives have ended.
  void destroy(Team team);

  // Memory.

  /// Collective, with the same count everywhere. The array is zeroed and aligned to at least 256
  /// bytes. If any PE lacks room, all throw InputError and the heap stays as it was.
  template <class T>
  [[nodiscard]] Symmetric<T> allocate(std::size_t count, std::size_t alignment = alignof(T)) {
    return Symmetric<T>(allocate_bytes(Symmetric<T>::bytes_of(count), alignment));
  }

  /// Collective: makes symmetric a buffer of the same size that each PE got from CUDA's virtual
  /// memory API. It needs the growing heap. free() gives it back, with its contents.
  template <class T>
  [[nodiscard]] Symmetric<T> register_buffer(T* buffer, std::size_t count) {
    return Symmetric<T>(register_bytes(buffer, Symmetric<T>::bytes_of(count)));
  }

  /// Collective. Waits for every PE's own stream first. Whatever is left is freed with the job.
  template <class T>
  void free(Symmetric<T> array) {
    free_bytes(array.address());
  }

  /// What kernels' raw() gives for the copy of `array` on `pe`. Null where peer_pointer() is.
  template <class T>
  [[nodiscard]] T* pointer(Symmetric<T> array, int pe) {
    return static_cast<T*>(pointer_to(array.address(), pe));
  }
  /// The handle of a pointer into this PE's heap.
  template <class T>
  [[nodiscard]] Symmetric<T> symmetric(const T* pointer) {
    return Symmetric<T>(address_of(pointer));
  }

  /// The first byte of the heap. An array is equally far from it on every PE.
  [[nodiscard]] Symmetric<std::byte> heap();

  /// Throws unless `count` elements of `array` are in the heap.
  template <class T>
  void check(Symmetric<T> array, std::size_t count) {
    check_bytes(array.address(), Symmetric<T>::bytes_of(count));
  }

  /// Copies wait for this PE's own stream, reach only its own heap and take no simulated time.
  template <class T>
  void copy_in(Symmetric<T> destination, std::type_identity_t<std::span<const T>> source) {
    copy_in_bytes(destination.address(), std::as_bytes(source));
  }
  template <class T>
  [[nodiscard]] std::vector<T> copy_out(Symmetric<T> source, std::size_t count) {
    std::vector<T> values(count);
    copy_out_bytes(std::as_writable_bytes(std::span(values)), source.address());
    return values;
  }
  /// Likewise: copies zeros in.
  template <class T>
  void clear(Symmetric<T> destination, std::size_t count) {
    clear_bytes(destination.address(), Symmetric<T>::bytes_of(count));
  }

  /// Zeroed memory of the host, aligned to 128 bytes, that this PE's kernels reach by the same
  /// pointer; in simulation, in no time. Hold it for as long as they may.
  [[nodiscard]] std::shared_ptr<std::byte> map_host_memory(std::size_t bytes);

  // Kernels.

  /// Queues a kernel. It sees the writes of all before it in its stream.
  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), const Launch& how,
              std::type_identity_t<Parameters>... arguments) {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...));
    device::layer::launch(*this, how, kernel, arguments...);
  }

  /// Queues a kernel of a cubin, or any other CUfunction, with arguments as cuLaunchKernel takes
  /// them.
  void launch_cuda(void* function, const Launch& how, void** arguments);
  /// Queues a kernel for fibers whose arguments are bound.
  void launch_body(std::function<void(device::Thread&)> body, const Launch& how);

  /// Lets a CUmodule, built with -DWEFT_CUBIN, use this runtime until remove_cubin().
  void add_cubin(void* module);
  void remove_cubin(void* module);

  /// How many blocks of `block_threads` are sure to run at once, if they use little shared memory.
  /// The same on every PE.
  [[nodiscard]] unsigned resident_blocks(unsigned block_threads);
  /// The largest grid that a collective launch takes. `function` is a CUfunction, or null on
  /// fibers.
  [[nodiscard]] unsigned largest_collective_grid(void* function, const Launch& how);
  template <class... Parameters>
  [[nodiscard]] unsigned largest_collective_grid(void (*kernel)(Parameters...), const Launch& how) {
    return largest_collective_grid(device::layer::function_of(*this, kernel), how);
  }

  // Streams.

  [[nodiscard]] Stream create_stream();
  /// Its queued work still runs.
  void destroy(Stream stream);
  /// Queues host code, which must not use the Pe or CUDA.
  void call(std::function<void()> function, Stream stream = {});
  /// The point after all that is queued now.
  [[nodiscard]] Event record(Stream stream = {});
  /// Holds up the stream's later work until `event` is reached.
  void wait_for(const Event& event, Stream stream = {});
  /// In simulation, a little time passes if it is not.
  [[nodiscard]] bool reached(const Event& event);
  /// On the back end's clock. Both must have been reached.
  [[nodiscard]] double elapsed_us(const Event& from, const Event& to);

  /// Returns once the stream's work has ended and its writes have landed, on every PE.
  void synchronize(Stream stream = {});
  void synchronize(const Event& event);
  /// Throws if a persistent kernel outlasts the limit on a wait.
  void synchronize_all_streams();
  /// Whether synchronize() would return at once.
  [[nodiscard]] bool is_idle(Stream stream = {});

  /// For each turn of a loop in which the host polls, and has for `waited_us`. It lets kernels run
  /// and simulated time pass, and throws once the job has failed.
  void pause(double waited_us);

  /// Holds the stream until the PE's network requests are done. Only a kernel that the program
  /// launched by itself, with <<<>>>, can leave any behind.
  void quiet(Stream stream = {});

  // Operations, as in weft/device/kernel.h. Each is queued, and has landed before the next thing in
  // its stream starts. A local pointer must stay good until then, and on `gpu` only put() and get()
  // take one to pageable host memory.

  template <class T>
  void put(Symmetric<T> destination, LocalSource<T> source, std::size_t count, int pe,
           Stream stream = {}) {
    enqueue(Operation{Kind::kPut, destination.address(), source.address(), count, pe}.of<T>(),
            stream);
  }
  template <class T>
  void get(LocalDestination<T> destination, Symmetric<T> source, std::size_t count, int pe,
           Stream stream = {}) {
    enqueue(Operation{Kind::kGet, destination.address(), source.address(), count, pe}.of<T>(),
            stream);
  }
  /// Elements are of 1, 2, 4, 8 or 16 bytes.
  template <class T>
  void put_strided(Symmetric<T> destination, LocalSource<T> source, Strides strides,
                   std::size_t count, int pe, Stream stream = {}) {
    Operation put{Kind::kPutStrided, destination.address(), source.address(), count, pe};
    put.strides = strides;
    enqueue(put.of<T>(), stream);
  }
  template <class T>
  void get_strided(LocalDestination<T> destination, Symmetric<T> source, Strides strides,
                   std::size_t count, int pe, Stream stream = {}) {
    Operation get{Kind::kGetStrided, destination.address(), source.address(), count, pe};
    get.strides = strides;
    enqueue(get.of<T>(), stream);
  }
  template <class T>
  void put_signal(Symmetric<T> destination, LocalSource<T> source, std::size_t count, Signal word,
                  SignalOp op, std::uint64_t value, int pe, Stream stream = {}) {
    Operation put{Kind::kPutSignal, destination.address(), source.address(), count, pe};
    put.word = word.address();
    put.value = value;
    put.signal_op = op;
    enqueue(put.of<T>(), stream);
  }
  /// Global::atomic_store().
  template <class T>
  void put_value(Symmetric<T> destination, std::type_identity_t<T> value, int pe,
                 Stream stream = {}) {
    static_assert(sizeof(T) == alignof(T) && sizeof(T) <= sizeof(std::uint64_t));
    Operation put{.kind = Kind::kPutValue, .pe = pe, .word = destination.address()};
    std::memcpy(&put.value, &value, sizeof value);
    enqueue(put.of<T>(), stream);
  }
  void signal(Signal word, SignalOp op, std::uint64_t value, int pe, Stream stream = {}) {
    enqueue(Operation{.kind = Kind::kSignal,
                      .pe = pe,
                      .word = word.address(),
                      .value = value,
                      .signal_op = op}
                .of<std::uint64_t>(),
            stream);
  }
  template <WaitWord T>
  void wait_until(Symmetric<T> word, Compare compare, std::type_identity_t<T> value,
                  Stream stream = {}) {
    enqueue(Operation{.kind = Kind::kWait,
                      .pe = rank(),
                      .word = word.address(),
                      .value = static_cast<std::uint64_t>(value),
                      .compare = compare}
                .of<T>(),
            stream);
  }
  /// Runs on the PE's own stream, waits, and returns the old value.
  template <AtomicWord T>
  T atomic(AtomicOp op, Symmetric<T> word, std::type_identity_t<T> operand, int pe,
           std::type_identity_t<T> expected = {}) {
    return static_cast<T>(run_atomic(Operation{.kind = Kind::kAtomic,
                                               .pe = pe,
                                               .word = word.address(),
                                               .value = static_cast<std::uint64_t>(operand),
                                               .expected = static_cast<std::uint64_t>(expected),
                                               .atomic_op = op}
                                         .of<T>()));
  }

  /// That of weft/device/teams.h. A Communicator has the collectives that move data.
  void barrier(Team team, Stream stream = {}) {
    enqueue({.kind = Kind::kBarrier, .team = team}, stream);
  }

  // Meetings of all hosts, for set-up and answers. Each first waits for the PE's own stream. They
  // bypass the fabric and take no simulated time.

  void barrier();

  /// A barrier that returns every PE's values, in rank order. Lengths may differ. It needs no GPU.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(const std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::vector<std::byte> bytes = all_gather_bytes(std::as_bytes(std::span(values)));
    std::vector<T> all(bytes.size() / sizeof(T));
    if (!all.empty()) std::memcpy(all.data(), bytes.data(), bytes.size());
    return all;
  }

  /// Runs `region` between two barriers and adds the slowest PE's time, its own stream included,
  /// to measured_us().
  void measure(const std::function<void()>& region);

  /// The same on every PE. It becomes the run's `time_us`.
  [[nodiscard]] double measured_us() const;

  /// The back end's clock, from any origin.
  [[nodiscard]] double now_us();

  /// Where a library keeps what it has for this PE, under an address of its own. Empty at first.
  /// The object ends with the job, and must not use the Pe then.
  [[nodiscard]] std::shared_ptr<void>& attachment(const void* key);

 private:
  class State;

  void enqueue(const Operation& operation, Stream stream);
  std::uint64_t run_atomic(Operation operation);
  std::uint64_t allocate_bytes(std::uint64_t bytes, std::uint64_t alignment);
  std::uint64_t register_bytes(void* buffer, std::uint64_t bytes);
  void free_bytes(std::uint64_t address);
  void* pointer_to(std::uint64_t address, int pe);
  std::uint64_t address_of(const void* pointer);
  void check_bytes(std::uint64_t address, std::uint64_t bytes);
  void clear_bytes(std::uint64_t address, std::uint64_t bytes);
  void copy_in_bytes(std::uint64_t address, std::span<const std::byte> bytes);
  void copy_out_bytes(std::span<std::byte> bytes, std::uint64_t address);
  std::vector<std::byte> all_gather_bytes(std::span<const std::byte> bytes);

  std::unique_ptr<State> state_;
};

}  // namespace weft
