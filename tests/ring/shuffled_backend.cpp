// The module weft-backend-shuffled: a machine for finding races. Every access waits for a time that
// the seed picks, now and then a long one, and every word of a store lands by itself, later still.
#include <algorithm>
#include <cstring>
#include <deque>
#include <list>
#include <random>

#include "weft/fiber/folder.h"
#include "weft/gpu_model/host_memory.h"
#include "weft/gpu_model/pool.h"
#include "weft/sim_backend/host_platform.h"
#include "weft/system/error.h"

namespace weft::shuffled {
namespace {

using device::Address;
using device::Thread;
using sim::Cycle;

class Machine {
 public:
  explicit Machine(const Job& job) : clock(job.system.period_ps()), dice_(job.seed) {
    for (int pe = 0; pe < job.pes; ++pe) heaps_.emplace_back(job.system.limits.heap_bytes);
  }

  [[nodiscard]] std::byte* at(Address address) {
    return heaps_[address.pe].data() + address.offset;
  }

  /// The longest is under one heartbeat, as a lease assumes.
  Cycle delay() { return 1 + dice_() % (Cycle{4} << dice_() % (dice_() % 8 == 0 ? 10 : 4)); }

  void at_cycle(Cycle cycle, std::function<void()> action) {
    std::function<void()>& kept = actions_.take();
    kept = std::move(action);
    wheel.at<&Machine::fire>(cycle, *this, kept);
  }

  void sleep_until(Thread& thread, Cycle cycle) {
    at_cycle(cycle, [this, &thread] { executor.wake(thread); });
    executor.suspend(thread);
  }
  void dawdle(Thread& thread) { sleep_until(thread, wheel.now() + delay()); }

  sim::Clock clock;
  sim::EventWheel wheel{clock};
  fiber::Executor executor;

 private:
  void fire(std::function<void()>& action) {
    action();
    actions_.give_back(action);
    executor.run();
  }

  std::vector<sim::HostMapping> heaps_;
  std::mt19937_64 dice_;
  sim::Pool<std::function<void()>> actions_;
};

/// A block's stores that have yet to land, oldest first. Each is within one word.
struct Posted {
  struct Store {
    std::byte* place;
    unsigned bytes;
    std::uint64_t value;
    Cycle lands;
  };

  std::list<Store> stores;
  Cycle last_lands = 0;
};

class Hooks final : public device::Hooks {
 public:
  Hooks(Machine& machine, int rank) : machine_(machine) { own_heap = machine.at({rank, 0}); }

  void load(Thread& thread, Address address, void* value, unsigned bytes) override {
    for (unsigned done = 0; done < bytes; done += 8) {
      machine_.dawdle(thread);
      const std::byte* const place = machine_.at(address) + done;
      auto* const into = static_cast<std::byte*>(value) + done;
      const unsigned size = std::min(bytes, 8U);
      std::memcpy(into, place, size);
      for (const Posted::Store& own : posted(thread).stores) {
        for (unsigned i = 0; i < own.bytes; ++i) {
          const std::ptrdiff_t at = own.place + i - place;
          if (at >= 0 && at < size) into[at] = static_cast<std::byte>(own.value >> 8 * i);
        }
      }
    }
  }

  void store(Thread& thread, Address address, const void* value, unsigned bytes) override {
    Posted& block = posted(thread);
    for (unsigned done = 0; done < bytes; done += 8) {
      Posted::Store next{machine_.at(address) + done, std::min(bytes, 8U), 0, 0};
      std::memcpy(&next.value, static_cast<const std::byte*>(value) + done, next.bytes);
      next.lands = std::max(machine_.wheel.now() + machine_.delay(), clear_at(block, next.place));
      block.last_lands = std::max(block.last_lands, next.lands);
      machine_.at_cycle(next.lands, [&block, own = block.stores.insert(block.stores.end(), next)] {
        std::memcpy(own->place, &own->value, own->bytes);
        block.stores.erase(own);
      });
    }
    machine_.dawdle(thread);
  }

  void store_words(Thread& thread, Address address, const std::uint64_t* words,
                   unsigned count) override {
    store(thread, address, words, 8 * count);
  }
  void load_words(Thread& thread, Address address, std::uint64_t* words, unsigned count) override {
    load(thread, address, words, 8 * count);
  }

  std::uint64_t atomic(Thread& thread, Address address, const device::Atomic& atomic) override {
    std::byte* const place = machine_.at(address);
    machine_.sleep_until(
        thread, std::max(machine_.wheel.now() + machine_.delay(), clear_at(posted(thread), place)));
    std::uint64_t old = 0;
    std::memcpy(&old, place, atomic.bytes);
    const std::uint64_t next = atomic.apply(old);
    std::memcpy(place, &next, atomic.bytes);
    return old;
  }

