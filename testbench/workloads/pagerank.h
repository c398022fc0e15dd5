#pragma once
// PageRank in double. Vertices are split evenly across the PEs. A thread takes one, and pulls from
// each vertex that points to it that one's share, wherever it lives.
#include <array>
#include <numeric>

#include "worklist.h"

namespace weft::workloads::pagerank {

inline constexpr double kDamping = 0.85;

inline constexpr std::array<testbench::Flag, 3> kFlags = {{
    kShapeFlags[0],
    kShapeFlags[1],
    {.name = "--iterations", .help = "Of pagerank", .least = 1, .most = 10'000},
}};

struct Problem {
  Worklist work;
  Symmetric<std::uint32_t> out_degree;  ///< By row, as is `rank`.
  Symmetric<double> rank;
  double jump;  ///< What each vertex gets from random jumps.
};

/// What a vertex passes along each of its edges.
WEFT_HOST_DEVICE double share_of_rank(double rank, std::uint32_t out_degree) {
  return out_degree == 0 ? 0 : rank / out_degree;
}

static __global__ void iterate(Problem problem, Spread<double> shares, Spread<double> next) {
  for (std::uint64_t row = grid_rank(); row < problem.work.rows; row += grid_threads()) {
    const std::uint32_t vertex = problem.work.vertex.load(row);
    const std::uint32_t out_degree = problem.out_degree.load(row);
    double sum = 0;
    problem.work.for_each_neighbour(row,
                                    [&](std::uint32_t from) { sum += shares.at(from).load(); });
    const double rank = problem.jump + kDamping * sum;
    problem.rank.store(row, rank);
    next.own.store(vertex - next.first, share_of_rank(rank, out_degree));
  }
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const auto iterations = static_cast<unsigned>(flag_or(
      options, "--iterations", options.matrix != nullptr ? 20 : by_size(options, 2, 2, 10)));
  const Graph graph = incoming_edges(options);
  const std::vector<std::uint32_t> degrees = out_degrees(graph);
  const Worklist work = upload_worklist(pe, graph);
  const auto own_degrees = tabulate<std::uint32_t>(
      work.first_row, work.rows, [&](std::uint32_t row) { return degrees[graph.listed[row]]; });
  const Problem problem{work, upload(pe, own_degrees), upload(pe, std::vector<double>(work.rows)),
                        (1 - kDamping) / graph.vertices};
  const auto first_share = [&](std::uint32_t vertex) {
    return share_of_rank(1.0 / graph.vertices, degrees[vertex]);
  };
  Spread<double> shares = spread<double>(pe, graph.vertices, 1, first_share);
  Spread<double> next = spread<double>(pe, graph.vertices, 1, first_share);

  pe.measure([&] {
    for (unsigned iteration = 0; iteration < iterations; ++iteration) {
      if (iteration != 0) launch_barrier(pe);
      pe.launch(iterate, with_threads(options, work.rows), problem, shares, next);
      std::swap(shares, next);
    }
    launch_last_barrier(pe, options);
  });

  testbench::Outcome outcome = conclude_graph(
      pe, graph, "rank", pe.copy_out(problem.rank, work.rows),
      [&] { return reference_ranks(graph, kDamping, iterations); },
      2 * sizeof(double) * graph.vertices +
          (sizeof(double) + sizeof(std::uint32_t)) * graph.listed.size());
  // Vertices without edges lose their rank. Handing it out evenly, as is usual, would only scale
  // the fixed point, so that takes no sum over all PEs in each iteration.
  const double total = std::accumulate(outcome.answer.begin(), outcome.answer.end(), 0.0);
  for (double& rank : outcome.answer) rank /= total;
  outcome.figures["iterations"] = iterations;
  return outcome;
}

}  // namespace weft::workloads::pagerank
