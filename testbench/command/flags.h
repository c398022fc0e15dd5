#pragma once
// The kinds of flag that `weft` has, on top of CLI11. An InputError from a value names its flag.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace weft::testbench {

/// A flag's value, in decimal. Throws InputError.
std::uint64_t read_number(const std::string& text, std::uint64_t least, std::uint64_t most);

/// The index of `text` among `names`, in any letter case. Throws InputError.
std::size_t choose(const std::string& text, const std::vector<std::string>& names);

/// Adds a flag with one value.
void add_flag(CLI::App& app, const std::string& name, const std::string& value_name,
              const std::string& help, const std::function<void(const std::string&)>& take);

/// Adds a flag that may come several times.
void add_repeated(CLI::App& app, const std::string& name, const std::string& value_name,
                  const std::string& help, const std::function<void(const std::string&)>& take);

void add_text(CLI::App& app, const std::string& name, const std::string& value_name,
              const std::string& help, std::string& target);

/// Adds a flag whose values are lists with commas.
void add_names(CLI::App& app, const std::string& name, const std::string& help,
               std::vector<std::string>& names);

template <typename Target>
void add_number(CLI::App& app, const std::string& name, const std::string& help, Target& target,
                std::uint64_t least, std::uint64_t most) {
  add_flag(app, name, "N", help, [&target, least, most](const std::string& text) {
    target = read_number(text, least, most);
  });
}

/// False if the words asked for help or the version, which it has printed. Throws InputError.
bool parse(CLI::App& app, std::vector<std::string> words);

}  // namespace weft::testbench
