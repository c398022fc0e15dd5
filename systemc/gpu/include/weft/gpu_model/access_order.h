#pragma once
#include <array>
#include <cstdint>

#include "weft/gpu_model/access.h"

namespace weft::sim {

/// Keeps a compute unit's accesses to one address in the order of issue. The TLBs and the fabric
/// both reorder, so the later access does not start until the earlier one has ended.
///
/// A cached read has its line to itself: no write can race with its fill, and later reads wait
/// for that fill as they would in its miss register. Other accesses wait only for posted ones that
/// they overlap, because a thread is suspended during any access that is not posted.
class AccessOrder {
 public:
  /// Returns whether `access` may start now. If not, a later remove() releases it.
  bool add(Access& access) {
    Earlier earlier;
    Access** link = &bucket(access.line);
    for (; *link != nullptr; link = &(*link)->next_in_order) {
      if ((*link)->line != access.line) continue;
      earlier.include(**link);
      (*link)->followed = true;
    }
    *link = &access;
    access.link_in_order = link;
    access.next_in_order = nullptr;
    access.followed = false;
    return access.started = earlier.admit(access);
  }

  /// Forgets a started access and calls `release` with each one that may now start.
  template <typename Release>
  void remove(const Access& ended, Release release) {
    *ended.link_in_order = ended.next_in_order;
    if (ended.next_in_order != nullptr) ended.next_in_order->link_in_order = ended.link_in_order;
    if (!ended.followed) return;
    Earlier earlier;
    for (Access* access = bucket(ended.line); access != nullptr; access = access->next_in_order) {
      if (access->line != ended.line) continue;
      if (!access->started && earlier.admit(*access)) {
        access->started = true;
        release(*access);
      }
      earlier.include(*access);
      if (access->kind == Access::Kind::kRead) break;
    }
  }

  /// Whether any unfinished access is to `line`.
  [[nodiscard]] bool has(std::uint64_t line) {
    const Access* access = bucket(line);
    while (access != nullptr && access->line != line) access = access->next_in_order;
    return access != nullptr;
  }

  void prefetch(std::uint64_t line) { __builtin_prefetch(static_cast<const void*>(&bucket(line))); }

  /// The bytes that `read` and the cached reads waiting behind it need.
  static ByteMask wanted_with(const Access& read) {
    if (!read.followed) return read.bytes;
    ByteMask bytes = 0;
    for (const Access* access = &read; access != nullptr; access = access->next_in_order) {
      if (access->line == read.line && access->kind == Access::Kind::kRead) bytes |= access->bytes;
    }
    return bytes;
  }

 private:
  static constexpr unsigned kBucketBits = 10;

  /// The unfinished accesses to a line before some point.
  struct Earlier {
    bool any = false;
    ByteMask taken = 0;

    void include(const Access& access) {
      any = true;
      if (access.kind == Access::Kind::kRead) taken = kWholeLine;
      if (access.posted()) taken |= access.bytes;
    }
    [[nodiscard]] bool admit(const Access& access) const {
      return access.kind == Access::Kind::kRead ? !any : (taken & access.bytes) == 0;
    }
  };

  Access*& bucket(std::uint64_t line) {
    return buckets_[line * 0x9e3779b97f4a7c15 >> (64 - kBucketBits)];
  }

  std::array<Access*, 1U << kBucketBits> buckets_{};
};

}  // namespace weft::sim
