#pragma once
// The rules by which a switch chooses (docs/wire-format.md, "Channels").
#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/wire/packet.h"

namespace weft::sim::model {

/// Urgent traffic goes first, but after 8 grants that data could have had, data get one.
struct RuleOfEight {
  static constexpr unsigned kLongestRun = 8;

  [[nodiscard]] constexpr bool serves_urgent(bool urgent, bool data) const {
    return urgent && (!data || run < kLongestRun);
  }
  constexpr void remember(bool served_urgent, bool data) {
    run = served_urgent ? run + (data ? 1 : 0) : 0;
  }

  unsigned run = 0;
};

/// Chooses among channels, given as a set with a bit for each. Every choice is worked out at
/// compile time: which channel wins is as good as random to a processor's branch predictor.
class ChannelArbiter {
 public:
  [[nodiscard]] unsigned choose(unsigned able) const { return kChoices[row_ + able].channel; }

  /// That choice has led to a grant.
  void remember(unsigned able) { row_ = kChoices[row_ + able].next_row; }

 private:
  struct Choice {
    std::uint16_t channel;
    std::uint16_t next_row;
  };

  static constexpr unsigned kData = 0b0011;
  static constexpr unsigned kUrgent = 0b1100;
  static constexpr unsigned kSets = 1U << wire::kNumChannels;

  /// A state is the rule's run, over a bit for each pair of channels: its response goes next.
  static constexpr unsigned kTurns = 4;
  static constexpr std::size_t kStates = std::size_t{RuleOfEight::kLongestRun + 1} * kTurns;

  static constexpr auto kChoices = [] {
    std::array<Choice, kStates * kSets> choices{};
    for (unsigned n = 0; n < choices.size(); ++n) {
      const unsigned able = n % kSets;
      const unsigned turns = n / kSets % kTurns;
      RuleOfEight rule{n / kSets / kTurns};
      const bool data = (able & kData) != 0;
      const unsigned pair = rule.serves_urgent((able & kUrgent) != 0, data) ? 1 : 0;
      const unsigned preferred = (pair * wire::kUrgentChannel) | (turns >> pair & 1U);
      const unsigned channel = preferred ^ (~able >> preferred & 1U);
      rule.remember(pair != 0, data);
      const unsigned next = (turns & ~(1U << pair)) | ((~channel & wire::kResponseChannel) << pair);
      choices[n] = {static_cast<std::uint16_t>(channel),
                    static_cast<std::uint16_t>(((rule.run * kTurns) + next) * kSets)};
    }
    return choices;
  }();

  unsigned row_ = 0;  ///< Where this state's choices start.
};

/// A round-robin turn over the bits of `Set`. It stays with one that waits but cannot go.
template <typename Set>
class Turn {
 public:
  [[nodiscard]] bool is_with_one_of(Set able, Set waiting) const {
    return (first_of(waiting) & able) != 0;
  }

  /// Returns the winner's bit. `able` is not empty, and is part of `waiting`.
  Set take(Set able, Set waiting) {
    const Set winner = first_of(able);
    from_turn_ ^= (from_turn_ ^ (-winner << 1U)) & -Set{first_of(waiting) == winner};
    return winner;
  }

 private:
  [[nodiscard]] Set first_of(Set set) const {
    const Set ahead = set & from_turn_;
    const Set pool = ahead | (set & -Set{ahead == 0});
    return pool & -pool;
  }

  Set from_turn_ = 0;  ///< The one whose turn it is, and all above it.
};

}  // namespace weft::sim::model
