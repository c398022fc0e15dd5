#pragma once
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.h"

namespace weft::testbench {

/// A digest of all that fixes a result. It guards against mistakes, not against forgery.
class Fingerprint {
 public:
  void add(std::string_view text);

  /// Adds the contents, wherever they lie; of a folder, those of its files with their names.
  void add_file(const std::filesystem::path& path);

  /// Every key, and the file that `dispatch.model` may name.
  void add(const System& system);

  /// 16 hex digits.
  [[nodiscard]] std::string text() const;

 private:
  std::size_t value_ = 0;
};

/// Of what all runs of a command share: this build, the back end, the size, the workload's flags,
/// the input and the program. Empty if an input is a pipe, which cannot be read twice.
std::optional<Fingerprint> fingerprint_of(const Arguments& arguments,
                                          const std::vector<std::string>& input_files);

}  // namespace weft::testbench
