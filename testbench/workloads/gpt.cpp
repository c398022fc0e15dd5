#include "gpt.h"

#include <fmt/core.h>

#include "support.h"
#include "weft/system/error.h"

namespace weft::workloads::training {
namespace {

struct Shape {
  unsigned layers;
  std::uint64_t width;
};

/// Table 2.1 of Brown et al., "Language Models are Few-Shot Learners". It prints the last width as
/// 5,140, but its 40 heads of 128 make 5,120.
constexpr std::array<Shape, kModelNames.size()> kShapes = {{{24, 2048}, {32, 4096}, {40, 5120}}};
constexpr std::uint64_t kVocabulary = 50'257;
constexpr std::uint64_t kContext = 2048;

}  // namespace

Gpt::Gpt(const testbench::Options& options)
    : algorithm(static_cast<Algorithm>(flag_or(options, "--algo", 0))),
      scale(by_size(options, 128U, 16U, 1U)),
      tokens(flag_or(options, "--tokens", kContext)),
      tflops(flag_or(options, "--tflops", 150)) {
  const std::uint64_t model = flag_or(options, "--model", 0);
  name = kModelNames.at(model);
  model_layers = kShapes.at(model).layers;
  layers =
      static_cast<unsigned>(flag_or(options, "--layers", by_size(options, 2U, 4U, model_layers)));
  if (layers > model_layers) {
    throw InputError(
        fmt::format("--layers is {}, but the {} model has only {}", layers, name, model_layers));
  }

  const std::uint64_t width = kShapes.at(model).width / scale;
  const std::uint64_t vocabulary = kVocabulary / scale;
  const std::uint64_t context = kContext / scale;
  // A multiply and an add for each token and term. 1 TFLOP/s is 1,000 a nanosecond.
  const auto ns_for = [&](std::uint64_t terms) { return 2 * tokens * terms / (tflops * 1000); };
  const auto linear = [&](std::uint64_t inputs, std::uint64_t outputs) {
    return Part{(inputs + 1) * outputs, ns_for(inputs * outputs)};
  };
  const std::uint64_t norm = 2 * width;
  layer_parts = {linear(width, 3 * width), linear(width, width), linear(width, 4 * width),
                 linear(4 * width, width)};
  layer_parts[0].parameters += norm;
  layer_parts[1].forward_ns += ns_for(2 * context * width);  // The scores, and their use.
  layer_parts[2].parameters += norm;
  embedding = {(vocabulary + context) * width + norm, ns_for(vocabulary * width)};
}

Part Gpt::layer() const {
  Part whole;
  for (const Part& part : layer_parts) {
    whole.parameters += part.parameters;
    whole.forward_ns += part.forward_ns;
  }
  return whole;
}

void Gpt::describe(testbench::Outcome& outcome) const {
  outcome.labels["algo"] = name_of(algorithm);
  outcome.labels["model.name"] = name;
  const auto add = [&](const char* key, std::uint64_t value) {
    outcome.figures[key] = static_cast<double>(value);
  };
  add("model.scaled_down_by", scale);
  add("model.parameters", embedding.parameters + model_layers * layer().parameters);
  add("model.layers", model_layers);
  add("model.layers_run", layers);
  add("tokens_per_pe", tokens);
  add("tflops", tflops);
}

}  // namespace weft::workloads::training
