#pragma once
// The cases, as GoogleTest tests.
#include <gmock/gmock.h>

#include <iostream>
#include <sstream>

#include "../modules.h"
#include "case.h"
#include "weft/system/keys.h"

namespace weft::conformance {

/// `word` is KEY=VALUE.
inline void set_word(System& system, const std::string& word) {
  const std::size_t sign = word.find('=');
  set_key(system, word.substr(0, sign), word.substr(sign + 1));
}

class CaseTest : public testing::Test {
 public:
  CaseTest(Backend& backend, Job job, const Case& test, unsigned seeds)
      : backend_(backend), job_(std::move(job)), case_(test), seeds_(seeds) {}

  void TestBody() override {
    if (job_.pes < case_.min_pes) GTEST_SKIP() << "needs " << case_.min_pes << " PEs";
    if (job_.pes > case_.max_pes) GTEST_SKIP() << "takes at most " << case_.max_pes << " PEs";
    if (case_.is_rare && seeds_ == 1) GTEST_SKIP() << "needs many seeds";
    std::istringstream keys(case_.keys);
    for (std::string word; keys >> word;) set_word(job_.system, word);
    if (case_.failure == nullptr) {
      run_seeds();
      return;
    }
    // Only a GPU has to wait out the limit to see a deadlock.
    if (case_.runs_forever || job_.system.faults.nic == NicFault::kDeadLink ||
        backend_.kernel_build() == KernelBuild::kCuda) {
      job_.system.limits.wait_ns = 2'000'000'000;
      job_.system.limits.simulated_time_ns = 200'000;
    }
    EXPECT_THAT([&] { run_seeds(); },
                testing::ThrowsMessage<Error>(testing::ContainsRegex(case_.failure)));
  }

 private:
  /// Up to the first that fails.
  void run_seeds() {
    for (job_.seed = 1; job_.seed <= seeds_; ++job_.seed) {
      try {
        backend_.run(job_, case_.run);
      } catch (const Error&) {
        if (seeds_ > 1) std::cout << "seed " << job_.seed << " fails\n";
        throw;
      }
    }
  }

  Backend& backend_;
  Job job_;
  const Case& case_;
  unsigned seeds_;
};

inline Job job_of(int pes) {
  Job job{.system = {}, .craft = Craft::all(), .pes = pes};
  job.system.limits.heap_bytes = 16U << 20U;
  if (job.pes > static_cast<int>(job.system.gpus()))
    job.system.gpus_per_cluster = (job.pes + 1) / 2;
  return job;
}

/// The arguments must last until the tests have run.
inline void register_cases(Backend& backend, const Job& job,
                           const std::string& module = kCasesModule,
                           const char* symbol = kCasesSymbol, unsigned seeds = 1) {
  backend.prepare(job);
  std::span<const Case> cases;
  const bool cuda = backend.kernel_build() == KernelBuild::kCuda;
  tests::load<ListCases>(module + (cuda ? "-cuda" : "-fiber"), symbol)(cases);
  for (const Case& test : cases) {
    testing::RegisterTest(
        "Conformance", test.name, nullptr, nullptr, __FILE__, __LINE__,
        [&, seeds]() -> CaseTest* { return new CaseTest(backend, job, test, seeds); });
  }
}

}  // namespace weft::conformance
