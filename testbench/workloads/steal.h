#pragma once
// Counts a tree of the UTS benchmark by work stealing, with a task for each node. All starts with
// the root, at one worker of PE 0.
#include <vector>

#include "launch.h"
#include "uts.h"
#include "weft/ring/task_pool.h"

namespace weft::workloads::steal {

inline constexpr std::array<testbench::Flag, 4> kFlags = {{
    {.name = "--tree", .help = "A published tree (default: by --size)", .choices = uts::kNames},
    {.name = "--workers",
     .help = "Blocks on each PE (default: 8, or all that are sure to fit on a GPU)",
     .least = 1,
     .most = 65'536},
    {.name = "--threads",
     .help = "Of each worker (default: 32)",
     .least = 1,
     .most = kMaxBlockThreads},
    {.name = "--batch",
     .help = "The most tasks that one theft takes (default: 16)",
     .least = 1,
     .most = UINT16_MAX},
}};

struct Tally {
  WEFT_HOST_DEVICE void add(const uts::Node& node, unsigned children) {
    ++nodes;
    leaves += children == 0 ? 1 : 0;
    checksum += std::uint64_t{node.words[0]} << 32U | node.words[1];
  }

  std::uint64_t nodes = 0;
  std::uint64_t leaves = 0;
  std::uint64_t checksum = 0;
};

struct Visit {
  WEFT_DEVICE void operator()(ring::Worker& worker, const ring::Task& task) {
    const auto bud = task.as<uts::Bud>();
    const uts::Node node = uts::node_of(bud);
    const unsigned children = tree.children(node, bud.depth);
    own.add(node, children);
    for (unsigned number = 0; number < children; ++number) {
      // The pool counts a refusal, and the run then fails.
      (void)worker.spawn(uts::Bud{node, number, bud.depth + 1});
    }
  }

  WEFT_DEVICE void finish() const { tallies.store(blockIdx.x * blockDim.x + threadIdx.x, own); }

  uts::Tree tree;
  Symmetric<Tally> tallies;
  Tally own{};
};

inline Tally reference(const uts::Tree& tree) {
  Tally tally;
  for (std::vector<uts::Bud> stack{tree.root()}; !stack.empty();) {
    const uts::Bud bud = stack.back();
    stack.pop_back();
    const uts::Node node = uts::node_of(bud);
    const unsigned children = tree.children(node, bud.depth);
    tally.add(node, children);
    for (unsigned i = 0; i < children; ++i) stack.push_back({node, i, bud.depth + 1});
  }
  return tally;
}

inline testbench::Outcome run(Pe& pe, const testbench::Options& options) {
  const std::size_t choice = flag_or(options, "--tree", by_size(options, 0, 0, 1));
  const bool is_whole = options.flags.contains("--tree") || options.size != testbench::Size::kTiny;
  const uts::Published& published = uts::kPublished.at(choice);
  const uts::Tree tree{published.tree.seed, is_whole ? published.tree.depth : 5};

  const auto threads = static_cast<unsigned>(flag_or(options, "--threads", kWarpSize));
  // Each level of the tree leaves about three tasks a thread waiting.
  ring::TaskPool pool(pe, {.workers = static_cast<unsigned>(flag_or(options, "--workers", 0)),
                           .threads = threads,
                           .capacity = std::clamp(std::bit_ceil(128 * threads), 1024U, 65'536U),
                           .steal_batch = static_cast<unsigned>(flag_or(options, "--batch", 16))});
  const std::size_t lanes = std::size_t{pool.workers()} * threads;
  const Visit visit{tree, pe.allocate<Tally>(lanes)};
  if (!pe.topology().is_simulated) pool.run(visit);  // With no task, to warm up.
  if (pe.rank() == 0) pool.submit(tree.root());
  ring::TaskCounts own_counts{};
  pe.measure([&] {
    own_counts = pool.run(visit);
    launch_last_barrier(pe, options);
  });

  Tally found;
  ring::TaskCounts counts{};
  for (const Tally& each : pe.all_gather(pe.copy_out(visit.tallies, lanes))) {
    found = {found.nodes + each.nodes, found.leaves + each.leaves, found.checksum + each.checksum};
  }
  for (const ring::TaskCounts& each : pe.all_gather(std::vector{own_counts})) counts += each;
  // The published figures are the reference of a whole tree.
  const Tally expected =
      is_whole ? Tally{published.nodes, published.leaves, found.checksum} : reference(tree);
  const Verdict verdict = judge<std::uint64_t>(
      0, std::array{counts.refused, found.nodes, found.leaves, found.checksum},
      std::array{std::uint64_t{0}, expected.nodes, expected.leaves, expected.checksum});
  testbench::Outcome outcome =
      conclude("{tasks refused, nodes, leaves, checksum}", std::vector{verdict});
  outcome.labels["tree"] = is_whole ? std::string(uts::kNames.at(choice)) : "t1 to depth 5";
  outcome.figures = {{"nodes", found.nodes},
                     {"leaves", found.leaves},
                     {"workers", pool.workers() * pe.size()},
                     {"nodes_per_us", static_cast<double>(found.nodes) / pe.measured_us()},
                     {"stolen.same_gpu", counts.stolen[0]},
                     {"stolen.same_cluster", counts.stolen[1]},
                     {"stolen.across_trunk", counts.stolen[2]}};
  return outcome;
}

}  // namespace weft::workloads::steal
