#pragma once
// Sends each access down its path: straight to memory in the clique, and otherwise to the NIC.
#include <cstdint>

#include "weft/device/layer/layer.h"
#include "weft/device/network/copies.h"

namespace weft::device {

WEFT_DEVICE bool has_network() { return layer::network().queues != nullptr; }

template <class T>
WEFT_DEVICE T load_remote(std::uint64_t address) {
  T value;
  layer::apart(network::read)(reinterpret_cast<std::uint64_t>(&value), address, sizeof value);
  return value;
}

/// By value, so that the caller's own copy can stay in registers.
template <class T>
WEFT_DEVICE void store_remote(std::uint64_t address, T value) {
  layer::apart(network::write_inline)(address, &value, sizeof value, 0);
}

/// A NIC's atomics and a GPU's are not atomic with each other. So in a job with a network, all
/// that are on a heap go through the NICs, those on the PE's own too.
WEFT_OUTLINED std::uint64_t atomic_place(std::uint64_t address, unsigned bytes) {
  return is_remote(address) ? address : layer::as_remote(address, bytes);
}

template <AtomicOp Op, class Word>
WEFT_DEVICE Word atomic(std::uint64_t address, Word operand, Word expected) {
  if (const std::uint64_t place = has_network() ? atomic_place(address, sizeof(Word)) : 0) {
    return static_cast<Word>(
        layer::apart(network::atomic)(place, Op, sizeof(Word), operand, expected));
  }
  return layer::atomic<Op, Word>(address, operand, expected);
}

WEFT_OUTLINED void signal_by_any_path(std::uint64_t word, int pe, SignalOp op, std::uint64_t value,
                                      bool ordered) {
  const std::uint64_t address = layer::on_pe(word, pe, sizeof value);
  if (has_network()) return network::signal(address, op, value, ordered);
  layer::signal<true>({address, true}, op, value);
}

/// Updates the copy on `pe` of the PE's own `word`. The usual case takes no branch before its
/// store.
template <bool Ordered>
WEFT_DEVICE void signal(std::uint64_t word, int pe, SignalOp op, std::uint64_t value) {
  Near plain = layer::near(word, pe, sizeof value);
  if (Ordered || op == SignalOp::kAdd) plain.found &= !has_network();
  layer::signal<Ordered>(plain, op, value);
  if (!plain.found) layer::apart(signal_by_any_path)(word, pe, op, value, Ordered);
}

/// Completes the PE's requests. The caller's fence follows.
WEFT_DEVICE void finish_requests() {
  if (has_network()) layer::apart(network::quiet)();
}

/// A fence that need not order an earlier write before a later read.
WEFT_DEVICE void delivery_fence() {
  finish_requests();
  layer::delivery_fence();
}

/// `wait` lacks only its offset.
template <class Word>
WEFT_DEVICE Word wait(std::uint64_t address, const Wait& wait) {
  const Word word = layer::wait<Word>(address, wait);
  network::see_arrivals();
  return word;
}

/// The share of a copy that falls to one of `threads` callers. A `Fresh` one reads nothing stale.
template <bool Fresh>
WEFT_DEVICE void copy(std::uint64_t destination, std::uint64_t source, std::size_t bytes,
                      unsigned rank, unsigned threads, network::Until until) {
  if (is_remote(destination | source)) {
    return layer::apart(network::copy)(destination, source, bytes, rank, threads, until);
  }
  layer::copy<Fresh>(destination, source, bytes, rank, threads);
}

template <bool Fresh, class T>
WEFT_DEVICE void copy_element(std::uint64_t destination, std::uint64_t source) {
  if (is_remote(destination | source)) {
    return layer::apart(network::copy_by_any_path)(destination, source, sizeof(T));
  }
  layer::copy_element<Fresh, T>(destination, source);
}

template <class T, class Op>
WEFT_DEVICE void reduce(std::uint64_t destination, std::uint64_t source, std::size_t count,
                        PeRange pes, unsigned rank, unsigned threads) {
  if (has_network() &&
      layer::apart(network::is_needed)(destination, source, count * sizeof(T), pes)) {
    return network::reduce<T, Op>(destination, source, count, pes, rank, threads);
  }
  layer::reduce<T, Op>(destination, source, count, pes, rank, threads);
}

/// Left alone, nvcc gives these functions up to 200 registers, and so every kernel that calls one.
WEFT_REGISTER_LIMIT(40) limit_registers(std::uint64_t any) {
  network::copy_by_any_path(any, any, any);
  network::atomic(atomic_place(any, 8), static_cast<AtomicOp>(any), any >> 8U, any, any);
  signal_by_any_path(any, static_cast<int>(any), static_cast<SignalOp>(any), any, any > 1);
  if (network::is_needed(any, any, any, {0, static_cast<int>(any)})) network::quiet();
}

}  // namespace weft::device
