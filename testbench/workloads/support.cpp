#include "support.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>

#include "random.h"

namespace weft::workloads {
namespace {

std::uint64_t bits_of(std::uint64_t value) { return value; }

std::uint64_t bits_of(double value) {
  return std::bit_cast<std::uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN()
                                                        : value);
}

std::uint64_t bits_of(float value) {
  return std::bit_cast<std::uint32_t>(std::isnan(value) ? std::numeric_limits<float>::quiet_NaN()
                                                        : value);
}

}  // namespace

Share share_of(std::uint32_t items, int pe, int pes) {
  const std::uint32_t most = divide_up(items, static_cast<unsigned>(pes));
  const std::uint32_t first = at_most(most * static_cast<unsigned>(pe), items);
  return {first, at_most(items - first, most), most};
}

Verdict& Verdict::operator+=(const Verdict& later) {
  const Verdict& first = wrong != 0 ? *this : later;
  *this = {digest + later.digest, wrong + later.wrong, first.first_wrong, first.found_bits,
           first.expected_bits};
  return *this;
}

template <class T>
Verdict judge(std::uint64_t first, std::span<const T> found, std::span<const T> expected) {
  Verdict verdict;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::uint64_t bits = bits_of(found[i]);
    verdict.digest += mix(bits ^ mix(first + i));
    if (bits != bits_of(expected[i]) && verdict.wrong++ == 0) {
      verdict.first_wrong = first + i;
      verdict.found_bits = bits;
      verdict.expected_bits = bits_of(expected[i]);
    }
  }
  return verdict;
}

template Verdict judge(std::uint64_t, std::span<const std::uint64_t>,
                       std::span<const std::uint64_t>);
template Verdict judge(std::uint64_t, std::span<const double>, std::span<const double>);
template Verdict judge(std::uint64_t, std::span<const float>, std::span<const float>);

Verdict judge_within(double tolerance, std::uint64_t first, std::span<const float> found,
                     std::span<const double> expected) {
  std::vector<float> accepted(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool is_near = std::abs(found[i] - expected[i]) <= tolerance;
    accepted[i] = is_near ? found[i] : static_cast<float>(expected[i]);
  }
  return judge<float>(first, found, accepted);
}

testbench::Outcome conclude(const std::string& array, std::span<const Verdict> verdicts) {
  testbench::Outcome outcome;
  std::uint64_t wrong = 0;
  for (std::size_t pe = 0; pe < verdicts.size(); ++pe) {
    const Verdict& verdict = verdicts[pe];
    outcome.digest += verdict.digest;
    if (verdict.wrong != 0 && wrong == 0) {
      outcome.mismatch =
          fmt::format("{}[{}] on PE {} has the bits {:#x}, but the reference has {:#x}", array,
                      verdict.first_wrong, pe, verdict.found_bits, verdict.expected_bits);
    }
    wrong += verdict.wrong;
  }
  if (wrong > 1) outcome.mismatch += fmt::format(" ({} values differ)", wrong);
  outcome.verified = wrong == 0;
  return outcome;
}

}  // namespace weft::workloads
