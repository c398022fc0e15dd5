#include "graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "random.h"
#include "support.h"
#include "weft/system/error.h"

namespace weft::workloads {
namespace {

/// On average, in a random graph.
constexpr std::uint64_t kNeighbours = 8;

/// A graph that still lacks its edges. A random one lists one vertex of each equal run.
Graph list_vertices(const testbench::Options& options) {
  Graph graph;
  std::uint32_t listed = 0;
  if (const input::SparseMatrix* given = options.matrix) {
    if (given->rows != given->columns) {
      throw InputError(
          fmt::format("--input: a graph's matrix must be square, but this one is {} by {}",
                      given->rows, given->columns));
    }
    listed = graph.vertices = given->rows;
  } else {
    graph.vertices = by_size(options, 1U << 14U, 1U << 21U, 1U << 21U);
    listed = by_size(options, 1U << 9U, 1U << 14U, 1U << 21U);
  }
  const Random random(options.seed, 0);
  const std::uint32_t run = graph.vertices / listed;
  for (std::uint32_t row = 0; row < listed; ++row) {
    graph.listed.push_back(row * run + static_cast<std::uint32_t>(random.bits(row) % run));
  }
  return graph;
}

/// Calls `visit(from, to)` for each edge of --input, or else for `edges` random ones from below
/// `sources` to below `targets`.
template <class Visit>
void for_each_edge(const testbench::Options& options, std::uint64_t edges, std::uint64_t sources,
                   std::uint64_t targets, const Visit& visit) {
  if (const input::SparseMatrix* given = options.matrix) {
    for (std::uint32_t row = 0; row < given->rows; ++row) {
      for (std::uint32_t k = given->row_start[row]; k < given->row_start[row + 1]; ++k) {
        visit(row, given->column[k]);
      }
    }
    return;
  }
  const Random random(options.seed, 1);
  for (std::uint64_t edge = 0; edge < edges; ++edge) {
    visit(static_cast<std::uint32_t>(random.bits(2 * edge) % sources),
          static_cast<std::uint32_t>(random.bits(2 * edge + 1) % targets));
  }
}

/// `offer(add)` must call `add(row, neighbour)` for the same pairs each time.
template <class Offer>
void fill_rows(Graph& graph, const Offer& offer) {
  std::vector<std::uint32_t> next(graph.listed.size() + 1);
  offer([&](std::uint32_t row, std::uint32_t /*neighbour*/) { ++next[row + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::uint32_t> offered(next.back());
  offer([&](std::uint32_t row, std::uint32_t neighbour) { offered[next[row]++] = neighbour; });

  graph.row_start = {0};
  graph.neighbour.reserve(offered.size());
  for (std::size_t row = 0; row < graph.listed.size(); ++row) {
    const auto first = offered.begin() + (row == 0 ? 0 : next[row - 1]);
    const auto end = offered.begin() + next[row];
    std::sort(first, end);
    graph.neighbour.insert(graph.neighbour.end(), first, std::unique(first, end));
    graph.row_start.push_back(static_cast<std::uint32_t>(graph.neighbour.size()));
  }
}

}  // namespace

void Graph::describe(testbench::Outcome& outcome) const {
  outcome.figures["graph.vertices"] = vertices;
  outcome.figures["graph.vertices_run"] = static_cast<double>(listed.size());
  outcome.figures["graph.neighbours"] = static_cast<double>(neighbour.size());
}

std::uint64_t Graph::bytes() const {
  return sizeof(std::uint32_t) * (listed.size() + row_start.size() + neighbour.size());
}

Graph incoming_edges(const testbench::Options& options) {
  Graph graph = list_vertices(options);
  const std::uint64_t rows = graph.listed.size();
  fill_rows(graph, [&](const auto& add) {
    for_each_edge(options, kNeighbours * rows, graph.vertices, rows,
                  [&](std::uint32_t from, std::uint32_t to) { add(to, from); });
  });
  return graph;
}

Graph undirected_edges(const testbench::Options& options) {
  Graph graph = list_vertices(options);
  const std::uint64_t rows = graph.listed.size();
  fill_rows(graph, [&](const auto& add) {
    for_each_edge(options, kNeighbours * rows / 2, rows, rows,
                  [&](std::uint32_t from, std::uint32_t to) {
                    if (from == to) return;
                    add(from, graph.listed[to]);
                    add(to, graph.listed[from]);
                  });
  });
  return graph;
}

std::vector<std::uint32_t> out_degrees(const Graph& incoming) {
  std::vector<std::uint32_t> degrees(incoming.vertices);
  for (const std::uint32_t from : incoming.neighbour) ++degrees[from];
  return degrees;
}

std::vector<double> reference_ranks(const Graph& incoming, double damping, unsigned iterations) {
  const std::vector<std::uint32_t> degrees = out_degrees(incoming);
  std::vector<double> all(incoming.vertices, 1.0 / incoming.vertices);
  std::vector<double> listed(incoming.listed.size());
  for (unsigned iteration = 0; iteration < iterations; ++iteration) {
    for (std::size_t row = 0; row < listed.size(); ++row) {
      double inflow = 0;
      for (std::uint32_t k = incoming.row_start[row]; k < incoming.row_start[row + 1]; ++k) {
        inflow += all[incoming.neighbour[k]] / degrees[incoming.neighbour[k]];
      }
      listed[row] = (1 - damping) / incoming.vertices + damping * inflow;
    }
    for (std::size_t row = 0; row < listed.size(); ++row) all[incoming.listed[row]] = listed[row];
  }
  return listed;
}

std::vector<double> reference_independent_set(const Graph& undirected,
                                              const std::vector<std::uint32_t>& priorities) {
  std::vector<std::uint32_t> order(priorities.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t row) { return priorities[row]; });
  std::vector<bool> is_barred(undirected.vertices);
  std::vector<double> taken(order.size());
  for (const std::uint32_t row : order) {
    if (is_barred[undirected.listed[row]]) continue;
    taken[row] = 1;
    for (std::uint32_t k = undirected.row_start[row]; k < undirected.row_start[row + 1]; ++k) {
      is_barred[undirected.neighbour[k]] = true;
    }
  }
  return taken;
}

}  // namespace weft::workloads
