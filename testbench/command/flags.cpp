#include "flags.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "weft/system/error.h"
#include "weft/system/spelling.h"
#include "weft/system/whole_number.h"

namespace weft::testbench {
namespace {

/// `take`, with the flag's name in front of its InputError.
std::function<void(const std::string&)> naming_flag(
    const std::string& name, const std::function<void(const std::string&)>& take) {
  return [name, take](const std::string& text) {
    try {
      if (text.empty()) throw InputError("the value is empty");
      take(text);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
  };
}

/// CLI11 only lists what it did not expect; this names the likely intent.
[[noreturn]] void refuse_extra(const CLI::App& app, const std::string& word) {
  std::vector<std::string> known;
  const bool is_flag = word.starts_with('-');
  if (is_flag) {
    for (const CLI::Option* option : app.get_options()) {
      if (option->nonpositional()) known.push_back(option->get_name());
    }
  } else {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  }
  if (known.empty())
    throw InputError(fmt::format("unexpected argument {}; see --help", in_quotes(word)));
  throw InputError(fmt::format("unknown {} {}; {}--help lists all", is_flag ? "flag" : "command",
                               in_quotes(word), suggest(word.substr(0, word.find('=')), known)));
}

}  // namespace

// Decimal only: CLI11 would read 010 as 8 and -1 as the largest number.
std::uint64_t read_number(const std::string& text, std::uint64_t least, std::uint64_t most) {
  const std::optional<std::uint64_t> value = whole_number(trim(text));
  if (!value || *value < least || *value > most) {
    throw InputError(
        fmt::format("{} is not a whole number from {} to {}", in_quotes(text), least, most));
  }
  return *value;
}

std::size_t choose(const std::string& text, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, lower(trim(text)));
  if (found == names.end()) {
    throw InputError(fmt::format("{} is not one of {}", in_quotes(text), join(names)));
  }
  return static_cast<std::size_t>(found - names.begin());
}

void add_flag(CLI::App& app, const std::string& name, const std::string& value_name,
              const std::string& help, const std::function<void(const std::string&)>& take) {
  app.add_option_function<std::string>(name, naming_flag(name, take), help)->type_name(value_name);
}

void add_text(CLI::App& app, const std::string& name, const std::string& value_name,
              const std::string& help, std::string& target) {
  add_flag(app, name, value_name, help, [&target](const std::string& text) { target = text; });
}

void add_repeated(CLI::App& app, const std::string& name, const std::string& value_name,
                  const std::string& help, const std::function<void(const std::string&)>& take) {
  app.add_option(name)
      ->description(help + "; may be repeated")
      ->type_name(value_name)
      ->take_all()
      ->each(naming_flag(name, take));
}

void add_names(CLI::App& app, const std::string& name, const std::string& help,
               std::vector<std::string>& names) {
  app.add_option(name, help)
      ->type_name("NAME,...")
      ->take_all()
      ->each([&names](const std::string& text) {
        std::istringstream list(text + ',');
        for (std::string one; std::getline(list, one, ',');) names.push_back(lower(trim(one)));
      });
}

bool parse(CLI::App& app, std::vector<std::string> words) {
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    for (const CLI::App* level = &app; level != nullptr;) {
      if (!level->remaining().empty()) refuse_extra(*level, level->remaining().front());
      level = level->get_subcommands().empty() ? nullptr : level->get_subcommands().front();
    }
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  return true;
}

}  // namespace weft::testbench
