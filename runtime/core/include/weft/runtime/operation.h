#pragma once
// What Pe's templates hand to the host library, with the types taken out.
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/device/types.h"

namespace weft::detail {

/// Work that the host queues on a stream. Addresses are as handles and Local hold them.
struct Operation {
  enum class Kind : std::uint8_t {
    kPut,
    kGet,
    kPutStrided,
    kGetStrided,
    kPutSignal,
    kPutValue,
    kSignal,
    kWait,
    kAtomic,  ///< Leaves the old value at `source`.
    kBarrier,
    kAgree,  ///< Leaves in each member's `word` the bits that all of them have set.
  };

  Kind kind = Kind::kBarrier;
  std::uint64_t destination = 0;
  std::uint64_t source = 0;
  std::uint64_t count = 0;
  int pe = 0;
  Team team = Team::kWorld;
  std::uint64_t word = 0;  ///< What a signal, wait or atomic acts on.
  std::uint64_t value = 0;
  std::uint64_t expected = 0;
  Strides strides{};
  SignalOp signal_op{};
  Compare compare{};
  AtomicOp atomic_op{};
  bool is_signed = false;
  std::uint32_t element_bytes = 1;

  template <class T>
  [[nodiscard]] Operation of() const {
    Operation typed = *this;
    typed.element_bytes = sizeof(T);
    typed.is_signed = std::is_signed_v<T>;
    return typed;
  }
};

}  // namespace weft::detail
