#pragma once
// The interface of the module weft-regress.so, which plans and runs a regression
// (docs/regression.md), and of weft-regress-mpi.so, which joins several of its processes.
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weft/system/recording.h"
#include "weft/system/system.h"
#include "weft/testbench/workload.h"

namespace weft::testbench {

struct VerifyModule;

/// The processes that a launcher started for one regression or sweep.
class Team {
 public:
  virtual ~Team() = default;

  [[nodiscard]] virtual unsigned rank() const = 0;
  [[nodiscard]] virtual unsigned size() const = 0;
  [[nodiscard]] virtual unsigned size_on_this_host() const = 0;

  /// Not for rank 0: sends it `question`, and waits for its answer.
  virtual std::string ask(const std::string& question) = 0;

  /// For rank 0: answers the questions that have arrived, and waits for no other.
  using Answer = std::function<std::string(unsigned rank, const std::string& question)>;
  virtual void answer(const Answer& answer) = 0;

  /// Every process calls it, once, and the team ends. Rank 0 gets all the texts, the others none.
  virtual std::vector<std::string> gather(const std::string& text) = 0;
};

/// Starts MPI and returns the team, which lasts until exit.
using JoinTeam = Team* (*)();
inline constexpr const char* kJoinTeamSymbol = "weft_join_team";

/// The flags that only `weft regress` has.
struct RegressOptions {
  std::uint64_t seeds = 1;
  std::vector<std::string> tests;   ///< Empty for those that run by default.
  std::vector<std::string> shapes;  ///< Empty for one that each seed picks.
  std::uint64_t packets = 0;        ///< In each case; 0 leaves it to the test.
  unsigned jobs = 0;                ///< 0 for one on each processor.
  std::optional<unsigned> timeout_s;
  bool fail_fast = false;
  bool list = false;
  bool require_coverage = false;
  std::string junit;
  std::string coverage;

  [[nodiscard]] bool counts_code() const { return require_coverage || !coverage.empty(); }
};

struct RegressJob {
  RegressOptions options;
  bool on_rtl = true;  ///< Or else on the SystemC model.
  std::uint64_t first_seed = 1;
  std::optional<System> system;  ///< The user's own, in place of the named shapes.
  std::optional<Craft> craft;
  Recording recording;
  std::string rtl_folder;
  std::span<const Workload> workloads;
  const VerifyModule* verify = nullptr;
};

/// One run. On a given commit these fix it, with the job's `system` and `packets`.
struct Case {
  std::string test;
  std::string shape;
  Craft craft;
  std::uint64_t seed = 1;
};

struct CaseResult {
  Case what;
  std::string cause;  ///< Empty if it passed.
  std::string details;
  std::optional<std::int64_t> cycle;  ///< Of the failure.
  std::uint64_t packets = 0;
  std::uint64_t cycles = 0;
  double wall_s = 0;
};

/// The RTL's line and branch coverage, once the exclusions are taken out.
struct CodeCoverage {
  struct Share {
    std::uint64_t hit = 0;
    std::uint64_t total = 0;
  };

  Share lines;
  Share branches;
  std::uint64_t excluded = 0;          ///< Points.
  std::vector<std::string> uncovered;  ///< "FILE:LINE KIND: SOURCE"
  std::vector<std::string> stale;      ///< What is wrong with each exclusion that does not hold.
  std::string lcov;
};

/// Only cases that passed count towards `bins` and `code`.
struct RegressReport {
  std::uint64_t planned = 0;
  std::vector<CaseResult> results;            ///< Of those that ran, in the plan's order.
  std::map<std::string, std::uint64_t> bins;  ///< All that this kind of switch can hit.
  std::optional<CodeCoverage> code;
  double wall_s = 0;
};

struct NamedShape {
  std::string name;
  System system;
};

/// Each throws InputError if the job names something unknown, or comes to no case.
struct RegressModule {
  std::vector<NamedShape> (*shapes)(const RegressJob& job);
  std::vector<Case> (*plan)(const RegressJob& job);

  /// Verilates what the cache lacks, then runs this process's share. `team` may be null. Only its
  /// rank 0 gets results.
  RegressReport (*run)(const RegressJob& job, Team* team);
};

/// The name under which the module exports its RegressModule.
inline constexpr const char* kRegressSymbol = "weft_regress";

/// What `Case::shape` is for the user's own system.
inline constexpr const char* kOwnShape = "custom";

}  // namespace weft::testbench
