#pragma once
// What the cases of ring kernels share.
#include <functional>
#include <string>

#include "../runtime/conformance/expect.h"
#include "weft/ring/actors.h"
#include "weft/ring/barrier.h"
#include "weft/ring/task_pool.h"

namespace weft::conformance {

using ring::Address;
using ring::Context;
using ring::kHost;
using ring::Message;
using ring::Priority;

inline constexpr Word kAmpleNs = 20'000'000'000;

/// A time in simulation, or its like on a real clock.
inline Word scaled_ns(Pe& pe, Word simulated_ns) {
  return pe.topology().is_simulated ? simulated_ns : 1000 * simulated_ns;
}

/// Failures are found soon. A loaded machine may find more than there are, which does no harm.
inline ring::ActorOptions watchful(Pe& pe, unsigned depth) {
  ring::HealthRules rules = ring::default_health_rules(pe);
  rules.grace_ns = scaled_ns(pe, 30'000);
  rules.stale_ns = 5 * rules.grace_ns;
  return {.depth = depth, .health = rules, .most_restarts = 100, .on_change = [](auto, auto) {}};
}

/// `call` must throw a `Failure` whose message has `text`.
template <class Failure = InputError>
void expect_refusal(const Pe& pe, const std::string& text, const std::function<void()>& call) {
  std::string message = "nothing";
  try {
    call();
  } catch (const Failure& error) {
    message = error.what();
  }
  expect(pe, message.find(text) != std::string::npos,
         "the refusal has '" + text + "'; it says " + message);
}

/// All 64 bytes, which follow from the first word.
struct Numbered {
  WEFT_HOST_DEVICE static Numbered of(Word number) {
    Numbered all{{number}};
    for (unsigned i = 1; i < 8; ++i) all.words[i] = pattern(static_cast<int>(i), number);
    return all;
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool is(Word number) const {
    bool is_same = true;
    for (unsigned i = 0; i < 8; ++i) is_same &= words[i] == of(number).words[i];
    return is_same;
  }

  Word words[8];  // NOLINT(modernize-avoid-c-arrays): device code
};

}  // namespace weft::conformance
