#pragma once
#include <memory>
#include <string>
#include <vector>

#include "weft/sim/instruments.h"
#include "weft/system/recording.h"
#include "weft/system/system.h"

namespace weft::sim {

/// The instruments for the waves of `recording`, which are all that prepare() needs.
Instruments wave_instruments(const Recording& recording, const System& system);

class PartialFile;

/// Makes one run's waves and Perfetto trace. It must outlive the fabric. Each file is written whole
/// or not at all, even if the run throws.
class Recorder {
 public:
  /// Throws InputError if the trace cannot be created.
  Recorder(const Recording& recording, const System& system);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  [[nodiscard]] const Instruments& instruments() const { return instruments_; }

  /// Once the fabric is gone: ends the files. Throws RunError if one could not be written.
  void finish();

 private:
  class Trace;

  /// Returns the first complaint, if any.
  std::string settle();

  std::vector<PartialFile> waves_;
  std::unique_ptr<Trace> trace_;
  std::unique_ptr<Probe> tap_;
  Instruments instruments_;
};

}  // namespace weft::sim
