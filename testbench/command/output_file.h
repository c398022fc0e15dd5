#pragma once
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "weft/system/output_path.h"

namespace weft::testbench {

/// A file that a command will write when it has results: whole or not at all.
class OutputFile {
 public:
  /// Throws InputError now if `path`, which `flag` gave, cannot be written. Changes nothing.
  OutputFile(std::string flag, std::string path);

  /// Replaces the file. A pipe or a device is written to instead.
  void write(std::string_view text) const;

  /// Likewise, with what `next` returns until that is empty.
  void write_pieces(const std::function<std::string_view()>& next) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::string flag_;
  std::string path_;
  std::filesystem::path target_;  ///< With links followed; empty for a pipe or a device.
};

/// Whether two paths name one ordinary file, existing or not.
bool same_file(const std::string& first, const std::string& second);

}  // namespace weft::testbench
