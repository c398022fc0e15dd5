#pragma once
// The operations of weft/device/bulk.h on fibers, where a block's first thread does them in one
// step. layer/cuda_folds.h and cuda_letters.h have the same functions, and say what each does.
#include "weft/device/bulk.h"
#include "weft/device/collective.h"
#include "weft/device/layer/fiber_copies.h"
#include "weft/device/layer/fiber_queues.h"

namespace weft::device::layer {

inline void meet_block() {
  if (block_threads() > 1) sync_block();
}

inline std::uint64_t in_clique(std::uint64_t address, int pe) {
  return Address{pe, Address::unpack(address).offset}.pack();
}

inline void await_earlier_kernel() {}

inline unsigned leaders() { return 1; }
inline void meet_leaders() {}

template <class Algorithm>
void lead(Order& /*order*/, Algorithm algorithm) {
  if (thread_rank() == 0) algorithm();
}

class SideFold final : public Fold {
 public:
  SideFold(const Order& order, Arithmetic arithmetic)
      : order_(order), arithmetic_(arithmetic), block_(*current->block) {
    element_bytes = size_of(arithmetic.type);
  }

  [[nodiscard]] Operand source(int index) const override { return operand(order_.sources[index]); }
  [[nodiscard]] Operand destination(int index) const override {
    return operand(order_.destinations[index]);
  }

  void combine(std::byte* result, const std::byte* left, const std::byte* right,
               std::size_t size) const override {
    visit_combination(arithmetic_, [&]<class T, class Op>(T, Op) {
      layer::combine<T, Op>(result, left, right, size);
    });
  }
  void finish(std::byte* result, std::size_t size) const override {
    if (arithmetic_.divisor <= 1) return;
    visit_type(arithmetic_.type,
               [&]<class T>(T) { layer::finish<T, Average>(result, size, arithmetic_.divisor); });
  }

 private:
  /// The back end asks while other threads run, so this cannot use `current`.
  [[nodiscard]] Operand operand(Side side) const {
    const Address address = Address::unpack(side.address);
    if (address.pe >= 0) return {address, nullptr, side.row_stride};
    const auto offset = side.address - reinterpret_cast<std::uint64_t>(block_.hooks->own_heap);
    if (offset < block_.pe.heap_bytes) return {{block_.pe.rank, offset}, nullptr, side.row_stride};
    return {address, reinterpret_cast<std::byte*>(side.address), side.row_stride};
  }

  const Order& order_;
  Arithmetic arithmetic_;
  const Block& block_;
};

inline void fold_once(const Order& order, int sources, int destinations, std::uint64_t bytes,
                      unsigned rows, Arithmetic arithmetic) {
  if (bytes == 0 || rows == 0 || destinations == 0) return;
  SideFold work(order, arithmetic);
  work.sources = sources;
  work.destinations = destinations;
  work.bytes = bytes;
  work.rows = rows;
  const Call call;
  for (int i = 0; i < sources + destinations; ++i) {
    const Operand side = i < sources ? work.source(i) : work.destination(i - sources);
    if (side.outside != nullptr) continue;
    (void)call.check(side.address, (rows - 1) * side.row_stride + bytes);
  }
  call.hooks.fold(call.thread, work);
}

template <class Meanwhile>
void fold(Order& order, const Work& work, Meanwhile meanwhile) {
  if (!work.is_pairs) {
    fold_once(order, work.sources, work.destinations, work.bytes, work.rows, work.arithmetic);
  }
  for (unsigned i = 0; work.is_pairs && i < work.rows; ++i) {
    order.sources[0] = order.sources[i];
    order.destinations[0] = order.destinations[i];
    fold_once(order, 1, 1, work.bytes, 1, work.arithmetic);
  }
  meanwhile();
}

// A letter is its number, which is signalled last, and its data.

inline constexpr std::uint64_t kLetterHeadBytes = 16;

/// Returns where its data is.
inline std::uint64_t await_letter(const Mail& mail, int index, int peer) {
  const std::uint64_t mailbox = mail.mailbox + std::uint64_t{mail.mailbox_bytes} * index;
  wait<std::uint64_t>(mailbox, {.value = mail.number,
                                .compare = Compare::kGreaterEqual,
                                .barrier_peer = peer,
                                .team = kInCollective});
  return mailbox + kLetterHeadBytes;
}

inline void forget_old_letters(std::uint64_t /*idle*/, std::uint64_t /*bytes*/,
                               std::uint64_t /*number*/) {}

inline constexpr Arithmetic kCopying{DataType::kUint8, Reduction::kSum, 1};

/// How many letters from `first` on have its size.
template <class LetterAt>
int alike_from(const Mail& mail, int first, LetterAt letter_at) {
  int end = first + 1;
  while (end < mail.letters && letter_at(end).bytes == letter_at(first).bytes) ++end;
  return end - first;
}

// A GPU's threads move all letters at once, so here as many as can go in one fold.

template <class LetterAt>
void post(const Mail& mail, LetterAt letter_at) {
  if (thread_rank() != 0) return;
  Order& order = shared<Order, void>();
  for (int first = 0, count = 0; first < mail.letters; first += count) {
    count = mail.data_stride == 0 ? alike_from(mail, first, letter_at) : 1;
    order.sources[0] = {mail.data + first * mail.data_stride};
    for (int i = 0; i < count; ++i) {
      order.destinations[i] = {in_clique(mail.mailbox, letter_at(first + i).peer) +
                               kLetterHeadBytes};
    }
    fold_once(order, 1, count, letter_at(first).bytes, 1, kCopying);
  }
  for (int i = 0; i < mail.letters; ++i) {
    signal<true>({in_clique(mail.mailbox, letter_at(i).peer), true}, SignalOp::kSet, mail.number);
  }
}

template <class LetterAt>
void collect(const Mail& mail, LetterAt letter_at) {
  if (thread_rank() != 0) return;
  Order& order = shared<Order, void>();
  for (int first = 0, count = 0; first < mail.letters; first += count) {
    count = alike_from(mail, first, letter_at);
    for (int i = first + count - 1; i >= first; --i) {
      order.sources[0] = {await_letter(mail, i, letter_at(i).peer), mail.mailbox_bytes};
    }
    order.destinations[0] = {mail.data + first * mail.data_stride, mail.data_stride};
    fold_once(order, 1, 1, letter_at(first).bytes, count, kCopying);
  }
}

template <class LetterAt>
void collect_folded(const Mail& mail, Arithmetic arithmetic, LetterAt letter_at) {
  if (thread_rank() != 0) return;
  Order& order = shared<Order, void>();
  for (int i = 0; i < mail.letters; ++i)
    order.sources[i] = {await_letter(mail, i, letter_at(i).peer)};
  order.destinations[0] = {mail.data};
  fold_once(order, mail.letters, 1, letter_at(0).bytes, 1, arithmetic);
}

}  // namespace weft::device::layer
