#include "output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "weft/system/error.h"

namespace weft::testbench {
namespace {

namespace fs = std::filesystem;

/// Returns 0 or the error's number.
int write_all(int file, const std::function<std::string_view()>& next) {
  for (std::string_view text = next(); !text.empty(); text = text.empty() ? next() : text) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

/// The same, and closes `file`.
int write_and_close(int file, const std::function<std::string_view()>& next) {
  const int error = write_all(file, next);
  return close(file) != 0 && error == 0 ? errno : error;
}

/// A new file beside a target. It is gone when this object is, and signals that would end the
/// process wait until then.
class Draft {
 public:
  explicit Draft(const fs::path& target) : name_(target.parent_path() / ".weft-XXXXXX") {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGXFSZ}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &held_before_);
    file_ = mkstemp(name_.data());
    if (file_ < 0) name_.clear();
  }
  ~Draft() {
    if (file_ >= 0) close(file_);
    if (!name_.empty()) unlink(name_.c_str());
    pthread_sigmask(SIG_SETMASK, &held_before_, nullptr);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  /// Negative, with errno set, if the file could not be made.
  [[nodiscard]] int file() const { return file_; }

  /// Returns 0 or the error's number.
  int replace(const fs::path& target) {
    if (close(std::exchange(file_, -1)) != 0 || std::rename(name_.c_str(), target.c_str()) != 0) {
      return errno;
    }
    name_.clear();
    return 0;
  }

 private:
  std::string name_;
  sigset_t held_before_{};
  int file_ = -1;
};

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
  target_ = follow_links(path_);
  if (fs::is_directory(target_) || !target_.has_filename()) fail(EISDIR);
  if (const Draft trial(target_); trial.file() < 0) fail(errno);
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
  Draft draft(target_);
  if (draft.file() < 0) fail(errno);
  fchmod(draft.file(), mode_for(target_));
  if (const int error = write_all(draft.file(), next)) fail(error);
  if (const int error = draft.replace(target_)) fail(error);
}

void OutputFile::fail(int error) const {
  throw InputError(fmt::format("{}: cannot write {}: {}", flag_, path_, std::strerror(error)));
}

bool same_file(const std::string& first, const std::string& second) {
  return !first.empty() && !second.empty() && !is_stream(first) &&
         follow_links(first) == follow_links(second);
}

}  // namespace weft::testbench
