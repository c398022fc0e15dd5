#pragma once
// One step of data-parallel training. Each PE has a copy of the weights and a share of the batch,
// so only the all-reduce of the gradients is remote.
#include "neural_kernels.h"
#include "spread.h"
#include "weft/collectives/communicator.h"

namespace weft::workloads::neural {

/// Collective.
inline Replica make_replica(Pe& pe, const Net& net, const std::vector<float>& weights) {
  const Share share = share_of(net.scale.batch, pe.rank(), pe.size());
  const std::size_t floats = std::size_t{share.most} * net.sample_floats;
  const auto labels = tabulate<std::uint32_t>(
      share.first, share.count, [&](std::uint32_t sample) { return net.label(sample); });
  const Replica replica{share.count,
                        net.sample_floats,
                        net.scale.batch,
                        upload(pe, weights),
                        pe.allocate<std::int32_t>(net.parameters),
                        pe.allocate<float>(floats),
                        pe.allocate<float>(floats),
                        upload(pe, labels)};
  for (std::uint32_t i = 0; i < share.count; ++i) {
    pe.copy_in(replica.values + std::size_t{i} * net.sample_floats, net.image(share.first + i));
  }
  return replica;
}

/// Queues the forward and the backward pass.
inline void queue_passes(Pe& pe, const testbench::Options& options, const Net& net,
                         const Replica& replica) {
  const auto by_tiles = [&](const ProductShape& shape) {
    return with_blocks(options, shape.tiles());
  };
  const auto by_quads = [&](const Tensor& tensor) {
    return with_threads(options, replica.samples * tensor.floats() / 4);
  };
  for (const Layer& layer : net.layers) {
    if (layer.kind == Kind::kConvolution) {
      pe.launch(convolve, by_tiles(forward_shape(layer, replica.samples)), replica, layer);
    } else {
      pe.launch(pool, by_quads(layer.out), replica, layer);
    }
  }
  pe.launch(start_slopes, with_threads(options, replica.samples), replica, net.layers.back().out);
  for (auto layer = net.layers.rbegin(); layer != net.layers.rend(); ++layer) {
    if (layer->kind != Kind::kConvolution) {
      pe.launch(undo_pool, by_quads(layer->in), replica, *layer);
      continue;
    }
    if (layer->has_relu) pe.launch(undo_relu, by_quads(layer->out), replica, *layer);
    pe.launch(find_gradients, by_tiles(gradient_shape(*layer)), replica, *layer);
    if (&*layer == &net.layers.front()) break;
    pe.launch(find_input_slopes, by_tiles(input_slope_shape(*layer, replica.samples)), replica,
              *layer);
  }
}

/// Collective. The answer is the new weights and then the gradients. PE 0 compares its copy with
/// the reference, and the others must have the same digest.
inline testbench::Outcome judge_step(Pe& pe, const Net& net, const Replica& replica,
                                     std::vector<float> weights) {
  const auto widen = [](const std::vector<std::int32_t>& units) {
    return std::vector<double>(units.begin(), units.end());
  };
  const std::vector<float> found_weights = pe.copy_out(replica.weights, net.parameters);
  const std::vector<double> found_units = widen(pe.copy_out(replica.gradients, net.parameters));
  Reference reference;
  if (pe.rank() == 0) reference = reference_pass(net, weights);
  for (std::size_t i = 0; i < reference.gradients.size(); ++i) {
    weights[i] -= kLearningRate * (static_cast<float>(reference.gradients[i]) * kGradientUnit);
  }
  Verdict verdict = judge<float>(0, found_weights, pe.rank() == 0 ? weights : found_weights);
  verdict += judge<double>(net.parameters, found_units,
                           pe.rank() == 0 ? widen(reference.gradients) : found_units);

  const std::vector<Verdict> verdicts = pe.all_gather(std::vector{verdict});
  testbench::Outcome outcome = conclude("weights and gradients", std::span(verdicts).first(1));
  for (std::size_t other = 1; other < verdicts.size() && outcome.verified; ++other) {
    if (verdicts[other].digest == outcome.digest) continue;
    outcome.verified = false;
    outcome.mismatch =
        "the weights or gradients of PE " + std::to_string(other) + " are not PE 0's";
  }
  outcome.figures["loss"] = reference.loss;
  return outcome;
}

inline testbench::Outcome train(Pe& pe, const testbench::Options& options, Model model) {
  const Net net(model, scale_of(model, options), options.seed);
  std::vector<float> weights = net.first_weights();
  const Replica replica = make_replica(pe, net, weights);
  Communicator world(pe);

  pe.measure([&] {
    if (replica.samples != 0) queue_passes(pe, options, net, replica);
    world.all_reduce(replica.gradients, replica.gradients, net.parameters);
    pe.launch(descend, with_threads(options, net.parameters / 4), replica, net.parameters);
    launch_last_barrier(pe, options);
  });

  testbench::Outcome outcome = judge_step(pe, net, replica, std::move(weights));
  net.describe(outcome);
  outcome.figures["footprint_bytes"] =
      2.0 * sizeof(float) *
      (1.0 * net.parameters * pe.size() + 1.0 * net.sample_floats * net.scale.batch);
  return outcome;
}

template <Model Which>
testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  return train(pe, options, Which);
}

}  // namespace weft::workloads::neural
