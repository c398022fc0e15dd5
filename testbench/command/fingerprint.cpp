#include "fingerprint.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "installation.h"
#include "machine.h"

namespace weft::testbench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = 1U << 20U;

std::set<fs::path> files_under(const fs::path& folder) {
  std::set<fs::path> files;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(
           folder, fs::directory_options::skip_permission_denied, unreadable)) {
    if (entry.is_regular_file(unreadable)) files.insert(entry.path());
  }
  return files;
}

void add_build(Fingerprint& print, const std::string& backend) {
  print.add_file("/proc/self/exe");
  print.add_file(module_folder());
  for (const char* library : {"libweft.so", "libweft-collectives.so"}) {
    print.add_file(module_folder().parent_path() / library);
  }
  print.add_file(preset_folder().parent_path() / "models");
  if (backend != "rtl") return;
  print.add_file(rtl_folder());
  print.add_file(preset_folder().parent_path() / "verilator");
}

}  // namespace

void Fingerprint::add(std::string_view text) {
  const std::hash<std::string_view> hash;
  value_ = hash(fmt::format("{} {}", value_, hash(text)));
}

void Fingerprint::add_file(const fs::path& path) {
  std::error_code missing;
  if (fs::is_directory(path, missing)) {
    for (const fs::path& file : files_under(path)) {
      add(file.lexically_relative(path).string());
      add_file(file);
    }
  } else if (fs::is_regular_file(path, missing)) {
    std::ifstream file(path, std::ios::binary);
    std::string block(std::min<std::uintmax_t>(fs::file_size(path), kBlockBytes) + 1, '\0');
    while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
      add(std::string_view(block).substr(0, file.gcount()));
    }
  }
}

void Fingerprint::add(const System& system) {
  for (const Setting& setting : settings_of(system)) add(to_string(setting));
  if (std::error_code missing; fs::is_regular_file(system.dispatch.model, missing)) {
    add_file(system.dispatch.model);
  }
}

std::string Fingerprint::text() const { return fmt::format("{:016x}", value_); }

std::optional<Fingerprint> fingerprint_of(const Arguments& arguments,
                                          const std::vector<std::string>& input_files) {
  Fingerprint print;
  add_build(print, arguments.on);
  print.add(arguments.on);
  print.add(to_string(arguments.size));
  const std::vector<std::string>& words = arguments.as_typed;
  std::for_each(std::ranges::find(words, "--"), words.end(),
                [&](const std::string& word) { print.add(word); });

  std::error_code missing;
  for (const std::string& word : arguments.program) {
    if (fs::is_regular_file(word, missing)) print.add_file(word);
  }
  for (const std::string& file : input_files) {
    if (!fs::is_regular_file(file, missing)) return std::nullopt;
    print.add("--input");
    print.add_file(file);
  }
  return print;
}

}  // namespace weft::testbench
