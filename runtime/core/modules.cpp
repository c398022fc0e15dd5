#include "modules.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "weft/runtime/dispatch_model.h"
#include "weft/runtime/plugins.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft {
namespace {

std::filesystem::path find_own_folder() noexcept {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&find_own_folder), &self);
  std::error_code ignored;
  return std::filesystem::canonical(self.dli_fname, ignored).parent_path();
}

/// Found while the library loads: its path may be relative, and the program may change folder.
const std::filesystem::path kOwnFolder = find_own_folder();

}  // namespace

std::string module_path(const std::string& name) { return kOwnFolder / "weft" / (name + ".so"); }

std::string find_dispatch_model(const System& system, bool is_simulated) {
  const std::string& named = system.dispatch.model;
  const std::string word = lower(named);
  // The defaults describe `netcrafter`, which says nothing of a real machine or one with NICs.
  if (word == "none" || (word == "auto" && (!is_simulated || system.has_network()))) return "";
  const std::filesystem::path shipped = kOwnFolder.parent_path() / "share/weft/models" /
                                        ((word == "auto" ? "netcrafter" : word) + ".model");
  std::error_code ignored;
  if (named.find('/') == std::string::npos && std::filesystem::exists(shipped, ignored)) {
    return shipped;
  }
  return word == "auto" ? "" : std::filesystem::absolute(named, ignored).string();
}

void* load_symbol(const std::string& path, const char* symbol) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) throw UnavailableError(fmt::format("cannot load {}", dlerror()));
  return address;
}

void* find_in_module(const std::string& module, const char* symbol) {
  return load_symbol(module_path(module), symbol);
}

}  // namespace weft
