#pragma once
#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <set>

#include "device.h"
#include "weft/device/cuda_state.h"
#include "weft/process/board.h"

namespace weft::gpu {

/// Hears what a PE's kernels give up on, and makes them give up. Any thread may call it.
class KernelWatch {
 public:
  /// For so long a host spins: a short kernel ends sooner than a thread that has yielded comes
  /// back.
  static constexpr std::chrono::microseconds kSpinTime{500};

  KernelWatch(const Device& device, process::Board& board);

  [[nodiscard]] device::CudaControl* control() const { return control_.get(); }
  [[nodiscard]] std::uint32_t* gave_up_word() const { return &pinned_->gave_up; }

  /// halt() waits for these streams. A program's other streams are stopped all the same.
  void add(cudaStream_t stream);
  void remove(cudaStream_t stream);
  /// cudaErrorNotReady while any of them has work.
  [[nodiscard]] cudaError_t query_streams() const;

  // As ProcessPlatform's.
  void halt() noexcept;
  void check();

  /// Polls `query` until it no longer returns cudaErrorNotReady, and throws if a kernel or the job
  /// fails first. It has no limit: kernels bound their own waits, and may compute for any time.
  void wait(const std::function<cudaError_t()>& query);

  /// Whether halt() has left a kernel running, so that freeing memory would wait for ever.
  [[nodiscard]] bool is_wedged() const;

 private:
  /// The host's side of every copy is pinned, so that no copy waits for a staging buffer.
  struct Pinned {
    std::uint32_t gave_up = 0;  ///< Only kernels write it.
    std::uint32_t stop = 1;
    device::CudaControl control{};
  };

  [[nodiscard]] bool gave_up() const;
  /// False if it fails or takes too long.
  bool copy(void* to, const void* from, std::size_t bytes) const;
  [[noreturn]] void report();
  [[nodiscard]] std::exception_ptr read_stalls();

  const Device& device_;
  process::Board& board_;
  OwnedStream side_stream_;
  DeviceMemory<device::CudaControl> control_;
  PinnedMemory<Pinned> pinned_;

  mutable std::mutex streams_mutex_;
  std::set<cudaStream_t> streams_;

  mutable std::mutex halt_mutex_;  // Guards the rest.
  bool halted_ = false;
  std::exception_ptr verdict_;
};

}  // namespace weft::gpu
