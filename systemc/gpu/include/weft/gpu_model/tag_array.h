#pragma once
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

namespace weft::sim {

/// A set-associative table that replaces the least recently used entry: the tags of a cache or
/// TLB, each with a `Value`. Keys have at most 47 bits.
template <typename Value>
class TagArray {
 public:
  /// With `ways` >= `entries` it is fully associative.
  TagArray(std::size_t entries, std::size_t ways, std::pmr::memory_resource& memory)
      : ways_(std::min({ways, entries, std::size_t{1} << kWayBits})),
        sets_(static_cast<std::uint32_t>(entries / ways_)),
        tags_(sets_ * ways_, &memory),
        values_(tags_.size(), &memory) {
    for (std::size_t i = 0; i < tags_.size(); ++i) tags_[i] = kNoKey << kWayBits | i % ways_;
  }

  /// The key's value, now the most recently used of its set; null on a miss.
  Value* find(std::uint64_t key) {
    const std::size_t first = first_of_set(key);
    for (std::size_t rank = 0; rank < ways_; ++rank) {
      if (tags_[first + rank] >> kWayBits == key) return &promote(first, rank, key);
    }
    return nullptr;
  }

  /// As find(), but leaves the set's order alone.
  [[nodiscard]] const Value* peek(std::uint64_t key) const {
    const std::size_t first = first_of_set(key);
    for (std::size_t i = first; i < first + ways_; ++i) {
      if (tags_[i] >> kWayBits == key) return &values_[first + tags_[i] % (1U << kWayBits)];
    }
    return nullptr;
  }

  /// Gives a key that find() has missed the oldest place of its set. The old value is still there.
  Value& replace(std::uint64_t key) { return promote(first_of_set(key), ways_ - 1, key); }

  void put(std::uint64_t key, const Value& value) {
    Value* const present = find(key);
    (present != nullptr ? *present : replace(key)) = value;
  }

  /// Starts to bring the key's set into the host's cache.
  [[gnu::always_inline]] void prefetch(std::uint64_t key) const {
    const std::uint64_t* const set = &tags_[first_of_set(key)];
    for (std::size_t way = 0; way < std::min<std::size_t>(ways_, 32); way += 8)
      __builtin_prefetch(set + way);
  }

  /// A value's fixed place, below size(), for data kept beside the array.
  [[nodiscard]] std::size_t index_of(const Value& value) const { return &value - values_.data(); }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

 private:
  static constexpr unsigned kWayBits = 16;
  static constexpr std::uint64_t kNoKey = ~std::uint64_t{0} >> kWayBits;

  /// Folding in the high bits keeps equal offsets of different heaps out of one set.
  [[nodiscard]] std::size_t first_of_set(std::uint64_t key) const {
    return static_cast<std::uint32_t>(key + (key >> 24U) * 37) % sets_ * ways_;
  }

  Value& promote(std::size_t first, std::size_t rank, std::uint64_t key) {
    std::uint64_t* const set = &tags_[first];
    const std::uint64_t way = set[rank] & ((1U << kWayBits) - 1);
    std::copy_backward(set, set + rank, set + rank + 1);
    set[0] = key << kWayBits | way;
    return values_[first + way];
  }

  std::size_t ways_;
  std::uint32_t sets_;
  std::pmr::vector<std::uint64_t> tags_;  ///< Key and way; each set runs from newest to oldest.
  std::pmr::vector<Value> values_;
};

}  // namespace weft::sim
