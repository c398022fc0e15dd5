#pragma once
// One PE's memory for its actors, on the GPU and on the host.
#include <memory>

#include "wiring.h"

namespace weft::ring::detail {

class RingMemory {
 public:
  /// Collective. Writes each actor's Setup and first checkpoint, and `tables` as generation 0.
  RingMemory(Pe& pe, const Wiring& wiring, const Wiring::Compiled& tables);

  [[nodiscard]] Symmetric<std::byte> heap() const { return heap_; }
  [[nodiscard]] const std::shared_ptr<std::byte>& host() const { return host_; }

  template <class T>
  [[nodiscard]] Symmetric<T> in_heap(std::uint64_t offset) const {
    return Symmetric<T>(heap_.address(offset));
  }
  [[nodiscard]] Symmetric<Setup> setup(std::size_t index) const {
    return in_heap<Setup>(Wiring::kMeetingBytes) + index;
  }
  [[nodiscard]] Orders& orders(std::size_t index) const {
    return reinterpret_cast<Orders*>(host_.get())[index];
  }
  [[nodiscard]] Report& report(std::size_t index) const {
    return reinterpret_cast<Report*>(&orders(part_.actors.size()))[index];
  }

  /// No actor may still be using the generation before the last.
  void write_tables(const Wiring::Compiled& tables, std::uint32_t generation);
  /// From its last checkpoint. It must not run.
  void read_state(const Wiring::Actor& actor, std::span<std::byte> object);

 private:
  [[nodiscard]] Setup setup_of(const Wiring::Actor& actor) const;
  [[nodiscard]] Link link_of(const Edge& edge, Address peer) const;

  Pe& pe_;
  const Wiring& wiring_;
  const Wiring::Part& part_;
  Symmetric<std::byte> heap_;
  std::shared_ptr<std::byte> host_;
};

// A word of mapped memory.

inline std::uint64_t acquire(std::uint64_t& word) {
  return std::atomic_ref(word).load(std::memory_order_acquire);
}
inline void release(std::uint64_t& word, std::uint64_t value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

}  // namespace weft::ring::detail
