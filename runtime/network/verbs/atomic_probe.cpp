#include "atomic_probe.h"

#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <thread>

#include "weft/device/network/mlx5.h"
#include "weft/nic/doorbell.h"

namespace weft::verbs {
namespace {

namespace mlx5 = device::mlx5;
using Clock = std::chrono::steady_clock;

// The words of the scratch.
constexpr std::size_t kSource = 0;
constexpr std::size_t kTarget = 1;
constexpr std::size_t kResult = 2;

class Prober {
 public:
  Prober(const nic::QueueMemory& queue, Scratch& scratch, const std::string& port,
         std::chrono::nanoseconds patience)
      : queue_(queue), scratch_(scratch), port_(port), patience_(patience) {}

  /// Sets the target through the NIC, which tells a broken path from a lack of atomics.
  void write(std::uint64_t value) {
    scratch_.words()[kSource] = value;
    std::string fault = execute(mlx5::Opcode::kWrite, {}, kSource, sizeof value);
    if (fault.empty() && scratch_.words()[kTarget] != value) fault = "did not arrive";
    if (fault.empty()) return;
    throw UnavailableError(
        fmt::format("a write from {} to itself {}; check the port with ib_write_bw", port_, fault));
  }

  /// Requires that the target becomes `after`, and that the result is its first `bytes` before.
  void atomic(const char* name, unsigned bytes, const mlx5::AtomicForm& form, std::uint64_t after) {
    const std::uint64_t before = scratch_.words()[kTarget];
    scratch_.words()[kResult] = 0;
    const std::array operands{form.operands, form.masks};
    std::string fault = execute(form.opcode, std::span(operands).first(form.units), kResult, bytes);

    const std::uint64_t target = scratch_.words()[kTarget];
    const std::uint64_t result = scratch_.words()[kResult];
    if (bytes == 8 && !swaps_) swaps_ = result != before;
    const std::uint64_t due = bytes == 4 ? mlx5::swapped(mlx5::low(before))
                              : *swaps_  ? mlx5::swapped(before)
                                         : before;
    if (fault.empty() && (target != after || result != due)) {
      fault = fmt::format("made {:#x} of {:#x} and returned {:#x}", target, before, result);
    }
    if (fault.empty()) return;
    throw UnavailableError(
        fmt::format("a {} of {} bytes on {} {}; kernels need plain and masked atomics, so check "
                    "PCI_ATOMIC_MODE with mlxconfig, or use transport=proxy",
                    name, bytes, port_, fault));
  }

  [[nodiscard]] bool swaps_wide_results() const { return swaps_.value(); }

 private:
  /// Returns what went wrong, or nothing.
  std::string execute(mlx5::Opcode opcode, std::span<const mlx5::Unit> operands,
                      std::size_t local_word, unsigned bytes) {
    const nic::Place remote = scratch_.remote(kTarget);
    const nic::Place local = scratch_.local(local_word);
    const auto count = static_cast<unsigned>(operands.size()) + 3;
    std::vector units{mlx5::control(opcode, blocks_, queue_.number, count, mlx5::kSignalled),
                      mlx5::remote_address(remote.address, remote.key)};
    units.insert(units.end(), operands.begin(), operands.end());
    units.push_back(mlx5::local_data(local.address, local.key, bytes));

    // The whole probe is shorter than the ring.
    std::memcpy(queue_.blocks + blocks_ * mlx5::kBlockBytes, units.data(),
                count * mlx5::kUnitBytes);
    blocks_ += mlx5::blocks_for(count);
    nic::push_out_stores();
    nic::ring_doorbell(queue_, blocks_);
    return await_completion();
  }

  std::string await_completion() {
    std::byte* entry = queue_.completions + completions_ * mlx5::kCompletionBytes;
    const auto word_at = [&](unsigned offset) {
      return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(entry + offset))
          .load(std::memory_order_acquire);
    };
    const Clock::time_point start = Clock::now();
    mlx5::CompletionTail tail{};
    for (;;) {
      const bool late = Clock::now() - start > patience_;
      tail.word = word_at(mlx5::CompletionTail::kOffset);
      if (tail.is_number(completions_, queue_.completion_entries)) break;
      if (late) {
        return fmt::format("did not end within {:g} s",
                           std::chrono::duration<double>(patience_).count());
      }
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    std::atomic_ref(*queue_.consumer_record).store(mlx5::consumer_record(++completions_));
    if (!tail.failed()) return {};
    const std::uint32_t syndromes = word_at(mlx5::kSyndromeWordOffset);
    return fmt::format("failed with syndrome {:#04x} (vendor's {:#04x})", syndromes >> 24U,
                       syndromes >> 16U & 0xffU);
  }

  const nic::QueueMemory& queue_;
  Scratch& scratch_;
  const std::string& port_;
  std::chrono::nanoseconds patience_;
  std::uint64_t blocks_ = 0;
  std::uint64_t completions_ = 0;
  std::optional<bool> swaps_;
};

}  // namespace

bool probe_atomics(const nic::QueueMemory& queue, Scratch& scratch, const std::string& port,
                   std::chrono::nanoseconds patience) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  Prober prober(queue, scratch, port, patience);
  // No value reads the same backwards, and each add has a carry that must pass or stop.
  prober.write(0x0102'0304'0506'07ff);
  prober.atomic("fetch-add", 8, mlx5::fetch_add(8, 1, 0), 0x0102'0304'0506'0800);
  prober.atomic("compare-swap", 8,
                mlx5::compare_swap(8, 0x1112'1314'1516'17ff, 0x0102'0304'0506'0800, kAll, kAll),
                0x1112'1314'1516'17ff);
  prober.atomic("masked fetch-add", 8, mlx5::fetch_add(8, 1, 0x80), 0x1112'1314'1516'1700);
  prober.atomic("masked compare-swap", 8, mlx5::compare_swap(8, kAll, 0x1700, 0xff00'0000, 0xffff),
                0x1112'1314'ff16'1700);
  prober.atomic("masked fetch-add", 4, mlx5::fetch_add(4, 0x0100'0001, 0), 0x1112'1314'0016'1701);
  prober.atomic("masked compare-swap", 4, mlx5::compare_swap(4, kAll, 0x01, 0xff00, 0xff),
                0x1112'1314'0016'ff01);
  return prober.swaps_wide_results();
}

}  // namespace weft::verbs
