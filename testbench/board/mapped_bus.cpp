// A board's registers in this process's memory, through a PCIe BAR or a UIO device.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <fstream>
#include <system_error>

#include "device.h"
#include "weft/regs/board.h"
#include "weft/system/error.h"

namespace weft::testbench::board {
namespace {

using firmware::Status;

constexpr std::size_t kLeastBytes = 0x4000;  // The top's page and the switches'.

/// What the device has to map, up to all that a board decodes.
std::size_t size_of(const Device& device) {
  struct stat file{};
  fstat(device.descriptor(), &file);
  std::uint64_t bytes = file.st_size;
  if (S_ISCHR(file.st_mode)) {
    std::ifstream uio(fmt::format("/sys/dev/char/{}:{}/maps/map0/size", major(file.st_rdev),
                                  minor(file.st_rdev)));
    if (!(uio >> std::hex >> bytes)) bytes = kSpaceBytes;
  }
  if (bytes < kLeastBytes || S_ISBLK(file.st_mode)) {
    throw InputError(
        fmt::format("--port: {} is neither a serial port nor a BAR or UIO device of 16 KiB or more",
                    device.path()));
  }
  return std::min<std::uint64_t>(bytes, kSpaceBytes);
}

thread_local sigjmp_buf* after_bus_error = nullptr;

void on_bus_error(int signal) {
  if (after_bus_error != nullptr) siglongjmp(*after_bus_error, 1);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// A load or a store has no status. On some machines an AXI error is SIGBUS, and over PCIe it is
/// nothing at all, so each access is followed by a look at the board's count of errors. That read
/// also makes sure that a write has arrived.
class MappedBus final : public HostBus {
 public:
  explicit MappedBus(std::unique_ptr<Device> device)
      : device_(std::move(device)), bytes_(size_of(*device_)) {
    void* const base =
        mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, device_->descriptor(), 0);
    if (base == MAP_FAILED) {
      throw InputError(fmt::format("--port: {} is no serial port, and cannot be mapped: {}",
                                   device_->path(), std::generic_category().message(errno)));
    }
    words_ = static_cast<volatile std::uint32_t*>(base);
    struct sigaction action{};
    action.sa_handler = on_bus_error;
    sigaction(SIGBUS, &action, &earlier_action_);
  }
  ~MappedBus() override {
    sigaction(SIGBUS, &earlier_action_, nullptr);
    munmap(const_cast<std::uint32_t*>(words_), bytes_);
  }
  MappedBus(const MappedBus&) = delete;
  MappedBus& operator=(const MappedBus&) = delete;

  Status read(std::uint32_t address, std::uint32_t& value) override {
    return access(address, [&](volatile std::uint32_t& word) { value = word; });
  }
  Status write(std::uint32_t address, std::uint32_t value) override {
    return access(address, [&](volatile std::uint32_t& word) { word = value; });
  }

 private:
  Status access(std::uint32_t address, auto touch) {
    if (address >= bytes_ || address % firmware::kRegisterBytes != 0) return Status::kBusError;
    sigjmp_buf resume;
    if (sigsetjmp(resume, /*savemask=*/1) != 0) {
      after_bus_error = nullptr;
      return Status::kBusError;
    }
    after_bus_error = &resume;
    const volatile std::uint32_t& errors =
        words_[regs::board::bus_errors::kAddress / firmware::kRegisterBytes];
    const std::uint32_t before = errors;
    touch(words_[address / firmware::kRegisterBytes]);
    const bool was_refused = errors != before;
    after_bus_error = nullptr;
    return was_refused ? Status::kBusError : Status::kOk;
  }

  std::unique_ptr<Device> device_;
  std::size_t bytes_;
  volatile std::uint32_t* words_ = nullptr;
  struct sigaction earlier_action_{};
};

}  // namespace

std::unique_ptr<HostBus> make_mapped_bus(std::unique_ptr<Device> device) {
  return std::make_unique<MappedBus>(std::move(device));
}

}  // namespace weft::testbench::board
