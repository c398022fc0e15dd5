#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <set>

#include "all_reduce.h"
#include "gups.h"
#include "spmv.h"
#include "weft/cpu/threaded_backend.h"
#include "weft/system/error.h"

namespace weft::workloads {
namespace {

using testbench::Options;
using testbench::Outcome;
using testing::ElementsAre;
using testing::HasSubstr;

Options tiny(std::uint64_t seed = 1) { return {testbench::Size::kTiny, seed, nullptr, {}}; }

void run_job(int pes, const PeMain& main, unsigned cluster_size = 2) {
  Job job;
  job.pes = pes;
  job.system.gpus_per_cluster = cluster_size;
  cpu::make_threaded_backend()->run(job, main);
}

Outcome outcome_of(Outcome (*workload)(Pe&, const Options&), int pes, const Options& options,
                   unsigned cluster_size = 2) {
  Outcome outcome;
  run_job(
      pes,
      [&](Pe& pe) {
        Outcome mine = workload(pe, options);
        if (pe.rank() == 0) outcome = std::move(mine);
      },
      cluster_size);
  return outcome;
}

TEST(Workloads, AreRightAtAwkwardPeCounts) {
  for (const auto workload : {spmv::run, gups::run, all_reduce::run}) {
    for (const int pes : {1, 2, 3, 7, 32}) {
      const Outcome outcome = outcome_of(workload, pes, tiny());
      EXPECT_TRUE(outcome.verified) << pes << " PEs: " << outcome.mismatch;
    }
  }
}

TEST(Workloads, TakeTheirDataFromTheSeed) {
  for (const auto workload : {spmv::run, gups::run, all_reduce::run}) {
    const std::uint64_t digest = outcome_of(workload, 2, tiny(5)).digest;
    EXPECT_EQ(outcome_of(workload, 2, tiny(5)).digest, digest);
    EXPECT_NE(outcome_of(workload, 2, tiny(6)).digest, digest);
  }
}

TEST(AllReduce, IsRightForEveryClusterLayout) {
  for (const unsigned cluster_size : {1U, 3U, 4U, 8U}) {
    for (int pes = 2; pes <= 11; ++pes) {
      const Outcome outcome = outcome_of(all_reduce::run, pes, tiny(), cluster_size);
      EXPECT_TRUE(outcome.verified)
          << pes << " PEs in clusters of " << cluster_size << ": " << outcome.mismatch;
    }
  }
}

TEST(Spmv, HasOneDigestForAnyPeCount) {
  EXPECT_EQ(outcome_of(spmv::run, 1, tiny()).digest, outcome_of(spmv::run, 5, tiny()).digest);
}

TEST(Spmv, MultipliesAGivenMatrixWithFewerRowsThanPes) {
  const input::SparseMatrix matrix{3, 9, {0, 2, 2, 5}, {0, 8, 1, 6, 7}, {1.5, 10, -1, 2, 4}};
  Options options = tiny();
  options.matrix = &matrix;
  const Outcome outcome = outcome_of(spmv::run, 5, options);
  EXPECT_TRUE(outcome.verified);
  EXPECT_THAT(outcome.answer, ElementsAre(1.5 * 1 + 10 * 2, 0, -1 * 2 + 2 * 7 + 4 * 1));
}

TEST(Spmv, GivesTheSameBitsAtAnyLaunchShape) {
  input::SparseMatrix matrix = spmv::make_rows(3, 4096, 0, 70);
  for (std::uint32_t column = 0; column < 3000; ++column) {  // One row that spans several tiles.
    matrix.column.push_back(column);
    matrix.value.push_back(Random(3, 0).real(column));
  }
  matrix.row_start.push_back(static_cast<std::uint32_t>(matrix.value.size()));
  ++matrix.rows;
  std::vector<double> x(matrix.columns);
  for (std::size_t j = 0; j < x.size(); ++j) x[j] = spmv::x_at(j);

  run_job(1, [&](Pe& pe) {
    for (const Launch shape : {Launch{1, 1}, Launch{3, 7}, Launch{9, 512}}) {
      const auto y = pe.allocate<double>(matrix.rows);
      pe.launch(spmv::multiply, shape,
                {upload(pe, matrix.row_start), upload(pe, matrix.column), upload(pe, matrix.value),
                 upload(pe, x), y, matrix.rows, matrix.columns, 16});
      EXPECT_EQ(pe.copy_out(y, matrix.rows), spmv::reference(matrix));
    }
  });
}

TEST(Permutation, GivesEachUpdateAWordOfItsOwn) {
  for (const std::uint64_t size : {1, 2, 3, 1000, 4096, 4097}) {
    const Permutation target(size, Random(size, 0));
    std::set<std::uint64_t> words;
    for (std::uint64_t i = 0; i < size; ++i) words.insert(target(i));
    EXPECT_EQ(words.size(), size);
    EXPECT_EQ(*words.rbegin(), size - 1);
  }
}

TEST(Judge, CatchesTheLastBitAndSaysWhere) {
  const std::vector<double> expected = {1, 2};
  const std::vector<double> found = {1, std::nextafter(2.0, 3.0)};
  const Verdict right = judge<double>(0, expected, expected);
  const Outcome outcome = conclude("y", std::vector{right, judge<double>(2, found, expected)});
  EXPECT_FALSE(outcome.verified);
  EXPECT_THAT(outcome.mismatch, HasSubstr("y[3] on PE 1 has the bits 0x4000000000000001"));
  EXPECT_NE(judge<double>(0, found, expected).digest, right.digest);
}

TEST(Judge, DigestsPositionsButNotTheKindOfNan) {
  const auto digest = [](const std::vector<double>& values) {
    return judge<double>(0, values, values).digest;
  };
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_NE(digest({1, 2}), digest({2, 1}));
  EXPECT_EQ(digest({kNan}), digest({-kNan}));
}

}  // namespace
}  // namespace weft::workloads
