// The module's one translation unit: nvcc takes seconds to start on each.
#include <span>

#include "all_reduce.h"
#include "black_scholes.h"
#include "ddp.h"
#include "gups.h"
#include "im2col.h"
#include "matrix_vector.h"
#include "mis.h"
#include "mm2.h"
#include "network_check.h"
#include "neural_step.h"
#include "pagerank.h"
#include "pipeline.h"
#include "reduce.h"
#include "spmv.h"
#include "steal.h"
#include "syr2k.h"
#include "transpose.h"
#include "zero3.h"

namespace weft::workloads {
namespace {

using testbench::Workload;

/// One of the paper's. They are too many for every regression.
constexpr Workload paper(const char* name, const char* summary, decltype(Workload::run) run) {
  return {.name = name,
          .summary = summary,
          .is_opt_in = true,
          .is_in_paper = true,
          .flags = kShapeFlags,
          .run = run};
}

/// It takes --input and --output.
constexpr Workload on_graphs(Workload workload, std::span<const testbench::Flag> flags) {
  workload.reads_matrix = true;
  workload.has_answer = true;
  workload.flags = flags;
  return workload;
}

}  // namespace
}  // namespace weft::workloads

extern "C" [[gnu::visibility("default")]] void weft_list_workloads(
    std::span<const weft::testbench::Workload>& workloads) {
  namespace all = weft::workloads;
  static constexpr weft::testbench::Workload kWorkloads[] = {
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
      all::on_graphs(all::paper("pagerank", "PageRank, which pulls from vertices on every PE",
                                all::pagerank::run),
                     all::pagerank::kFlags),
      all::on_graphs(
          all::paper("mis", "a maximal independent set, by Luby's rounds", all::mis::run),
          all::kShapeFlags),
      all::paper("syr2k", "a symmetric rank-2k update, which reads rows from every PE",
                 all::syr2k::run),
      all::paper("im2col", "unfolds an image for a convolution, in bands of rows",
                 all::im2col::run),
      all::paper("black-scholes", "prices options, each on the PE that holds it",
                 all::black_scholes::run),
      all::paper("transpose", "transposes a matrix, gathering tiles from every PE",
                 all::transpose::run),
      all::paper("mm2", "two matrix products whose right factors are spread over the PEs",
                 all::mm2::run),
      all::paper("reduce", "sums an array in chunks, and gathers their sums", all::reduce::run),
      all::paper("atax", "y = A'(A x), along the matrix's rows and then down its columns",
                 all::matrix_vector::run_atax),
      all::paper("mvt", "adds A y1 to one vector and A' y2 to another",
                 all::matrix_vector::run_mvt),
      all::paper("lenet", "a data-parallel training step of LeNet-5",
                 all::neural::run<all::neural::Model::kLenet>),
      all::paper("vgg16", "a data-parallel training step of VGG-16, scaled down",
                 all::neural::run<all::neural::Model::kVgg16>),
      all::paper("resnet18", "a data-parallel training step of ResNet-18, scaled down",
                 all::neural::run<all::neural::Model::kResnet18>),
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
  };
  workloads = kWorkloads;
}
