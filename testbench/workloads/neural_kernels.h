#pragma once
// The kernels of a training step, each for one layer and all the PE's samples. A convolution and
// its two gradients are tiled products that gather their windows as they load.
#include <cfloat>

#include "elementary.h"
#include "neural_net.h"
#include "tiled_product.h"

namespace weft::workloads::neural {

/// A PE's copy of the weights, and its samples. All of it is in its own memory.
struct Replica {
  std::uint32_t samples;
  std::uint32_t sample_floats;
  std::uint32_t batch;
  Symmetric<float> weights;
  Symmetric<std::int32_t> gradients;  ///< By weight, in kGradientUnit.
  Symmetric<float> values;            ///< Each sample's tensors.
  Symmetric<float> slopes;            ///< Of the loss, by each of `values`. They start at zero.
  Symmetric<std::uint32_t> labels;

  /// An index into `values` or `slopes`. `pixel` counts on through the samples.
  [[nodiscard]] WEFT_DEVICE std::uint32_t at(const Tensor& tensor, std::uint32_t pixel,
                                             std::uint32_t channel) const {
    return pixel / tensor.pixels() * sample_floats + tensor.offset +
           pixel % tensor.pixels() * tensor.channels + channel;
  }
};

struct alignas(16) GradientQuad {
  std::int32_t at[4];
};

inline constexpr std::uint32_t kNoPixel = UINT32_MAX;

/// The input pixel under place `tap` of an output pixel's window.
WEFT_DEVICE std::uint32_t input_pixel(const Layer& layer, std::uint32_t out, std::uint32_t tap) {
  const std::uint32_t line = out / layer.out.side;
  const std::uint32_t y = line % layer.out.side * layer.stride + tap / layer.window - layer.border;
  const std::uint32_t x = out % layer.out.side * layer.stride + tap % layer.window - layer.border;
  if (y >= layer.in.side || x >= layer.in.side) return kNoPixel;
  return (line / layer.out.side * layer.in.side + y) * layer.in.side + x;
}

/// The output pixel whose window has an input pixel at place `tap`.
WEFT_DEVICE std::uint32_t output_pixel(const Layer& layer, std::uint32_t in, std::uint32_t tap) {
  const std::uint32_t line = in / layer.in.side;
  const std::uint32_t y = line % layer.in.side + layer.border - tap / layer.window;
  const std::uint32_t x = in % layer.in.side + layer.border - tap % layer.window;
  const std::uint32_t end = layer.out.side * layer.stride;
  if (y >= end || x >= end || y % layer.stride != 0 || x % layer.stride != 0) return kNoPixel;
  return (line / layer.in.side * layer.out.side + y / layer.stride) * layer.out.side +
         x / layer.stride;
}

/// What the rows of weights from `k` on are multiplied by, for an output pixel. The biases get 1.
WEFT_DEVICE Quad window_quad(const Replica& replica, const Layer& layer, std::uint32_t out,
                             std::uint32_t k) {
  if (k == layer.fan_in()) return {{1, 0, 0, 0}};
  const std::uint32_t in = input_pixel(layer, out, k / layer.in.channels);
  if (in == kNoPixel) return {};
  return load_quad(replica.values, replica.at(layer.in, in, k % layer.in.channels));
}

WEFT_HOST_DEVICE ProductShape forward_shape(const Layer& layer, std::uint32_t samples) {
  return {samples * layer.out.pixels(), layer.out.channels, layer.fan_in() + 1};
}
WEFT_HOST_DEVICE ProductShape input_slope_shape(const Layer& layer, std::uint32_t samples) {
  return {samples * layer.in.pixels(), layer.in.channels,
          layer.window * layer.window * layer.out.channels};
}
/// For each sample.
WEFT_HOST_DEVICE ProductShape gradient_shape(const Layer& layer) {
  return {layer.fan_in() + 1, layer.out.channels, layer.out.pixels()};
}

static __global__ void convolve(Replica replica, Layer layer) {
  multiply_tiles<Along::kDepth, Along::kOuter>(
      forward_shape(layer, replica.samples),
      [&](std::uint32_t pixel, std::uint32_t k) { return window_quad(replica, layer, pixel, k); },
      [&](std::uint32_t channel, std::uint32_t k) {
        return load_quad(replica.weights, layer.first_weight + k * layer.out.channels + channel);
      },
      [&](std::uint32_t pixel, std::uint32_t channel, Quad sums) {
        if (layer.skip.channels != 0) {
          sums = sums + load_quad(replica.values, replica.at(layer.skip, pixel, channel));
        }
        for (float& sum : sums.at) sum = layer.has_relu && sum < 0 ? 0 : sum;
        store_quad(replica.values, replica.at(layer.out, pixel, channel), sums);
      });
}

WEFT_DEVICE void add_slopes(const Replica& replica, std::uint32_t at, const Quad& slopes) {
  store_quad(replica.slopes, at, load_quad(replica.slopes, at) + slopes);
}

static __global__ void find_input_slopes(Replica replica, Layer layer) {
  const std::uint32_t outs = layer.out.channels;
  multiply_tiles<Along::kDepth, Along::kDepth>(
      input_slope_shape(layer, replica.samples),
      [&](std::uint32_t pixel, std::uint32_t k) {
        const std::uint32_t out = output_pixel(layer, pixel, k / outs);
        if (out == kNoPixel) return Quad{};
        return load_quad(replica.slopes, replica.at(layer.out, out, k % outs));
      },
      [&](std::uint32_t channel, std::uint32_t k) {
        const std::uint32_t row = k / outs * layer.in.channels + channel;
        return load_quad(replica.weights, layer.first_weight + row * outs + k % outs);
      },
      [&](std::uint32_t pixel, std::uint32_t channel, const Quad& sums) {
        add_slopes(replica, replica.at(layer.in, pixel, channel), sums);
      });
}

static __global__ void find_gradients(Replica replica, Layer layer) {
  struct Totals {
    GradientQuad at[kTileSide][kTileSide / 4];
  };
  auto& totals = shared<Totals>().at;
  const ProductShape shape = gradient_shape(layer);
  const float most = kMostGradientUnits / static_cast<float>(replica.batch);
  for (std::uint32_t tile = blockIdx.x; tile < shape.tiles(); tile += gridDim.x) {
    for (std::uint32_t sample = 0; sample < replica.samples; ++sample) {
      const std::uint32_t first = sample * layer.out.pixels();
      multiply_tile<Along::kOuter, Along::kOuter>(
          shape, tile,
          [&](std::uint32_t row, std::uint32_t pixel) {
            return window_quad(replica, layer, first + pixel, row);
          },
          [&](std::uint32_t channel, std::uint32_t pixel) {
            return load_quad(replica.slopes, replica.at(layer.out, first + pixel, channel));
          },
          [&](std::uint32_t row, std::uint32_t channel, const Quad& sums) {
            GradientQuad& total = totals[row % kTileSide][channel % kTileSide / 4];
            if (sample == 0) total = {};
            for (unsigned j = 0; j < 4; ++j) {
              const float units = sums.at[j] / kGradientUnit;
              const float floored = units < -most ? -most : units;
              total.at[j] += static_cast<std::int32_t>(floored > most ? most : floored);
            }
            if (sample + 1 < replica.samples) return;
            const std::uint32_t at = layer.first_weight + row * shape.columns + channel;
            Symmetric<GradientQuad>(replica.gradients.address(at)).store(0, total);
          });
    }
  }
}

/// The grid calls `visit(pixel, channel)` for each quad of a tensor.
template <class Visit>
WEFT_DEVICE void for_each_quad(const Replica& replica, const Tensor& tensor, const Visit& visit) {
  const std::uint32_t floats = replica.samples * tensor.floats();
  for (std::uint64_t i = 4 * grid_rank(); i < floats; i += 4 * grid_threads()) {
    const auto index = static_cast<std::uint32_t>(i);
    visit(index / tensor.channels, index % tensor.channels);
  }
}

/// Takes the output's slopes back through the ReLU, in place, and on to the shortcut.
static __global__ void undo_relu(Replica replica, Layer layer) {
  for_each_quad(replica, layer.out, [&](std::uint32_t pixel, std::uint32_t channel) {
    const std::uint32_t at = replica.at(layer.out, pixel, channel);
    const Quad values = load_quad(replica.values, at);
    Quad slopes = load_quad(replica.slopes, at);
    for (unsigned j = 0; j < 4; ++j) slopes.at[j] = values.at[j] > 0 ? slopes.at[j] : 0;
    store_quad(replica.slopes, at, slopes);
    if (layer.skip.channels != 0)
      add_slopes(replica, replica.at(layer.skip, pixel, channel), slopes);
  });
}

static __global__ void pool(Replica replica, Layer layer) {
  const bool is_max = layer.kind == Kind::kMaxPool;
  const float part = 1 / static_cast<float>(layer.in.pixels());
  for_each_quad(replica, layer.out, [&](std::uint32_t pixel, std::uint32_t channel) {
    Quad result = is_max ? Quad{{-FLT_MAX, -FLT_MAX, -FLT_MAX, -FLT_MAX}} : Quad{};
    for (std::uint32_t tap = 0; tap < layer.window * layer.window; ++tap) {
      const std::uint32_t in = input_pixel(layer, pixel, tap);
      if (in == kNoPixel) continue;
      const Quad values = load_quad(replica.values, replica.at(layer.in, in, channel));
      for (unsigned j = 0; j < 4; ++j) {
        const float larger = values.at[j] > result.at[j] ? values.at[j] : result.at[j];
        result.at[j] = is_max ? larger : result.at[j] + part * values.at[j];
      }
    }
    store_quad(replica.values, replica.at(layer.out, pixel, channel), result);
  });
}

/// A pool is the only reader of its input, so it need not add to the slopes there.
static __global__ void undo_pool(Replica replica, Layer layer) {
  const bool is_max = layer.kind == Kind::kMaxPool;
  const float part = is_max ? 1 : 1 / static_cast<float>(layer.in.pixels());
  for_each_quad(replica, layer.in, [&](std::uint32_t pixel, std::uint32_t channel) {
    const std::uint32_t at = replica.at(layer.in, pixel, channel);
    const Quad own = load_quad(replica.values, at);
    Quad sums{};
    for (std::uint32_t tap = 0; tap < layer.window * layer.window; ++tap) {
      const std::uint32_t out = output_pixel(layer, pixel, tap);
      if (out == kNoPixel) continue;
      const Quad pooled = load_quad(replica.values, replica.at(layer.out, out, channel));
      const Quad slopes = load_quad(replica.slopes, replica.at(layer.out, out, channel));
      for (unsigned j = 0; j < 4; ++j) {
        if (!is_max || own.at[j] == pooled.at[j]) sums.at[j] += part * slopes.at[j];
      }
    }
    store_quad(replica.slopes, at, sums);
  });
}

/// The slopes of the batch's mean cross-entropy by the logits, a sample a thread.
static __global__ void start_slopes(Replica replica, Tensor logits) {
  for (std::uint64_t sample = grid_rank(); sample < replica.samples; sample += grid_threads()) {
    const std::uint32_t at = replica.at(logits, static_cast<std::uint32_t>(sample), 0);
    const std::uint32_t label = replica.labels.load(sample);
    float top = -FLT_MAX;
    for (std::uint32_t c = 0; c < logits.channels; c += 4) {
      for (const float z : load_quad(replica.values, at + c).at) top = z > top ? z : top;
    }
    float total = 0;
    for (std::uint32_t c = 0; c < logits.channels; c += 4) {
      for (const float z : load_quad(replica.values, at + c).at) total += exponential(z - top);
    }
    for (std::uint32_t c = 0; c < logits.channels; c += 4) {
      Quad quad = load_quad(replica.values, at + c);
      for (unsigned j = 0; j < 4; ++j) {
        const float error = exponential(quad.at[j] - top) / total - (c + j == label ? 1.0F : 0);
        quad.at[j] = error / static_cast<float>(replica.batch);
      }
      store_quad(replica.slopes, at + c, quad);
    }
  }
}

static __global__ void descend(Replica replica, std::uint32_t parameters) {
  for (std::uint64_t i = 4 * grid_rank(); i < parameters; i += 4 * grid_threads()) {
    const GradientQuad units = Symmetric<GradientQuad>(replica.gradients.address(i)).load();
    Quad weights = load_quad(replica.weights, i);
    for (unsigned j = 0; j < 4; ++j) {
      weights.at[j] -= kLearningRate * kGradientUnit * static_cast<float>(units.at[j]);
    }
    store_quad(replica.weights, i, weights);
  }
}

}  // namespace weft::workloads::neural
