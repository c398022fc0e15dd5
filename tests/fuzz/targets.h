#pragma once
// One entry point for each parser, which libFuzzer and the seeded property tests both drive.
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::fuzz {

struct Target {
  std::string name;
  /// Parses `bytes`, checks what the parser promises of its result, and spells that result out.
  std::string (*read)(std::string_view bytes) = nullptr;
  std::vector<std::string> samples;  ///< Each is accepted.
};

const std::vector<Target>& targets();

/// Throws std::out_of_range if there is none of that name.
const Target& target_named(std::string_view name);

/// What the target read, or nothing if it refused in one line of plain text. Any exception means a
/// bug.
std::optional<std::string> feed(const Target& target, std::string_view bytes);

}  // namespace weft::fuzz
