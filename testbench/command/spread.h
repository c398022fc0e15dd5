#pragma once
// Running tasks on all processors of this host or, under a launcher, of every rank's host.
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "isolation.h"

namespace weft::testbench {

/// Every rank makes the same, and a task's index means the same to all. Only rank 0 uses the last
/// three.
struct Work {
  std::string fingerprint;  ///< Of all tasks. A rank that has another is refused.
  unsigned jobs = 0;        ///< Processes at a time in each rank; 0 leaves it to the host.
  unsigned timeout_s = 0;
  Workers::Run run;

  std::vector<std::size_t> tasks;  ///< In the order in which they start.
  std::function<void(std::size_t task, const Ending& ending, unsigned rank)> ended;
  std::function<void()> meanwhile;  ///< Called several times a second.
};

/// Gives each task to the first rank with room for it, and returns when all have ended. A signal
/// to stop kills those that are running, and throws Interrupted. Call it once.
void spread(const Work& work);

}  // namespace weft::testbench
