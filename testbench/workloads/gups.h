#pragma once
// Random updates: each thread reads a word anywhere in a table that spans all PEs, and writes it
// back changed. A permutation picks the words, so no two threads share one and no atomic is needed.
#include <vector>

#include "launch.h"
#include "random.h"

namespace weft::workloads::gups {

struct Problem {
  std::uint64_t words_per_pe;
  std::uint64_t updates_per_pe;
  Permutation target;  ///< Update number to word, both counted over all PEs.
  Random operand;
};

static __global__ void update(Symmetric<std::uint64_t> table, Problem problem) {
  const std::uint64_t first = problem.updates_per_pe * static_cast<unsigned>(my_pe());
  for (std::uint64_t i = grid_rank(); i < problem.updates_per_pe; i += grid_threads()) {
    const std::uint64_t target = problem.target(first + i);
    const Global<std::uint64_t> word =
        table.on(static_cast<int>(target / problem.words_per_pe)) + target % problem.words_per_pe;
    word.store(0, word.load() ^ problem.operand.bits(first + i));
  }
}

/// Applies every PE's updates, one by one, to the part of the table that starts at word `first`.
inline void reference(const Problem& problem, int pes, std::uint64_t first,
                      std::vector<std::uint64_t>& part) {
  for (std::uint64_t i = 0; i < problem.updates_per_pe * static_cast<unsigned>(pes); ++i) {
    const std::uint64_t target = problem.target(i);
    if (target >= first && target < first + part.size()) {
      part[target - first] ^= problem.operand.bits(i);
    }
  }
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::uint64_t words = by_size(options, 1U << 15U, 1U << 19U, 1U << 23U);
  const std::uint64_t updates = by_size(options, 1U << 10U, 1U << 15U, 1U << 20U);
  const Problem problem{words, updates,
                        Permutation(words * static_cast<unsigned>(pe.size()), {options.seed, 0}),
                        Random(options.seed, 1)};

  const Symmetric<std::uint64_t> table = pe.allocate<std::uint64_t>(words);
  const std::uint64_t first = words * static_cast<unsigned>(pe.rank());
  const Random initial(options.seed, 2);
  std::vector<std::uint64_t> part(words);
  for (std::uint64_t i = 0; i < words; ++i) part[i] = initial.bits(first + i);
  pe.copy_in(table, part);

  pe.measure([&] {
    pe.launch(update, {blocks_for(updates, kBlockThreads), kBlockThreads}, table, problem);
    launch_last_barrier(pe, options);
  });

  reference(problem, pe.size(), first, part);
  const Verdict verdict = judge<std::uint64_t>(first, pe.copy_out(table, words), part);
  testbench::Outcome outcome = conclude("table", pe.all_gather(std::vector{verdict}));
  outcome.figures["updates"] = static_cast<double>(updates) * pe.size();
  return outcome;
}

}  // namespace weft::workloads::gups
