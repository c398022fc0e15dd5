#include "weft/sim/rtl_tools.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <sstream>
#include <system_error>

#include "weft/system/error.h"

namespace weft::sim {

namespace fs = std::filesystem;

fs::path prefix() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&prefix), &library);
  return fs::canonical(library.dli_fname).parent_path().parent_path().parent_path();
}

fs::path path_from_environment(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

std::string read_text(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw UnavailableError(fmt::format("cannot read {}", path.string()));
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Sources read_rtl() {
  fs::path rtl = path_from_environment("WEFT_RTL_DIR");
  if (rtl.empty()) rtl = prefix() / "share" / "weft" / "rtl";
  if (!fs::exists(rtl / "weft_switch.f")) {
    throw UnavailableError(fmt::format(
        "the switch's RTL is not in {}; WEFT_RTL_DIR can name its folder", rtl.string()));
  }
  Sources sources;
  for (const auto& entry : fs::recursive_directory_iterator(rtl)) {
    const fs::path kind = entry.path().extension();
    if (kind == ".sv" || kind == ".svh" || kind == ".f") {
      sources[entry.path().lexically_relative(rtl)] = read_text(entry.path());
    }
  }
  return sources;
}

std::string digest(const Sources& sources, const std::vector<std::string>& words) {
  std::string recipe;
  for (const auto& [name, text] : sources) recipe += name.string() + '\0' + text + '\0';
  for (const std::string& word : words) recipe += word + '\0';
  return fmt::format("{:016x}", std::hash<std::string>{}(recipe));
}

fs::path cache_folder() {
  fs::path folder = path_from_environment("WEFT_CACHE_DIR");
  const bool is_build = fs::exists(prefix() / "cmake_install.cmake");
  if (folder.empty() && is_build && access(prefix().c_str(), W_OK) == 0) {
    folder = prefix() / "shapes";
  }
  if (folder.empty()) {
    const fs::path user = path_from_environment("XDG_CACHE_HOME");
    folder = (user.empty() ? path_from_environment("HOME") / ".cache" : user) / "weft";
  }
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw UnavailableError(fmt::format("cannot make the cache {}: {}; set WEFT_CACHE_DIR",
                                       folder.string(), error.message()));
  }
  return fs::absolute(folder);
}

FileLock::FileLock(const fs::path& path, const char* to_do)
    : descriptor_(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0644)) {
  if (descriptor_ < 0) {
    throw UnavailableError(fmt::format("cannot write {}; set WEFT_CACHE_DIR", path.string()));
  }
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    fmt::print(stderr, "weft: waiting for another process to {}\n", to_do);
    flock(descriptor_, LOCK_EX);
  }
}

FileLock::~FileLock() { close(descriptor_); }

ScratchFolder::ScratchFolder() {
  std::string name = (fs::temp_directory_path() / "weft-shape-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw UnavailableError("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void ScratchFolder::write(const Sources& sources) const {
  for (const auto& [name, text] : sources) {
    fs::create_directories((path_ / name).parent_path());
    if (!(std::ofstream(path_ / name, std::ios::binary) << text << std::flush)) {
      throw UnavailableError(fmt::format("cannot write {}", (path_ / name).string()));
    }
  }
}

bool ScratchFolder::run(std::vector<std::string> command, const fs::path& log,
                        const std::string& if_missing) const {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_CREAT | O_WRONLY | O_TRUNC, 0644);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, path_.c_str());
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw UnavailableError(if_missing);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace weft::sim
