#pragma once
// A PE's part of a graph: the listed vertices whose state it holds, and their rows.
#include "graph.h"
#include "spread.h"

namespace weft::workloads {

struct Worklist {
  std::uint32_t first_row;  ///< In the whole graph.
  std::uint32_t rows;
  Symmetric<std::uint32_t> vertex;
  Symmetric<std::uint32_t> row_start;
  Symmetric<std::uint32_t> neighbour;

  /// Calls `visit(vertex)` for each neighbour, in ascending order.
  template <class Visit>
  WEFT_DEVICE void for_each_neighbour(std::uint64_t row, const Visit& visit) const {
    const std::uint32_t end = row_start.load(row + 1);
    for (std::uint32_t k = row_start.load(row); k < end; ++k) visit(neighbour.load(k));
  }
};

/// Collective. The vertices are split as spread() splits as many rows.
inline Worklist upload_worklist(Pe& pe, const Graph& graph) {
  const Share share = share_of(graph.vertices, pe.rank(), pe.size());
  const auto row_of = [&](std::uint32_t vertex) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(graph.listed, vertex) -
                                      graph.listed.begin());
  };
  const std::uint32_t first = row_of(share.first);
  const std::uint32_t rows = row_of(share.first + share.count) - first;
  const std::uint32_t base = graph.row_start[first];
  const auto part = [&](const std::vector<std::uint32_t>& whole, std::uint32_t from,
                        std::uint32_t count, std::uint32_t less) {
    return upload(
        pe, tabulate<std::uint32_t>(from, count, [&](std::uint32_t i) { return whole[i] - less; }));
  };
  return {first, rows, part(graph.listed, first, rows, 0),
          part(graph.row_start, first, rows + 1, base),
          part(graph.neighbour, base, graph.row_start[first + rows] - base, 0)};
}

/// Collective: gathers a value for each listed vertex as the answer. Only PE 0 calls `reference`,
/// which gives them all. `state_bytes` is what the workload keeps beside the graph.
template <class Reference>
testbench::Outcome conclude_graph(Pe& pe, const Graph& graph, const std::string& array,
                                  const std::vector<double>& own, const Reference& reference,
                                  std::uint64_t state_bytes) {
  std::vector<double> answer = pe.all_gather(own);
  const Verdict verdict = pe.rank() == 0 ? judge<double>(0, answer, reference()) : Verdict{};
  testbench::Outcome outcome = conclude(pe, array, verdict, graph.bytes() + state_bytes);
  outcome.answer = std::move(answer);
  graph.describe(outcome);
  return outcome;
}

}  // namespace weft::workloads
