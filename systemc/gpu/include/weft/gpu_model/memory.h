#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>

#include "weft/gpu_model/access.h"
#include "weft/gpu_model/context.h"
#include "weft/gpu_model/memory_timing.h"
#include "weft/gpu_model/pool.h"
#include "weft/wire/packet.h"

namespace weft::sim {

/// A read-modify-write of an aligned word of 4 or 8 bytes.
struct Update {
  wire::Operation operation = wire::Operation::kAdd;
  unsigned bytes = 8;
  std::uint64_t operand = 0;
  std::uint64_t compare = 0;
};

/// One GPU's own memory. Its threads and other GPUs' requests act on it as they
/// come; timing() says how much later they learn of it.
class Memory {
 public:
  /// Sleeps on a 64-bit word.
  class Watcher {
   public:
    /// Returns whether the wait is over. Must not touch the memory.
    virtual bool sees(std::uint64_t word) = 0;

    Watcher* next = nullptr;

   protected:
    ~Watcher() = default;
  };

  /// Stands in for the heap's bytes, at their virtual addresses.
  class Backing {
   public:
    virtual void read(std::uint64_t address, std::span<std::byte> bytes) = 0;
    virtual void write(std::uint64_t address, std::span<const std::byte> bytes) = 0;

   protected:
    ~Backing() = default;
  };

  Memory(Context& context, unsigned gpu);

  /// From now on no access touches heap(), and no word may be watched.
  void back_with(Backing& backing) { backing_ = &backing; }

  [[nodiscard]] std::byte* heap() const { return heap_; }
  [[nodiscard]] std::uint64_t word(std::uint64_t offset) const;
  MemoryTiming& timing() { return timing_; }

  void read(std::uint64_t offset, void* data, std::size_t bytes) const {
    if (backing_ == nullptr) {
      std::memcpy(data, heap_ + offset, bytes);
    } else {
      backing_->read(AddressSpace::virtual_address(gpu_, offset),
                     {static_cast<std::byte*>(data), bytes});
    }
  }

  void write(std::uint64_t offset, const void* data, std::size_t bytes);

  /// Returns the old value.
  std::uint64_t update(std::uint64_t offset, const Update& update);

  /// Shows `watcher` the aligned word at `offset` after each write to it, until it is satisfied.
  void watch(std::uint64_t offset, Watcher& watcher) { watchers_[offset].push(watcher); }
  [[nodiscard]] bool watched() const { return !watchers_.empty(); }

  /// Tells the watchers of a range that it may have been written through heap().
  void notify(std::uint64_t offset, std::size_t bytes);

  /// Carries out another GPU's request, and sends the response when the L2 would have it.
  /// Throws RunError if the request makes no sense here.
  void serve(const wire::Packet& request);

 private:
  /// The heap offset of the `bytes` that `request` names, which must be aligned to their size.
  [[nodiscard]] std::uint64_t checked_offset(const wire::Packet& request, unsigned bytes) const;
  [[noreturn]] void refuse(const wire::Packet& request, const char* reason) const;
  std::uint64_t serve_update(const wire::Packet& request, unsigned bytes);
  /// Turns a request into its response.
  void carry_out(wire::Packet& packet);
  void respond(wire::Packet& response);

  Context& context_;
  unsigned gpu_;
  std::byte* heap_;
  Backing* backing_ = nullptr;
  MemoryTiming timing_;
  Pool<wire::Packet> packets_;
  std::map<std::uint64_t, Fifo<Watcher>> watchers_;
};

}  // namespace weft::sim
