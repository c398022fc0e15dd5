#include "plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "shapes.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"
#include "weft/testbench/verify.h"

namespace weft::testbench {
namespace {

constexpr unsigned kNumCrafts = 128;
constexpr std::size_t kMostCases = 2'000'000;

struct Test {
  std::string name;
  unsigned craft_offset = 0;  ///< The default tests have all 16 of the paper's between them.
  bool also_with_all_and_best = false;
};

Craft craft_numbered(std::uint64_t number) {
  return {.stitch = (number & 1U) != 0,
          .pool = (number & 2U) != 0,
          .trim = (number & 4U) != 0,
          .sequence = (number & 8U) != 0,
          .pack = (number & 16U) != 0,
          .adapt = (number & 32U) != 0,
          .urgent = (number & 64U) != 0};
}

bool has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void check_names(std::string_view kind, const std::vector<std::string>& names,
                 const std::vector<std::string>& known) {
  for (const std::string& name : names) {
    if (has(known, name)) continue;
    throw InputError(fmt::format("--{0}: unknown {0} {1}; {2}there are {3}", kind, in_quotes(name),
                                 suggest(name, known), join(known)));
  }
}

std::vector<Test> choose_tests(const RegressJob& job) {
  const std::vector<std::string>& named = job.options.tests;
  std::vector<std::string> known;
  std::vector<Test> tests;
  unsigned offset = 0;
  for (const TestInfo& info : kTests) {
    known.emplace_back(info.name);
    const bool can_run = job.on_rtl || !info.rtl_only;
    if (has(named, info.name) && !can_run) {
      throw InputError(fmt::format("--test: {} needs --on rtl", info.name));
    }
    if (named.empty() ? info.by_default && can_run : has(named, info.name)) {
      tests.push_back({known.back(), offset, info.by_default});
    }
    offset += info.by_default ? 1 : 0;
  }
  for (const Workload& workload : job.workloads) {
    known.emplace_back(workload.name);
    if ((named.empty() && !workload.is_opt_in) || has(named, workload.name)) {
      tests.push_back({workload.name, offset, false});
    }
    ++offset;
  }
  if (has(named, "all"))
    throw InputError("--test takes names; leave it out to run all but soak and stripped");
  check_names("test", named, known);
  return tests;
}

/// Empty if each seed picks its own.
std::vector<std::string> choose_shapes(const RegressJob& job) {
  const std::vector<std::string>& named = job.options.shapes;
  std::vector<std::string> known{"all"};
  std::vector<std::string> chosen;
  for (const NamedShape& shape : shapes_of(job)) {
    known.push_back(shape.name);
    if (job.system || has(named, "all") || has(named, shape.name)) chosen.push_back(shape.name);
  }
  if (job.system && !named.empty()) {
    throw InputError("--shape and --system or --set both choose the machine; leave one out");
  }
  check_names("shape", named, known);
  return chosen;
}

}  // namespace

std::vector<NamedShape> shapes_of(const RegressJob& job) {
  if (!job.system) return named_shapes();
  sim::check_shape(*job.system);
  return {{kOwnShape, *job.system}};
}

std::vector<Case> plan(const RegressJob& job) {
  const std::uint64_t seeds = job.options.seeds;
  if (seeds == 0) throw InputError("--seeds is 0, and a regression that runs no test fails");
  if (seeds - 1 > std::numeric_limits<std::uint64_t>::max() - job.first_seed) {
    throw InputError("the last seed would not fit in 64 bits; lower --seed");
  }
  const std::vector<Test> tests = choose_tests(job);
  const std::vector<std::string> shapes = choose_shapes(job);
  std::vector<Case> cases;
  for (std::uint64_t seed = job.first_seed; seed - job.first_seed < seeds; ++seed) {
    for (const std::string& shape : shapes.empty() ? std::vector{shape_of_seed(seed)} : shapes) {
      for (const Test& test : tests) {
        // An odd step takes each test through the paper's 16 crafts in 16 seeds, and all in 128.
        const Craft craft = job.craft.value_or(
            craft_numbered(((39 * seed) + (81 * test.craft_offset)) % kNumCrafts));
        cases.push_back({test.name, shape, craft, seed});
        // Most of the switch's logic acts only when every mechanism is on.
        for (const Craft full : {Craft::all(), Craft::best()}) {
          if (test.also_with_all_and_best && !job.craft && craft != full) {
            cases.push_back({test.name, shape, full, seed});
          }
        }
      }
    }
    if (cases.size() > kMostCases) {
      throw InputError(fmt::format("--seeds {} comes to more than {} cases; split it with --seed",
                                   seeds, kMostCases));
    }
  }
  return cases;
}

System system_of(const RegressJob& job, const std::string& shape) {
  return job.system ? *job.system
                    : std::ranges::find(named_shapes(), shape, &NamedShape::name)->system;
}

unsigned number_of(Craft craft) {
  return (craft.stitch ? 1 : 0) + (craft.pool ? 2 : 0) + (craft.trim ? 4 : 0) +
         (craft.sequence ? 8 : 0) + (craft.pack ? 16 : 0) + (craft.adapt ? 32 : 0) +
         (craft.urgent ? 64 : 0);
}

}  // namespace weft::testbench
