#include "output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "weft/system/error.h"

namespace weft::testbench {
namespace {

namespace fs = std::filesystem;

fs::path resolve(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::path(path) : resolved;
}

/// Closes `file`. Returns 0 or the error's number.
int write_and_close(int file, const std::function<std::string_view()>& next) {
  int error = 0;
  for (std::string_view text = next(); !text.empty() && error == 0;
       text = text.empty() ? next() : text) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  return close(file) != 0 && error == 0 ? errno : error;
}

mode_t mode_for(const fs::path& target) {
  if (struct stat old{}; stat(target.c_str(), &old) == 0) return old.st_mode & 0777U;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666U & ~mask;
}

}  // namespace

OutputFile::OutputFile(std::string flag, std::string path)
    : flag_(std::move(flag)), path_(std::move(path)) {
  if (access(path_.c_str(), W_OK) != 0 && (errno != ENOENT || is_stream(path_))) fail(errno);
  if (is_stream(path_)) return;
  target_ = resolve(path_);
  if (fs::is_directory(target_) || !target_.has_filename()) fail(EISDIR);
  std::string draft;
  close(create_draft(draft));
  unlink(draft.c_str());
}

void OutputFile::write(std::string_view text) const {
  write_pieces([&] { return std::exchange(text, {}); });
}

void OutputFile::write_pieces(const std::function<std::string_view()>& next) const {
  if (target_.empty()) {
    std::fflush(stdout);
    const int file =
        path_ == "/dev/stdout" ? dup(STDOUT_FILENO) : open(path_.c_str(), O_WRONLY | O_APPEND);
    if (const int error = file < 0 ? errno : write_and_close(file, next)) fail(error);
    return;
  }
  std::string draft;
  const int file = create_draft(draft);
  fchmod(file, mode_for(target_));
  int error = write_and_close(file, next);
  if (error == 0 && std::rename(draft.c_str(), target_.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  fail(error);
}

int OutputFile::create_draft(std::string& name) const {
  name = target_.parent_path() / ".weft-XXXXXX";
  const int file = mkstemp(name.data());
  if (file < 0) fail(errno);
  return file;
}

void OutputFile::fail(int error) const {
  throw InputError(fmt::format("{}: cannot write {}: {}", flag_, path_, std::strerror(error)));
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         fs::is_other(path, ignored);
}

bool same_file(const std::string& first, const std::string& second) {
  return !first.empty() && !second.empty() && !is_stream(first) &&
         resolve(first) == resolve(second);
}

}  // namespace weft::testbench
