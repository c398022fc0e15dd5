#pragma once
// What it takes to run an outside tool on the switch's RTL, and to keep what it makes. All that is
// missing or cannot be written is an UnavailableError.
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace weft::sim {

/// The texts of files, by their paths in a work folder.
using Sources = std::map<std::filesystem::path, std::string>;

/// The folder above the one that holds the libraries.
std::filesystem::path prefix();

/// Empty if it is not set.
std::filesystem::path path_from_environment(const char* name);

std::string read_text(const std::filesystem::path& path);

/// The file lists and SystemVerilog of $WEFT_RTL_DIR, or else of this build.
Sources read_rtl();

/// 16 hex digits that stand for `sources` and `words`.
std::string digest(const Sources& sources, const std::vector<std::string>& words);

/// Makes it if need be.
std::filesystem::path cache_folder();

/// Held while an entry of the cache is made.
class FileLock {
 public:
  /// If another process has it, says that this one waits for it `to_do` something.
  FileLock(const std::filesystem::path& path, const char* to_do);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  int descriptor_;
};

/// A work folder in the temporary directory: the tools' scripts and makefiles refuse paths with
/// spaces, which the cache's may have.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void write(const Sources& sources) const;

  /// Runs a program here, with all its output in `log`, and returns whether it succeeded. Throws
  /// `if_missing` if it cannot be started.
  [[nodiscard]] bool run(std::vector<std::string> command, const std::filesystem::path& log,
                         const std::string& if_missing) const;

 private:
  std::filesystem::path path_;
};

}  // namespace weft::sim