  void fold(Thread& thread, const device::Fold& fold) override {
    fence(thread);
    folder_.run(fold, [this](Address address) { return machine_.at(address); });
  }

  void signal(Thread& thread, const device::Notice& notice, bool ordered) override {
    if (ordered) fence(thread);
    const AtomicOp op = notice.op == SignalOp::kAdd ? AtomicOp::kAdd : AtomicOp::kExchange;
    atomic(thread, notice.address, {.op = op, .operand = notice.value});
  }

  void fence(Thread& thread) override {
    machine_.sleep_until(thread, std::max(machine_.wheel.now(), posted(thread).last_lands) + 1);
  }

  std::uint64_t peek(Thread& thread, std::uint64_t offset, unsigned bytes) override {
    std::uint64_t word = 0;
    load(thread, {thread.block->pe.rank, offset}, &word, bytes);
    return word;
  }

  std::uint64_t wait(Thread& thread, const device::Wait& wait) override {
    for (;;) {
      const std::uint64_t word = peek(thread, wait.offset, wait.bytes);
      if (wait.satisfied_by(word)) return word;
    }
  }

  void refresh(Thread& /*thread*/) override {}
  void pause(Thread& thread) override { doze(thread, 64, true); }
  void doze(Thread& thread, unsigned ns, bool /*is_first*/) override {
    machine_.sleep_until(thread, machine_.wheel.now() + ns + machine_.delay());
  }
  std::uint64_t now_ns(Thread& /*thread*/) override { return machine_.wheel.now(); }
  void* pointer(Address address) override { return machine_.at(address); }

 private:
  static Posted& posted(const Thread& thread) { return *static_cast<Posted*>(thread.block->user); }

  /// When the block's stores to the word of `place` are out of the way.
  static Cycle clear_at(const Posted& block, const std::byte* place) {
    const auto word_of = [](const std::byte* of) {
      return reinterpret_cast<std::uintptr_t>(of) / 8;
    };
    Cycle clear = 0;
    for (const Posted::Store& own : block.stores) {
      if (word_of(own.place) == word_of(place)) clear = own.lands + 1;
    }
    return clear;
  }

  Machine& machine_;
  fiber::Folder folder_;
};

/// Every block of a kernel is resident.
class Platform final : public sim::HostPlatform {
 public:
  Platform(Machine& machine, sim::Hosts& hosts)
      : HostPlatform(hosts), machine_(machine), hooks_(machine, rank()) {}
  ~Platform() override { end_host(); }

 private:
  Heap start() override { return describe_heap(false); }
  std::byte* heap_pointer(int pe) override { return machine_.at({pe, 0}); }
  void write_heap(std::uint64_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, machine_.at({rank(), offset}));
  }
  void read_heap(std::uint64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(machine_.at({rank(), offset}), bytes.size(), bytes.begin());
  }
  void clear_heap(std::uint64_t offset, std::uint64_t bytes) override {
    std::fill_n(machine_.at({rank(), offset}), bytes, std::byte{});
  }
  void host_ran() override {}

  void start(const device::Kernel& kernel, Stream stream) override {
    const auto left = std::make_shared<std::uint64_t>(kernel.shape.grid.count());
    for (std::uint64_t index = 0; index < *left; ++index) {
      Posted& posted = blocks_.emplace_back();
      const auto end = [this, &posted, left, stream] {
        machine_.at_cycle(posted.last_lands + 1, [this, left, stream] {
          if (--*left == 0) kernel_ended(stream);
        });
      };
      machine_.at_cycle(machine_.wheel.now() + machine_.delay(), [=, this, &kernel, &posted] {
        machine_.executor.start_block(kernel, index, job().pe_info(rank()), hooks_, end).user =
            &posted;
      });
    }
  }

  Machine& machine_;
  Hooks hooks_;
  std::deque<Posted> blocks_;
};

class ShuffledBackend final : public Backend {
 public:
  [[nodiscard]] KernelBuild kernel_build() const override { return KernelBuild::kFiber; }
  [[nodiscard]] bool process_per_pe() const override { return false; }
  [[nodiscard]] Probe probe() const override { return {true, "seeded interleavings"}; }

  JobResult run(const Job& job, const PeMain& main) override {
    Machine machine(job);
    sim::Hosts hosts(job, main, machine.clock, machine.wheel, machine.executor);
    std::deque<Platform> pes;
    for (int rank = 0; rank < job.pes; ++rank) pes.emplace_back(machine, hosts);
    const sim::Clock::Outcome outcome = machine.clock.run(job.system.limit_cycles());
    if (!hosts.all_ended()) throw RunError(hosts.describe_hang(outcome));
    return {};
  }
};

}  // namespace
}  // namespace weft::shuffled

WEFT_EXPORT_BACKEND(weft::shuffled::ShuffledBackend)
