// The module's one translation unit: nvcc takes seconds to start on each.
#include <array>

#include "all_reduce.h"
#include "ddp.h"
#include "gups.h"
#include "network_check.h"
#include "pipeline.h"
#include "spmv.h"
#include "steal.h"
#include "zero3.h"

extern "C" [[gnu::visibility("default")]] void weft_list_workloads(
    std::span<const weft::testbench::Workload>& workloads) {
  namespace all = weft::workloads;
  static constexpr std::array<weft::testbench::Workload, 8> kWorkloads = {{
      {.name = "spmv",
       .summary = "sparse matrix times vector, with x read by remote loads",
       .reads_matrix = true,
       .has_answer = true,
       .is_in_paper = true,
       .run = all::spmv::run},
      {.name = "gups",
       .summary = "reads and then writes scattered 8-byte words on every PE",
       .is_in_paper = true,
       .run = all::gups::run},
      {.name = "all-reduce",
       .summary = "two-level sum of floats: inside clusters, then across the trunks",
       .run = all::all_reduce::run},
      {.name = "pipeline",
       .summary = "persistent actors that stream through topics, and recover from a failed kernel",
       .is_opt_in = true,
       .flags = all::pipeline::kFlags,
       .run = all::pipeline::run},
      {.name = "steal",
       .summary = "counts a tree of the UTS benchmark by work stealing",
       .is_opt_in = true,
       .flags = all::steal::kFlags,
       .run = all::steal::run},
      {.name = "network-check",
       .summary = "a self-test: every kind of request between all PEs, and three timings",
       .is_opt_in = true,
       .run = all::network_check::run},
      {.name = "zero3",
       .summary = "a GPT-3 training step with sharded weights: all-gathers and reduce-scatters",
       .is_opt_in = true,
       .needs_payloads = false,
       .flags = all::training::kFlags,
       .run = all::training::zero3::run},
      {.name = "ddp",
       .summary = "a GPT-3 training step that all-reduces buckets of gradients",
       .is_opt_in = true,
       .needs_payloads = false,
       .flags = all::training::kFlags,
       .run = all::training::ddp::run},
  }};
  workloads = kWorkloads;
}
