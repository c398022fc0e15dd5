#pragma once
// A maximal independent set, by Luby's rounds with fixed random priorities. Vertices are split
// evenly across the PEs. A thread takes one, and reads and writes its neighbours' state wherever it
// lives.
#include <numeric>

#include "random.h"
#include "worklist.h"

namespace weft::workloads::mis {

/// A vertex's state is its priority, lowest first, until it is decided either way.
inline constexpr std::uint32_t kDecided = UINT32_MAX;

struct Problem {
  Worklist work;
  Spread<std::uint32_t> state;
  Symmetric<std::uint32_t> joined_in;    ///< By row: the round in which it joined the set, or 0.
  Symmetric<std::uint32_t> last_losing;  ///< The last round in which a vertex here had to wait.
};

/// An undecided vertex joins if it comes before all its undecided neighbours. No state changes.
static __global__ void choose(Problem problem, std::uint32_t round) {
  for (std::uint64_t row = grid_rank(); row < problem.work.rows; row += grid_threads()) {
    const std::uint32_t own =
        problem.state.own.load(problem.work.vertex.load(row) - problem.state.first);
    if (own == kDecided) continue;
    std::uint32_t least = kDecided;
    problem.work.for_each_neighbour(
        row, [&](std::uint32_t other) { least = at_most(least, problem.state.at(other).load()); });
    if (own < least) {
      problem.joined_in.store(row, round);
    } else {
      problem.last_losing.atomic_store(0, round);
    }
  }
}

/// Those that joined decide themselves and their neighbours.
static __global__ void decide(Problem problem, std::uint32_t round) {
  for (std::uint64_t row = grid_rank(); row < problem.work.rows; row += grid_threads()) {
    if (problem.joined_in.load(row) != round) continue;
    problem.state.own.atomic_store(problem.work.vertex.load(row) - problem.state.first, kDecided);
    problem.work.for_each_neighbour(
        row, [&](std::uint32_t other) { problem.state.at(other).atomic_store(0, kDecided); });
  }
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const Graph graph = undirected_edges(options);
  const auto listed = static_cast<std::uint32_t>(graph.listed.size());
  const Permutation priority(listed, {options.seed, 2});
  const Worklist work = upload_worklist(pe, graph);
  const Problem problem{work, spread<std::uint32_t>(pe, graph.vertices, 1),
                        upload(pe, std::vector<std::uint32_t>(work.rows)),
                        pe.allocate<std::uint32_t>(1)};
  std::vector<std::uint32_t> state(problem.state.count, kDecided);
  for (std::uint32_t row = work.first_row; row < work.first_row + work.rows; ++row) {
    state[graph.listed[row] - problem.state.first] = static_cast<std::uint32_t>(priority(row));
  }
  pe.copy_in(problem.state.own, state);

  std::uint32_t round = 0;
  pe.measure([&] {
    const Launch how = with_threads(options, work.rows);
    for (;;) {
      pe.launch(choose, how, problem, ++round);
      if (std::ranges::max(pe.all_gather(pe.copy_out(problem.last_losing, 1))) < round) break;
      launch_barrier(pe);
      pe.launch(decide, how, problem, round);
      launch_barrier(pe);
    }
    launch_last_barrier(pe, options);
  });

  std::vector<double> joined;
  for (const std::uint32_t in : pe.copy_out(problem.joined_in, work.rows)) {
    joined.push_back(in != 0 ? 1 : 0);
  }
  testbench::Outcome outcome = conclude_graph(
      pe, graph, "set", joined,
      [&] {
        return reference_independent_set(graph, tabulate<std::uint32_t>(0, listed, priority));
      },
      sizeof(std::uint32_t) * (std::uint64_t{graph.vertices} + listed));
  outcome.figures["rounds"] = round;
  outcome.figures["set_size"] = std::accumulate(outcome.answer.begin(), outcome.answer.end(), 0.0);
  return outcome;
}

}  // namespace weft::workloads::mis
