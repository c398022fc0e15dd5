#include "machine.h"

#include <fmt/core.h>

#include <algorithm>

#include "installation.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

/// A preset wins over a file of the same name, which ./NAME still reaches.
std::string find_system_file(const std::string& name) {
  const std::vector<std::string> presets = preset_names();
  if (std::ranges::count(presets, lower(name)) > 0) return preset_path(lower(name));
  std::error_code unreadable;
  if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name, unreadable)) {
    throw InputError(fmt::format("--system: {} is neither a file nor a preset ({})",
                                 in_quotes(name), join(presets)));
  }
  return name;
}

}  // namespace

SystemBuilder describe_machine(const Arguments& arguments) {
  SystemBuilder builder;
  if (!arguments.system.empty()) builder.read_file(find_system_file(arguments.system));
  for (const auto& [variable, key, value] : read_settings().overrides) {
    builder.set(key, value, variable);
  }
  for (const std::string_view setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(fmt::format("--set: {} is not KEY=VALUE", in_quotes(setting)));
    }
    builder.set(trim(setting.substr(0, equals)), setting.substr(equals + 1), "--set");
  }
  return builder;
}

std::string to_string(const Setting& setting) {
  if (const auto* number = std::get_if<std::uint64_t>(&setting.value))
    return std::to_string(*number);
  if (const auto* word = std::get_if<std::string>(&setting.value)) return *word;
  return join(std::get<std::vector<std::string>>(setting.value), ",");
}

Settings settings_beside_machine() {
  Settings settings = read_settings();
  settings.overrides.clear();
  return settings;
}

}  // namespace weft::testbench
