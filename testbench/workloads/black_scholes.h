#pragma once
// Prices European calls and puts, four options a thread. Every array is split alike, so nothing is
// remote.
#include <cmath>
#include <numbers>

#include "elementary.h"
#include "quad.h"
#include "random.h"
#include "spread.h"

namespace weft::workloads::black_scholes {

inline constexpr float kRate = 0.02F;
inline constexpr float kVolatility = 0.3F;
/// How far a price may be from the reference's, which works in double. Stocks cost 10 to 100.
inline constexpr double kTolerance = 1e-4;

struct Problem {
  Spread<float> stock;
  Spread<float> strike;
  Spread<float> years;
  Spread<float> call;
  Spread<float> put;
};

/// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
WEFT_DEVICE float normal_below(float x) {
  const float t = 1 / (1 + 0.2316419F * (x < 0 ? -x : x));
  const float series =
      0.31938153F +
      t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F)));
  const float tail = 0.39894228F * exponential(-0.5F * x * x) * t * series;
  return x < 0 ? tail : 1 - tail;
}

static __global__ void price(Problem problem) {
  for (std::uint64_t i = 4 * grid_rank(); i < problem.stock.count; i += 4 * grid_threads()) {
    const Quad stock = load_quad(problem.stock.own, i);
    const Quad strike = load_quad(problem.strike.own, i);
    const Quad years = load_quad(problem.years.own, i);
    Quad call;
    Quad put;
    for (unsigned j = 0; j < 4; ++j) {
      const float deviation = kVolatility * sqrtf(years.at[j]);
      const float drift = (kRate + kVolatility * kVolatility / 2) * years.at[j];
      const float d1 = (logarithm(stock.at[j] / strike.at[j]) + drift) / deviation;
      const float discounted = strike.at[j] * exponential(-kRate * years.at[j]);
      call.at[j] = stock.at[j] * normal_below(d1) - discounted * normal_below(d1 - deviation);
      put.at[j] = call.at[j] - stock.at[j] + discounted;
    }
    store_quad(problem.call.own, i, call);
    store_quad(problem.put.own, i, put);
  }
}

struct Prices {
  double call;
  double put;
};

inline Prices reference(double stock, double strike, double years) {
  const double bond = strike * std::exp(-kRate * years);
  const double width = kVolatility * std::sqrt(years);
  const double middle = std::log(stock / bond) / width;
  const double high = std::erfc(-(middle + width / 2) / std::numbers::sqrt2) / 2;
  const double low = std::erfc(-(middle - width / 2) / std::numbers::sqrt2) / 2;
  return {stock * high - bond * low, bond * (1 - low) - stock * (1 - high)};
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::uint32_t count = by_size(options, 1U << 13U, 1U << 20U, 1U << 23U);
  const RandomFloats stock(options.seed, 0, 10, 100);
  const RandomFloats strike(options.seed, 1, 10, 100);
  const RandomFloats years(options.seed, 2, 0.25, 10);
  const Problem problem{spread<float>(pe, count / 4, 4, stock),
                        spread<float>(pe, count / 4, 4, strike),
                        spread<float>(pe, count / 4, 4, years), spread<float>(pe, count / 4, 4),
                        spread<float>(pe, count / 4, 4)};
  const std::uint32_t first = problem.stock.first;
  const std::uint32_t own = problem.stock.count;

  pe.measure([&] {
    pe.launch(price, with_threads(options, own / 4), problem);
    launch_last_barrier(pe, options);
  });

  std::vector<double> calls(own);
  std::vector<double> puts(own);
  for (std::uint32_t i = 0; i < own; ++i) {
    const Prices prices = reference(stock(first + i), strike(first + i), years(first + i));
    calls[i] = prices.call;
    puts[i] = prices.put;
  }
  Verdict verdict = judge_within(kTolerance, first, pe.copy_out(problem.call.own, own), calls);
  verdict += judge_within(kTolerance, count + first, pe.copy_out(problem.put.own, own), puts);
  return conclude(pe, "calls and puts", verdict, 5 * sizeof(float) * count);
}

}  // namespace weft::workloads::black_scholes
