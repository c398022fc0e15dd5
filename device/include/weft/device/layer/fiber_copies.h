#pragma once
// Bulk copies and reductions on fibers. layer/cuda_copies.h has the same functions.
#include <algorithm>
#include <array>
#include <cstring>

#include "weft/device/layer/fiber.h"
#include "weft/device/reduction.h"

namespace weft::device::layer {

/// `bits` may be a pointer, into the heap or not, where `may_be_outside`.
inline Operand plan_operand(std::uint64_t bits, std::size_t bytes, bool may_be_outside = true) {
  const Address address = resolve(bits);
  if (address.pe < 0 && bits != 0 && may_be_outside) {
    return {address, reinterpret_cast<std::byte*>(bits)};
  }
  return {Call().check(address, bytes)};
}

inline Transfer plan_copy(std::uint64_t destination, std::uint64_t source, std::size_t bytes) {
  const Operand to = plan_operand(destination, bytes);
  return {to, plan_operand(source, bytes, to.outside == nullptr), bytes};
}

/// The share of a copy that falls to one of `threads` callers. The first does it all.
/// A `Fresh` one reads nothing stale.
template <bool Fresh>
void copy(std::uint64_t destination, std::uint64_t source, std::size_t bytes, unsigned rank,
          unsigned /*threads*/) {
  if (rank != 0 || bytes == 0) return;
  const Transfer work = plan_copy(destination, source, bytes);
  if (Fresh) refresh();
  const Call call;
  call.hooks.transfer(call.thread, work);
}

/// One thread's copy, of which both sides may be outside the heap.
template <bool Fresh>
void copy_staged(std::uint64_t destination, std::uint64_t source, std::size_t bytes) {
  if (destination != 0 && source != 0 && resolve(destination).pe < 0 && resolve(source).pe < 0) {
    std::memcpy(reinterpret_cast<void*>(destination), reinterpret_cast<void*>(source), bytes);
  } else {
    copy<false>(destination, source, bytes, 0, 1);
  }
}

template <bool Fresh, class T>
void copy_element(std::uint64_t destination, std::uint64_t source) {
  copy<Fresh>(destination, source, sizeof(T), 0, 1);
}

/// From the first caller of a copy: true if the back end will make it later, and then update the
/// signal `word`, unless that is zero.
inline bool defer(std::uint64_t destination, std::uint64_t source, std::size_t bytes,
                  std::uint64_t word, SignalOp op, std::uint64_t value) {
  if (bytes == 0) return false;
  const Transfer work = plan_copy(destination, source, bytes);
  // Such memory may be on a stack that does not last.
  if (work.destination.outside != nullptr || work.source.outside != nullptr) return false;
  const Call call;
  const Notice notice{Address::unpack(word), op, value};
  return call.hooks.defer(call.thread, work, word == 0 ? nullptr : &notice);
}

/// Fold::combine(). Whole lines go through arrays of their own, which compilers turn into vectors.
template <class T, class Op>
void combine(std::byte* result, const std::byte* left, const std::byte* right, std::size_t bytes) {
  const auto run = [&]<std::size_t Count>(std::size_t at) {
    for (; at + Count * sizeof(T) <= bytes; at += Count * sizeof(T)) {
      std::array<T, Count> ones;
      std::array<T, Count> others;
      std::memcpy(ones.data(), left + at, sizeof ones);
      std::memcpy(others.data(), right + at, sizeof others);
      for (std::size_t i = 0; i < Count; ++i) ones[i] = Op{}(ones[i], others[i]);
      std::memcpy(result + at, ones.data(), sizeof ones);
    }
    return at;
  };
  constexpr std::size_t kVector = std::max<std::size_t>(16 / sizeof(T), 1);
  run.template operator()<1>(run.template operator()<kVector>(0));
}

/// Fold::finish().
template <class T, class Op>
void finish(std::byte* result, std::size_t bytes, int terms) {
  if constexpr (Op::kCode == Reduction::kAverage) {
    for (std::size_t at = 0; at < bytes; at += sizeof(T)) {
      T element;
      std::memcpy(&element, result + at, sizeof element);
      element = Op::finish(element, terms);
      std::memcpy(result + at, &element, sizeof element);
    }
  }
}

/// The same range on several PEs.
template <class T, class Op>
class RangeFold final : public Fold {
 public:
  RangeFold(Address destination, std::uint64_t source_offset, PeRange pes, std::size_t size)
      : destination_(destination), source_offset_(source_offset), pes_(pes) {
    sources = pes.count;
    bytes = size;
    element_bytes = sizeof(T);
  }

  [[nodiscard]] Operand source(int index) const override { return {{pes_[index], source_offset_}}; }
  [[nodiscard]] Operand destination(int /*index*/) const override { return {destination_}; }
  void combine(std::byte* result, const std::byte* left, const std::byte* right,
               std::size_t size) const override {
    layer::combine<T, Op>(result, left, right, size);
  }
  void finish(std::byte* result, std::size_t size) const override {
    layer::finish<T, Op>(result, size, sources);
  }

 private:
  Address destination_;
  std::uint64_t source_offset_;
  PeRange pes_;
};

/// The share of a reduction that falls to one of `threads` callers. The first does it all.
template <class T, class Op>
void reduce(std::uint64_t destination, std::uint64_t source, std::size_t count, PeRange pes,
            unsigned rank, unsigned /*threads*/) {
  if (rank != 0 || pes.count < 1 || count == 0) return;
  const std::size_t bytes = count * sizeof(T);
  const Call call;
  for (int i = 0; i < pes.count; ++i) call.check_pe(pes[i]);
  call.hooks.fold(call.thread, RangeFold<T, Op>(call.check(destination, bytes),
                                                call.check(source, bytes).offset, pes, bytes));
}

}  // namespace weft::device::layer
