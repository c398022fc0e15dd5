// What kernels and their references have in common, and so cannot check for each other.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "elementary.h"
#include "neural_net.h"
#include "support.h"

namespace weft::workloads {
namespace {

using neural::Model;
using neural::Net;

TEST(Elementary, AgreesWithLibm) {
  for (int step = -80'000; step <= 88'000; step += 7) {
    const float x = static_cast<float>(step) / 1000;
    const double power = std::exp(double{x});
    ASSERT_NEAR(exponential(x), power, 3e-7 * power) << x;
    const double log = std::log(double{static_cast<float>(power)});
    ASSERT_NEAR(logarithm(static_cast<float>(power)), log, 3e-7 * std::abs(log)) << x;
  }
  EXPECT_EQ(exponential(-1000), 0);
}

TEST(JudgeWithin, RefusesWhatIsFarOrNoNumber) {
  const std::vector<float> found = {1.0625F, 2.25F, std::numeric_limits<float>::quiet_NaN()};
  const Verdict verdict = judge_within(0.1, 10, found, std::vector{1.0, 2.0, 3.0});
  EXPECT_EQ(verdict.wrong, 2U);
  EXPECT_EQ(verdict.first_wrong, 11U);
  EXPECT_EQ(verdict.digest, judge<float>(10, found, found).digest);
}

TEST(NeuralNet, HasThePublishedParametersAtFullSize) {
  // Besides those of the image's fourth channel.
  EXPECT_EQ(Net(Model::kVgg16, {1, 224, 1}, 1).parameters, 138'357'544U + 3 * 3 * 64);
  // Its 4,800 normalized channels have a bias each, and no scale.
  const Net resnet(Model::kResnet18, {1, 224, 1}, 1);
  EXPECT_EQ(resnet.parameters, 11'689'512U - 4'800 + 7 * 7 * 64);
  EXPECT_EQ(resnet.layers.rbegin()[1].in.side, 7U);
  // Channels of 1, 6 and 10 are rounded up to 4, 8 and 12.
  EXPECT_EQ(Net(Model::kLenet, {1, 32, 1}, 1).parameters,
            101U * 8 + 201 * 16 + 401 * 120 + 121 * 84 + 85 * 12);
}

TEST(NeuralNet, EachLayersGradientIsTheSlopeOfTheLoss) {
  for (const Model model : {Model::kLenet, Model::kVgg16, Model::kResnet18}) {
    const Net net(model, {32, 32, 1}, 3);
    const std::vector<float> weights = net.first_weights();
    const std::vector<std::int32_t> units = neural::reference_pass(net, weights).gradients;
    for (const neural::Layer& layer : net.layers) {
      if (layer.kind != neural::Kind::kConvolution) continue;
      // Along the layer's gradient, the loss changes by that gradient's length.
      const std::size_t end = layer.first_weight + (layer.fan_in() + 1) * layer.out.channels;
      double length = 0;
      for (std::size_t i = layer.first_weight; i < end; ++i) length = std::hypot(length, units[i]);
      ASSERT_GT(length, 0);
      const auto loss_after = [&](double step) {
        std::vector<float> moved = weights;
        for (std::size_t i = layer.first_weight; i < end; ++i) {
          moved[i] += static_cast<float>(step * units[i] / length);
        }
        return neural::reference_pass(net, moved).loss;
      };
      constexpr double kStep = 1e-4;  // A longer one crosses the kinks of ReLUs.
      const double slope = length * neural::kGradientUnit;
      EXPECT_NEAR((loss_after(kStep) - loss_after(-kStep)) / (2 * kStep), slope, 0.03 * slope)
          << "model " << static_cast<int>(model) << ", weight " << layer.first_weight;
    }
  }
}

}  // namespace
}  // namespace weft::workloads
