#pragma once
// The graphs of pagerank and mis, and those two workloads' references. Host code only.
#include <cstdint>
#include <vector>

#include "weft/testbench/workload.h"

namespace weft::workloads {

/// The vertices that a run works on, and their neighbours. A given graph lists every vertex. A
/// random one may list only a slice, which is scattered over all the vertices' state.
struct Graph {
  std::uint32_t vertices = 0;
  std::vector<std::uint32_t> listed;     ///< Ascending.
  std::vector<std::uint32_t> row_start;  ///< Offsets into `neighbour`: one for each, and the end.
  std::vector<std::uint32_t> neighbour;  ///< Within a row they ascend, and none repeats.

  /// Sets the figures `graph.*`.
  void describe(testbench::Outcome& outcome) const;
  [[nodiscard]] std::uint64_t bytes() const;
};

// Both take the graph of --input, in which entry (i, j) is an edge from i to j, or else make one
// from the seed. They throw InputError for a matrix that is not square.

/// A vertex's neighbours are those with an edge to it, listed or not.
Graph incoming_edges(const testbench::Options& options);
/// Neighbours are listed, and have an edge in either direction. No vertex is its own.
Graph undirected_edges(const testbench::Options& options);

/// By vertex: how many rows name it.
std::vector<std::uint32_t> out_degrees(const Graph& incoming);

/// The listed vertices' ranks. All start at 1 / vertices, where the unlisted stay.
std::vector<double> reference_ranks(const Graph& incoming, double damping, unsigned iterations);

/// For each listed vertex, 1 if a greedy pass in ascending order of `priorities` takes it.
std::vector<double> reference_independent_set(const Graph& undirected,
                                              const std::vector<std::uint32_t>& priorities);

}  // namespace weft::workloads
