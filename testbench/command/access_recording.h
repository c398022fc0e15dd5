#pragma once
#include <optional>

#include "arguments.h"
#include "output_file.h"
#include "weft/input/scratch_file.h"

namespace weft::testbench {

/// The file of --record. The run writes to a scratch file, so one that fails changes nothing.
class AccessRecording {
 public:
  /// Throws InputError if the back end cannot record, or the file cannot be written.
  explicit AccessRecording(const Arguments& arguments);

  /// The command line, with the scratch file in the place of the user's.
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }

  /// Call after the run. Without --record it does nothing.
  void keep() const;

 private:
  Arguments arguments_;
  std::optional<OutputFile> file_;
  std::optional<input::ScratchFile> scratch_;
};

}  // namespace weft::testbench
