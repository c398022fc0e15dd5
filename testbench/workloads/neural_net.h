#pragma once
// The layers of LeNet-5, VGG-16 and ResNet-18, and the data of one training step.
#include <cstdint>
#include <vector>

#include "weft/device/types.h"
#include "weft/testbench/workload.h"

namespace weft::workloads::neural {

enum class Model : std::uint8_t { kLenet, kVgg16, kResnet18 };

/// A sample's gradient is cut to a whole number of these units. Sums over samples are then exact,
/// and so the same for any split of the batch and any algorithm of the all-reduce.
inline constexpr float kGradientUnit = 0x1p-24F;
/// The most units in a batch's gradient. Each sample's is clipped to its share.
inline constexpr float kMostGradientUnits = 0x1p30F;
inline constexpr float kLearningRate = 0.01F;

/// Square images, stored as [y][x][channel]. There is always a multiple of four channels.
struct Tensor {
  std::uint32_t side = 0;
  std::uint32_t channels = 0;
  std::uint32_t offset = 0;  ///< Among all the floats of one sample.

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t pixels() const { return side * side; }
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t floats() const { return pixels() * channels; }
};

/// A dense layer is a convolution of one pixel.
enum class Kind : std::uint8_t { kConvolution, kMaxPool, kMeanPool };

struct Layer {
  Kind kind = Kind::kConvolution;
  Tensor in;
  Tensor out;
  Tensor skip;  ///< If it has channels, it is added to a convolution before the ReLU.
  std::uint32_t window = 1;
  std::uint32_t stride = 1;
  std::uint32_t border = 0;
  bool has_relu = false;
  /// Where a convolution's weights start. They are [dy][dx][in][out], and then a row of biases.
  std::uint32_t first_weight = 0;

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t fan_in() const {
    return window * window * in.channels;
  }
};

struct Scale {
  std::uint32_t divisor;  ///< Of every layer's channels.
  std::uint32_t image_side;
  std::uint32_t batch;  ///< Of all PEs together.
};

Scale scale_of(Model model, const testbench::Options& options);

struct Net {
  Net(Model model, const Scale& scaled, std::uint64_t data_seed);

  [[nodiscard]] std::vector<float> first_weights() const;
  /// The first layer's input.
  [[nodiscard]] std::vector<float> image(std::uint32_t sample) const;
  [[nodiscard]] std::uint32_t label(std::uint32_t sample) const;

  /// Sets the figures `model.*` and `batch`.
  void describe(testbench::Outcome& outcome) const;

  Scale scale;
  std::uint64_t seed;
  std::uint32_t colours = 0;  ///< The image's other channels are zero.
  std::vector<Layer> layers;
  std::uint32_t parameters = 0;
  std::uint32_t sample_floats = 0;  ///< In the image and every layer's output.
};

/// What plain loops on the host make of the whole batch.
struct Reference {
  double loss = 0;                      ///< The mean cross-entropy.
  std::vector<std::int32_t> gradients;  ///< Of that, in kGradientUnit.
};

Reference reference_pass(const Net& net, const std::vector<float>& weights);

}  // namespace weft::workloads::neural
