// A network's forward and backward pass in plain loops, one sample at a time. It takes each sum's
// terms in the same order as the kernels: a ReLU would turn a last bit into a different gradient.
#include <algorithm>
#include <cmath>
#include <limits>

#include "elementary.h"
#include "neural_net.h"

namespace weft::workloads::neural {
namespace {

/// Calls `visit(tap, input pixel, output pixel)` for each place of the window and, within that, for
/// each output that finds the image there.
template <class Visit>
void for_each_link(const Layer& layer, const Visit& visit) {
  for (std::uint32_t tap = 0; tap < layer.window * layer.window; ++tap) {
    for (std::uint32_t out = 0; out < layer.out.pixels(); ++out) {
      // In the border these wrap to a large number.
      const std::uint32_t y =
          out / layer.out.side * layer.stride + tap / layer.window - layer.border;
      const std::uint32_t x =
          out % layer.out.side * layer.stride + tap % layer.window - layer.border;
      if (y < layer.in.side && x < layer.in.side) visit(tap, y * layer.in.side + x, out);
    }
  }
}

void add_multiple(float* __restrict to, float factor, const float* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

class Pass {
 public:
  Pass(const Net& net, const std::vector<float>& weights) : net_(net), weights_(weights) {
    result_.gradients.resize(net.parameters);
    turned_.resize(net.parameters);
    for (const Layer& layer : net.layers) {
      if (layer.kind != Kind::kConvolution) continue;
      const std::size_t ins = layer.in.channels;
      const std::size_t outs = layer.out.channels;
      for (std::size_t row = 0; row < layer.fan_in(); ++row) {
        float* const to = &turned_[layer.first_weight + row / ins * outs * ins + row % ins];
        for (std::size_t o = 0; o < outs; ++o)
          to[o * ins] = weights[layer.first_weight + row * outs + o];
      }
    }
  }

  void add_sample(std::uint32_t sample) {
    values_ = net_.image(sample);
    values_.resize(net_.sample_floats);
    slopes_.assign(net_.sample_floats, 0);
    for (const Layer& layer : net_.layers) {
      layer.kind == Kind::kConvolution ? convolve(layer) : pool(layer);
    }
    take_loss(net_.layers.back().out, net_.label(sample));
    for (auto layer = net_.layers.rbegin(); layer != net_.layers.rend(); ++layer) {
      layer->kind == Kind::kConvolution ? convolve_back(*layer) : pool_back(*layer);
    }
  }

  Reference take_result() { return std::move(result_); }

 private:
  void convolve(const Layer& layer) {
    const std::size_t ins = layer.in.channels;
    const std::size_t outs = layer.out.channels;
    const float* const weights = &weights_[layer.first_weight];
    float* const result = &values_[layer.out.offset];
    for_each_link(layer, [&](std::size_t tap, std::size_t in, std::size_t out) {
      for (std::size_t c = 0; c < ins; ++c) {
        add_multiple(result + out * outs, values_[layer.in.offset + in * ins + c],
                     weights + (tap * ins + c) * outs, outs);
      }
    });
    for (std::size_t i = 0; i < layer.out.floats(); ++i) {
      result[i] += weights[layer.fan_in() * outs + i % outs];
      if (layer.skip.channels != 0) result[i] += values_[layer.skip.offset + i];
      if (layer.has_relu) result[i] = std::max(result[i], 0.0F);
    }
  }

  void convolve_back(const Layer& layer) {
    const std::size_t ins = layer.in.channels;
    const std::size_t outs = layer.out.channels;
    float* const slopes = &slopes_[layer.out.offset];
    std::vector<float> by_weight((layer.fan_in() + 1) * outs);
    for (std::size_t i = 0; i < layer.out.floats(); ++i) {
      if (layer.has_relu && values_[layer.out.offset + i] <= 0) slopes[i] = 0;
      if (layer.skip.channels != 0) slopes_[layer.skip.offset + i] += slopes[i];
      by_weight[layer.fan_in() * outs + i % outs] += slopes[i];
    }
    std::vector<float> by_input(layer.in.floats());
    for_each_link(layer, [&](std::size_t tap, std::size_t in, std::size_t out) {
      for (std::size_t c = 0; c < ins; ++c) {
        add_multiple(&by_weight[(tap * ins + c) * outs], values_[layer.in.offset + in * ins + c],
                     slopes + out * outs, outs);
      }
      for (std::size_t o = 0; o < outs && layer.in.offset != 0; ++o) {
        add_multiple(&by_input[in * ins], slopes[out * outs + o],
                     &turned_[layer.first_weight + (tap * outs + o) * ins], ins);
      }
    });
    add_multiple(&slopes_[layer.in.offset], 1, by_input.data(), by_input.size());
    const float most = kMostGradientUnits / static_cast<float>(net_.scale.batch);
    for (std::size_t i = 0; i < by_weight.size(); ++i) {
      result_.gradients[layer.first_weight + i] +=
          static_cast<std::int32_t>(std::clamp(by_weight[i] / kGradientUnit, -most, most));
    }
  }

  void pool(const Layer& layer) {
    const std::size_t channels = layer.in.channels;
    const bool is_max = layer.kind == Kind::kMaxPool;
    const float part = 1 / static_cast<float>(layer.in.pixels());
    float* const result = &values_[layer.out.offset];
    if (is_max) std::fill_n(result, layer.out.floats(), std::numeric_limits<float>::lowest());
    for_each_link(layer, [&](std::size_t /*tap*/, std::size_t in, std::size_t out) {
      for (std::size_t c = 0; c < channels; ++c) {
        const float value = values_[layer.in.offset + in * channels + c];
        float& to = result[out * channels + c];
        to = is_max ? std::max(to, value) : to + part * value;
      }
    });
  }

  /// Inputs that tie for a maximum all get its slope.
  void pool_back(const Layer& layer) {
    const std::size_t channels = layer.in.channels;
    const float part = 1 / static_cast<float>(layer.in.pixels());
    for_each_link(layer, [&](std::size_t /*tap*/, std::size_t in, std::size_t out) {
      for (std::size_t c = 0; c < channels; ++c) {
        const std::size_t from = layer.out.offset + out * channels + c;
        const std::size_t to = layer.in.offset + in * channels + c;
        if (layer.kind == Kind::kMeanPool) {
          slopes_[to] += part * slopes_[from];
        } else if (values_[to] == values_[from]) {
          slopes_[to] += slopes_[from];
        }
      }
    });
  }

  void take_loss(const Tensor& logits, std::uint32_t label) {
    const float* const z = &values_[logits.offset];
    const float top = *std::max_element(z, z + logits.channels);
    float total = 0;
    for (std::uint32_t c = 0; c < logits.channels; ++c) total += exponential(z[c] - top);
    const auto batch = static_cast<float>(net_.scale.batch);
    for (std::uint32_t c = 0; c < logits.channels; ++c) {
      slopes_[logits.offset + c] =
          (exponential(z[c] - top) / total - (c == label ? 1.0F : 0)) / batch;
    }
    result_.loss += (std::log(double{total}) + top - z[label]) / batch;
  }

  const Net& net_;
  const std::vector<float>& weights_;
  std::vector<float> turned_;  ///< The weights as [dy][dx][out][in].
  std::vector<float> values_;
  std::vector<float> slopes_;  ///< Of the loss, by each of `values_`.
  Reference result_;
};

}  // namespace

Reference reference_pass(const Net& net, const std::vector<float>& weights) {
  Pass pass(net, weights);
  for (std::uint32_t sample = 0; sample < net.scale.batch; ++sample) pass.add_sample(sample);
  return pass.take_result();
}

}  // namespace weft::workloads::neural
