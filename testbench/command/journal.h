#pragma once
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "runner.h"

namespace weft::testbench {

/// A result as one line, without its answer.
std::string encode(const Result& result);
/// Empty unless `line` is all that encode() wrote.
std::optional<Result> decode(std::string_view line);

/// Finished runs by fingerprint, in a file that only grows (docs/sweeps.md). Several commands may
/// share one, even at the same time.
class Journal {
 public:
  /// Reads the `wanted` runs from `path` if it exists, and changes nothing. Throws InputError if it
  /// is no journal, or passes a limit.
  Journal(std::filesystem::path path, const std::set<std::string>& wanted);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Hands over a run that was read, once.
  [[nodiscard]] std::optional<Result> take(const std::string& fingerprint);

  /// If it cannot be written, says so once: the results are still in memory.
  void add(const std::string& fingerprint, const Result& result);

  void remove() const;

 private:
  std::filesystem::path path_;
  std::map<std::string, Result> results_;
  bool has_failed_ = false;
};

}  // namespace weft::testbench
