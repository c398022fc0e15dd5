// Stands in for a back end with a GPU, and prints the calls that start and end its use. A PE has
// chosen its device if DEVICE is set. Nothing else works.
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "weft/process/process_backend.h"

namespace weft::jobs {
namespace {

class RecordingPlatform final : public process::ProcessPlatform {
 public:
  explicit RecordingPlatform(process::World& world) : world_(world) {}

  bool has_current_device() override { return std::getenv("DEVICE") != nullptr; }
  Heap start() override {
    world_.agree([this] {
      if (std::getenv("BROKEN") != nullptr) throw UnavailableError("a GPU is broken");
      record("start");
    });
    return {.limit_bytes = kDefaultHeapBytes, .clique = world_.node()};
  }
  void refresh_device_code() override { record("refresh"); }
  void halt() noexcept override {
    std::call_once(halted_, [this] { record("halt"); });
  }
  void detach() override {
    world_.agree([this] { record("detach"); });
  }

  [[nodiscard]] Place place() const override {
    return {world_.rank(), world_.size(), 1, world_.node()};
  }
  std::vector<Bytes> exchange(std::string_view, Bytes message) override {
    return world_.all_gather_bytes(message);
  }
  void check_kernels() override {}
  std::byte* heap_pointer(int) override { return nullptr; }
  void write_heap(std::uint64_t, std::span<const std::byte>) override {}
  void read_heap(std::uint64_t, std::span<std::byte>) override {}
  void clear_heap(std::uint64_t, std::uint64_t) override {}
  unsigned resident_blocks(unsigned) override { return 0; }
  unsigned largest_collective_grid(void*, const LaunchShape&) override { return 0; }
  void enqueue(Pe&, const detail::Operation&, Stream) override {}
  Stream create_stream() override { return {}; }
  void destroy_stream(Stream) override {}
  void call(std::function<void()>, Stream) override {}
  Event record(Stream) override { return {}; }
  void wait_for(const Event&, Stream) override {}
  bool reached(const Event&) override { return true; }
  double elapsed_us(const Event&, const Event&) override { return 0; }
  void synchronize(Stream) override {}
  void synchronize_event(const Event&) override {}
  void synchronize_all_streams() override {}
  bool is_idle(Stream) override { return true; }
  void pause(double) override {}

 private:
  static void record(const char* call) {
    std::puts(call);
    std::fflush(stdout);
  }

  process::World& world_;
  std::once_flag halted_;
};

class RecordingBackend final : public process::ProcessBackend {
 public:
  [[nodiscard]] KernelBuild kernel_build() const override { return KernelBuild::kFiber; }
  [[nodiscard]] Probe probe() const override { return {true, ""}; }

  std::unique_ptr<process::ProcessPlatform> make_platform(const Job&, process::World& world,
                                                          process::Board&) override {
    return std::make_unique<RecordingPlatform>(world);
  }
};

}  // namespace
}  // namespace weft::jobs

WEFT_EXPORT_BACKEND(weft::jobs::RecordingBackend)
