#include "neural_net.h"

#include <algorithm>
#include <cmath>

#include "random.h"
#include "support.h"

namespace weft::workloads::neural {
namespace {

/// A line of a model's table, at full size.
struct Row {
  Kind kind = Kind::kConvolution;
  std::uint32_t channels = 0;  ///< A pool keeps those of its input.
  std::uint32_t window = 0;    ///< 0 is the whole input.
  std::uint32_t stride = 1;
  std::uint32_t border = 0;
  bool has_relu = true;
  std::uint32_t input_back = 1;  ///< How many rows earlier its input was made.
  std::uint32_t skip_back = 0;   ///< Likewise, or 0 for none.
};

constexpr Row convolution(std::uint32_t channels, std::uint32_t window, std::uint32_t stride,
                          std::uint32_t border) {
  return {Kind::kConvolution, channels, window, stride, border};
}
constexpr Row max_pool(std::uint32_t window, std::uint32_t border) {
  return {Kind::kMaxPool, 0, window, 2, border, false};
}
constexpr Row dense(std::uint32_t channels) { return {.channels = channels}; }
constexpr Row logits(std::uint32_t classes) { return {.channels = classes, .has_relu = false}; }

std::vector<Row> lenet() {
  return {convolution(6, 5, 1, 0),
          max_pool(2, 0),
          convolution(16, 5, 1, 0),
          max_pool(2, 0),
          dense(120),
          dense(84),
          logits(10)};
}

std::vector<Row> vgg16() {
  std::vector<Row> rows;
  for (const auto& [channels, repeats] :
       {std::pair{64U, 2U}, {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
    rows.insert(rows.end(), repeats, convolution(channels, 3, 1, 1));
    rows.push_back(max_pool(2, 0));
  }
  rows.insert(rows.end(), {dense(4096), dense(4096), logits(1000)});
  return rows;
}

std::vector<Row> resnet18() {
  std::vector<Row> rows = {convolution(64, 7, 2, 3), max_pool(3, 1)};
  for (const auto& [channels, stride] :
       {std::pair{64U, 1U}, {64, 1}, {128, 2}, {128, 1}, {256, 2}, {256, 1}, {512, 2}, {512, 1}}) {
    rows.push_back(convolution(channels, 3, stride, 1));
    Row second = convolution(channels, 3, 1, 1);
    second.skip_back = 2;
    if (stride != 1) {  // The shortcut needs a projection.
      rows.push_back({.channels = channels,
                      .window = 1,
                      .stride = stride,
                      .has_relu = false,
                      .input_back = 2});
      second.input_back = 2;
      second.skip_back = 1;
    }
    rows.push_back(second);
  }
  rows.insert(rows.end(), {{.kind = Kind::kMeanPool, .has_relu = false}, logits(1000)});
  return rows;
}

std::vector<Row> table_of(Model model) {
  if (model == Model::kLenet) return lenet();
  return model == Model::kVgg16 ? vgg16() : resnet18();
}

}  // namespace

Scale scale_of(Model model, const testbench::Options& options) {
  if (model == Model::kLenet)
    return by_size<Scale>(options, {4, 16, 5}, {1, 32, 16}, {1, 32, 1024});
  if (model == Model::kVgg16) return by_size<Scale>(options, {64, 8, 5}, {12, 32, 4}, {2, 32, 32});
  return by_size<Scale>(options, {64, 16, 5}, {8, 64, 4}, {1, 64, 16});
}

Net::Net(Model model, const Scale& scaled, std::uint64_t data_seed)
    : scale(scaled), seed(data_seed), colours(model == Model::kLenet ? 1 : 3) {
  std::vector<Tensor> tensors = {{scale.image_side, 4, 0}};
  sample_floats = tensors[0].floats();
  for (const Row& row : table_of(model)) {
    Tensor in = tensors[tensors.size() - row.input_back];
    const bool has_weights = row.kind == Kind::kConvolution;
    if (has_weights && row.window == 0) in = {1, in.floats(), in.offset};
    const std::uint32_t window = row.window == 0 ? in.side : row.window;
    // An image that has shrunk below a pool's window still gives one pixel.
    const std::uint32_t span = std::max(in.side + 2 * row.border, window);
    const Tensor out{(span - window) / row.stride + 1,
                     has_weights ? 4 * divide_up(row.channels, 4 * scale.divisor) : in.channels,
                     sample_floats};
    const Tensor skip = row.skip_back == 0 ? Tensor{} : tensors[tensors.size() - row.skip_back];
    layers.push_back(
        {row.kind, in, out, skip, window, row.stride, row.border, row.has_relu, parameters});
    if (has_weights) parameters += (layers.back().fan_in() + 1) * out.channels;
    sample_floats += out.floats();
    tensors.push_back(out);
  }
}

std::vector<float> Net::first_weights() const {
  const RandomFloats random(seed, 0);
  std::vector<float> weights;
  weights.reserve(parameters);
  for (const Layer& layer : layers) {
    if (layer.kind != Kind::kConvolution) continue;
    // He's uniform range. Nothing normalizes, so a residual branch starts small.
    const float range = std::sqrt(6 / static_cast<float>(layer.fan_in())) /
                        (layer.skip.channels != 0 ? 4.0F : 1.0F);
    for (std::uint32_t i = 0; i < layer.fan_in() * layer.out.channels; ++i) {
      weights.push_back(range * random(weights.size()));
    }
    weights.insert(weights.end(), layer.out.channels, 0.1F);
  }
  return weights;
}

std::vector<float> Net::image(std::uint32_t sample) const {
  const RandomFloats random(seed, 2 + sample);
  std::vector<float> values(layers.front().in.floats());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 4 < colours ? random(i) : 0;
  return values;
}

std::uint32_t Net::label(std::uint32_t sample) const {
  return static_cast<std::uint32_t>(Random(seed, 1).bits(sample) % layers.back().out.channels);
}

void Net::describe(testbench::Outcome& outcome) const {
  outcome.figures["model.parameters"] = parameters;
  outcome.figures["model.scaled_down_by"] = scale.divisor;
  outcome.figures["model.image_side"] = scale.image_side;
  outcome.figures["batch"] = scale.batch;
}

}  // namespace weft::workloads::neural
