#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "weft/system/system.h"

namespace weft {

/// One key of a system file, with its value as a file would give it: 2, "16 GB/s" or a list.
struct Setting {
  std::string key;
  std::variant<std::uint64_t, std::string, std::vector<std::string>> value;
};

/// Every key and its value in `system`, in the order of docs/system-file.md.
std::vector<Setting> settings_of(const System& system);

/// Sets one key from text such as "4", "16GB/s" or "walk_request,walk_response".
/// Throws InputError, and changes nothing, if the key is unknown or the value does not suit it.
void set_key(System& system, std::string_view key, std::string_view text);

/// Throws InputError, naming the keys, if their values contradict each other.
void check_system(const System& system);

/// Reads `none`, or any of `all`, `best` and the mechanisms, separated by commas. Throws
/// InputError.
Craft parse_craft(std::string_view text);

/// The names of those that are on.
std::vector<std::string> mechanisms_of(Craft craft);

/// The one spelling of `craft`: `none`, `all`, `best`, or else its mechanisms in a fixed order.
std::string to_string(Craft craft);

}  // namespace weft
