#pragma once
// Topics, and the table that matches them with subscriptions.
#include <cstdint>

#include "weft/device/ring/router.h"

namespace weft::ring {

class Graph;

namespace detail {
struct Subscriptions;
}  // namespace detail

/// A name such as "physics.fluid.step", as kernels know it. Only Graph::topic() makes one, so that
/// names whose hashes collide can be refused.
class Topic {
 public:
  static constexpr unsigned kMostLevels = 6;

  /// 32-bit FNV-1a of the name.
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t hash() const { return hashes_[0]; }

  /// False for one that no Graph has made.
  WEFT_HOST_DEVICE explicit operator bool() const { return levels_ != 0; }

 private:
  friend class Graph;
  friend struct detail::Subscriptions;

  /// The name's, and then those of what a wildcard may follow: "", "physics.", "physics.fluid.".
  std::uint32_t hashes_[1 + kMostLevels] = {};  // NOLINT(modernize-avoid-c-arrays): device code
  std::uint32_t levels_ = 0;
};

namespace detail {

struct Subscription {
  static constexpr std::uint32_t kWildcard = 1;
  static constexpr std::uint32_t kHighPriority = 2;
  static constexpr std::uint32_t kInUse = 4;

  std::uint32_t hash;  ///< Of the name, or of what comes before the star.
  std::uint32_t address;
  std::uint32_t flags;
};
static_assert(sizeof(Subscription) == 12);

/// A hash table with linear probing, at most half full, that only the host writes. A hash has an
/// entry for each subscriber.
struct Subscriptions {
  static WEFT_HOST_DEVICE constexpr std::uint32_t first_slot(std::uint32_t hash,
                                                             std::uint32_t slots) {
    return (hash ^ hash >> 16U) & (slots - 1);
  }

  /// Calls visit(subscription) for each that matches.
  template <class Visit>
  WEFT_DEVICE void match(const Topic& topic, Visit visit) const {
    WEFT_ROLLED
    for (unsigned level = 0; level <= topic.levels_; ++level) {
      const std::uint32_t hash = topic.hashes_[level];
      for (std::uint32_t slot = first_slot(hash, slots);; slot = (slot + 1) & (slots - 1)) {
        const Subscription found = entries.load(slot);
        if (found.flags == 0) break;
        const bool is_wildcard = (found.flags & Subscription::kWildcard) != 0;
        if (found.hash == hash && is_wildcard == (level != 0)) visit(found);
      }
    }
  }

  Symmetric<Subscription> entries;
  std::uint32_t slots;  ///< A power of two.
};

}  // namespace detail
}  // namespace weft::ring
