#pragma once
#include <exception>
#include <functional>
#include <utility>

#include "weft/runtime/platform.h"

namespace weft::process {

/// Passes every call on, and lets a handler choose what a failed one throws. A program that called
/// init() has no Board::run() around it to turn Board::Stopped into an Error.
class GuardedPlatform final : public Platform {
 public:
  /// If it returns, the exception goes on its way.
  using Handler = std::function<void(const std::exception_ptr&)>;

  GuardedPlatform(Platform& inner, Handler handler) : inner_(inner), handler_(std::move(handler)) {}

  template <class Step>
  decltype(auto) guard(const Step& step) {
    try {
      return step();
    } catch (...) {
      handler_(std::current_exception());
      throw;
    }
  }

  [[nodiscard]] Place place() const override { return inner_.place(); }
  double now_us() override { return inner_.now_us(); }
  std::vector<Bytes> exchange(std::string_view call, Bytes message) override {
    return guard([&] { return inner_.exchange(call, std::move(message)); });
  }
  Heap start() override {
    return guard([&] { return inner_.start(); });
  }
  void grow_heap(std::uint64_t end) override {
    guard([&] { inner_.grow_heap(end); });
  }
  std::uint64_t register_buffer(void* buffer, std::uint64_t bytes) override {
    return guard([&] { return inner_.register_buffer(buffer, bytes); });
  }
  void unregister_buffer(std::uint64_t offset) override {
    guard([&] { inner_.unregister_buffer(offset); });
  }
  std::byte* heap_pointer(int pe) override { return inner_.heap_pointer(pe); }
  void write_heap(std::uint64_t offset, std::span<const std::byte> bytes) override {
    guard([&] { inner_.write_heap(offset, bytes); });
  }
  void read_heap(std::uint64_t offset, std::span<std::byte> bytes) override {
    guard([&] { inner_.read_heap(offset, bytes); });
  }
  void clear_heap(std::uint64_t offset, std::uint64_t bytes) override {
    guard([&] { inner_.clear_heap(offset, bytes); });
  }
  unsigned resident_blocks(unsigned block_threads) override {
    return guard([&] { return inner_.resident_blocks(block_threads); });
  }
  unsigned largest_collective_grid(void* function, const LaunchShape& shape) override {
    return guard([&] { return inner_.largest_collective_grid(function, shape); });
  }
  void start_kernel(device::Kernel kernel, Stream stream) override {
    guard([&] { inner_.start_kernel(std::move(kernel), stream); });
  }
  void start_cuda_kernel(const CudaKernel& kernel, Stream stream, bool collective) override {
    guard([&] { inner_.start_cuda_kernel(kernel, stream, collective); });
  }
  void add_cubin(void* module) override {
    guard([&] { inner_.add_cubin(module); });
  }
  void remove_cubin(void* module) override {
    guard([&] { inner_.remove_cubin(module); });
  }
  void enqueue(Pe& pe, const detail::Operation& operation, Stream stream) override {
    guard([&] { inner_.enqueue(pe, operation, stream); });
  }
  Stream create_stream() override {
    return guard([&] { return inner_.create_stream(); });
  }
  void destroy_stream(Stream stream) override {
    guard([&] { inner_.destroy_stream(stream); });
  }
  void call(std::function<void()> function, Stream stream) override {
    guard([&] { inner_.call(std::move(function), stream); });
  }
  Event record(Stream stream) override {
    return guard([&] { return inner_.record(stream); });
  }
  void wait_for(const Event& event, Stream stream) override {
    guard([&] { inner_.wait_for(event, stream); });
  }
  bool reached(const Event& event) override {
    return guard([&] { return inner_.reached(event); });
  }
  double elapsed_us(const Event& from, const Event& to) override {
    return guard([&] { return inner_.elapsed_us(from, to); });
  }
  void quiet(Stream stream) override {
    guard([&] { inner_.quiet(stream); });
  }
  void synchronize(Stream stream) override {
    guard([&] { inner_.synchronize(stream); });
  }
  void synchronize_event(const Event& event) override {
    guard([&] { inner_.synchronize_event(event); });
  }
  void synchronize_all_streams() override {
    guard([&] { inner_.synchronize_all_streams(); });
  }
  bool is_idle(Stream stream) override {
    return guard([&] { return inner_.is_idle(stream); });
  }
  void pause(double waited_us) override {
    guard([&] { inner_.pause(waited_us); });
  }
  std::shared_ptr<std::byte> map_host_memory(std::size_t bytes) override {
    return guard([&] { return inner_.map_host_memory(bytes); });
  }

 private:
  Platform& inner_;
  Handler handler_;
};

}  // namespace weft::process
