#pragma once
#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "weft/input/scratch_file.h"
#include "weft/system/error.h"

namespace weft::input {

/// Consecutive items of a Spool.
struct Extent {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// A list of plain items that is kept on disk: written once, then read at many places at a time.
template <typename Item>
class Spool {
 public:
  /// Reads an extent from front to back. The spool must outlive it.
  class Cursor {
   public:
    Cursor() = default;
    Cursor(const Spool& spool, Extent extent, std::size_t batch)
        : spool_(&spool), unread_(extent), batch_(batch) {}

    /// Null at the end. Valid until the next call.
    const Item* peek() {
      if (next_ == items_.size() && unread_.count != 0) refill();
      return next_ == items_.size() ? nullptr : &items_[next_];
    }

    /// As peek(), and moves past the item.
    const Item* take() {
      const Item* const item = peek();
      if (item != nullptr) ++next_;
      return item;
    }

   private:
    void refill() {
      items_.resize(std::min<std::uint64_t>(batch_, unread_.count));
      spool_->read(unread_.first, items_);
      unread_ = {unread_.first + items_.size(), unread_.count - items_.size()};
      next_ = 0;
    }

    const Spool* spool_ = nullptr;
    Extent unread_;
    std::size_t batch_ = 0;
    std::vector<Item> items_;
    std::size_t next_ = 0;
  };

  [[nodiscard]] std::uint64_t size() const { return written_ + tail_.size(); }
  [[nodiscard]] Extent since(std::uint64_t first) const { return {first, size() - first}; }

  void push(const Item& item) {
    if (tail_.size() == kBatch) flush();
    tail_.push_back(item);
  }

  /// Makes all items readable.
  void flush() {
    file_.append(std::as_bytes(std::span(tail_)));
    written_ += tail_.size();
    tail_.clear();
  }

  /// The cursor holds `batch` items in memory.
  [[nodiscard]] Cursor read(Extent extent, std::size_t batch = kBatch) const {
    return {*this, extent, batch};
  }

  [[nodiscard]] Item at(std::uint64_t index) const {
    Item item;
    read(index, std::span(&item, 1));
    return item;
  }

 private:
  static constexpr std::size_t kBatch = 2048;

  void read(std::uint64_t first, std::span<Item> items) const {
    if (file_.read(first * sizeof(Item), std::as_writable_bytes(items)) != items.size_bytes()) {
      throw RunError("a scratch file is shorter than what was written to it");
    }
  }

  ScratchFile file_;
  std::uint64_t written_ = 0;
  std::vector<Item> tail_;
};

}  // namespace weft::input
