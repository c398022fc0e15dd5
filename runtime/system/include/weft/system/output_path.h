#pragma once
// What a path that a user gave for output stands for.
#include <filesystem>
#include <string>

namespace weft {

/// Whether `path` is a pipe or a device. /dev/stdout counts even when it leads to an ordinary file,
/// which the shell has open.
inline bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         std::filesystem::is_other(path, ignored);
}

/// The file that writing to `path` would make or change.
inline std::filesystem::path follow_links(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path target = fs::absolute(path);
  // weakly_canonical() stops at a link to a file that does not exist yet.
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  target = fs::weakly_canonical(target, error);
  return error ? fs::path(path) : target;
}

}  // namespace weft
