#pragma once
// The host's ends of its rings.
#include <array>
#include <deque>
#include <optional>

#include "ring_memory.h"

namespace weft::ring::detail {

class HostPort {
 public:
  HostPort(const Wiring& wiring, const RingMemory& memory, int pe);

  /// False if the ring is full. Throws InputError if there is none.
  bool try_send(Address actor, Message message, Priority priority, std::uint64_t now_ns);
  std::optional<Message> try_receive(std::uint64_t now_ns);
  /// Empties the rings, and keeps their messages for try_receive().
  void make_room(std::uint64_t now_ns);

  [[nodiscard]] std::uint64_t sent() const { return sent_; }
  [[nodiscard]] std::uint64_t taken() const { return taken_; }

 private:
  struct End {
    /// Of the slot of message number `count`.
    [[nodiscard]] void* pair(unsigned index, std::uint32_t depth) const {
      return reinterpret_cast<void*>(slot_address(ring, count, depth, pair_stride) +
                                     index * pair_stride);
    }

    std::uint64_t ring;
    std::uint64_t* credit;
    Address peer;
    unsigned pair_stride;
    std::uint32_t count = 0;
    std::uint32_t credited = 0;
  };
  /// Those of one priority.
  struct Inputs {
    std::vector<End> ends;
    std::size_t next = 0;
    std::deque<Message> kept;
  };

  std::optional<Message> take(Priority priority, std::uint64_t now_ns);

  const Wiring& wiring_;
  int pe_;
  std::uint32_t depth_;
  std::map<std::pair<Address, Priority>, End> outputs_;
  std::array<Inputs, 2> inputs_;
  Clock clock_{};
  std::uint64_t sent_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace weft::ring::detail
