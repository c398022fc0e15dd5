#pragma once
// Runs Yosys and OpenSTA, and keeps their reports.
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "weft/sim/rtl_tools.h"
#include "weft/testbench/synth.h"

namespace weft::testbench::synth {

/// A program, found or not.
struct Tool {
  std::filesystem::path path;
  std::string if_missing;

  static Tool yosys();
  static Tool sta();

  /// Throws UnavailableError, with the command that installs it.
  void require() const;

  /// Changes when the program does.
  [[nodiscard]] std::string identity() const;
};

/// The folder that a flow's tools run in.
class Workbench {
 public:
  explicit Workbench(std::filesystem::path log) : log_(std::move(log)) {}

  void write(const sim::Sources& sources) const { folder_.write(sources); }
  [[nodiscard]] std::string read(const char* name) const;

  // Both throw UnavailableError, with the tool's last error and the place of its log.
  void run_yosys(const char* script) const;
  /// Returns what it printed.
  [[nodiscard]] std::string run_sta(const char* script) const;

 private:
  [[noreturn]] void fail(const char* tool) const;

  sim::ScratchFolder folder_;
  std::filesystem::path log_;
};

/// The reports that `flow` makes of `sources`, from the cache if it has them. Otherwise it prints
/// `notice`, unless that is empty. `sources` must hold all that `flow` depends on but `tools`.
sim::Sources cached(const sim::Sources& sources, const std::vector<Tool>& tools,
                    const std::string& notice,
                    const std::function<sim::Sources(const Workbench&)>& flow);

/// The Yosys command that reads the job's switch from sim::read_rtl().
std::string read_command(const SynthJob& job);

/// For cached().
std::string notice_of(const SynthJob& job);

}  // namespace weft::testbench::synth
