#pragma once
// Loads the build's modules, for a program in its tests/bin.
#include <dlfcn.h>

#include <filesystem>
#include <memory>
#include <string>

#include "weft/runtime/backend.h"
#include "weft/system/error.h"

namespace weft::tests {

inline std::filesystem::path own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

template <class Function>
Function load(const std::string& module, const char* symbol) {
  const auto path = own_path().parent_path() / "../../lib/weft" / (module + ".so");
  if (!exists(path)) throw UnavailableError(module + " was not built");
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address == nullptr) throw RunError(dlerror());
  return reinterpret_cast<Function>(address);
}

inline std::unique_ptr<Backend> load_backend(const std::string& name) {
  return std::unique_ptr<Backend>(
      load<BackendEntry>("weft-backend-" + name, kBackendEntryName)(kBackendVersion));
}

}  // namespace weft::tests
