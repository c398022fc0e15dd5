#pragma once
// All that the NIC model knows of the world: a wire, the PE's memory and a clock.
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "weft/nic/provider.h"

namespace weft::nic {

/// Brings messages to other PEs, whole and in the order that each sender gave them to it.
/// Set-up is as for a Provider; after it, one thread makes all calls.
class Wire {
 public:
  Wire() = default;
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  virtual ~Wire() = default;

  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Bytes address() const { return {}; }
  virtual void connect(std::span<const Bytes> /*addresses*/) {}

  /// The most data in one message, which has up to 64 bytes of header besides.
  [[nodiscard]] virtual std::size_t segment_bytes() const = 0;

  /// Never waits or refuses: the sender's windows bound what is under way. `pe` is another PE.
  virtual void send(int pe, Bytes message) = 0;
  /// Moves sends along, and gives the next message if there is one. Never waits.
  virtual bool receive(Bytes& message) = 0;
};

/// Reaches the PE's registered memory. Accesses take effect in the order of the calls.
class Memory {
 public:
  virtual void read(std::uint64_t address, bool on_gpu, std::span<std::byte> bytes) = 0;
  /// An aligned write of 2 or 4 bytes is indivisible, and so is each aligned word of 8 in one of up
  /// to 128. It may land as late as flush().
  virtual void write(std::uint64_t address, bool on_gpu, std::span<const std::byte> bytes) = 0;
  virtual void flush() {}

 protected:
  ~Memory() = default;
};

using Picoseconds = std::uint64_t;

class Clock {
 public:
  [[nodiscard]] virtual Picoseconds now() = 0;
  /// Asks for a call of the model's progress() at that time. One that polls need not listen.
  virtual void wake_at(Picoseconds /*time*/) {}

 protected:
  ~Clock() = default;
};

}  // namespace weft::nic
