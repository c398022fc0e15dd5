#include "toml_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "toml_library.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft {
namespace {

constexpr std::size_t kMaxFileBytes = 64U << 10U;
constexpr std::ptrdiff_t kMaxDots = 2048;

std::string read_text(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  if (stream) stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(fmt::format("{}: cannot read it: {}", path, std::strerror(errno)));
  }
  text.resize(static_cast<std::size_t>(stream.gcount()));
  if (text.size() > kMaxFileBytes) {
    throw InputError(
        fmt::format("{}: a system file may have at most {} bytes", path, kMaxFileBytes));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError(fmt::format("{}:1: the file is UTF-16; save it as UTF-8", path));
  }
  // TOML itself knows only LF and CRLF.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// The usual slips, which the parser describes only in the terms of its grammar.
const char* hint_for(std::string_view line) {
  if (line.find("“") != line.npos || line.find("‘") != line.npos) return "; use straight quotes";
  line = line.substr(0, line.find('#'));
  const std::size_t equals = line.find('=');
  if (equals == line.npos || line.find_first_of("\"'") != line.npos) return "";
  const bool has_letters = std::ranges::any_of(
      line.substr(equals), [](unsigned char c) { return std::isalpha(c) != 0; });
  return has_letters ? "; words and values with units go in quotes, as in \"16 GB/s\"" : "";
}

/// Each dot of a key may open a table, and the parser recurses through them; it limits only
/// brackets. Lists carry the depth from line to line, so the count is of the whole file.
void check_nesting(const std::vector<std::string>& lines, const std::string& path) {
  std::ptrdiff_t dots = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].find_first_of("=[") != std::string::npos)
      dots += std::ranges::count(lines[i], '.');
    if (dots <= kMaxDots) continue;
    throw InputError(
        fmt::format("{}:{}: the lines with keys have more than {} dots; tables cannot nest so deep",
                    path, i + 1, kMaxDots));
  }
}

toml::table parse(const std::string& path) {
  const std::string text = read_text(path);
  const std::vector<std::string> lines = lines_of(text);
  check_nesting(lines, path);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t line = std::max<std::size_t>(error.source().begin.line, 1);
    std::string cause(error.description());  // It may quote the file.
    std::ranges::replace_if(cause, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
    throw InputError(fmt::format("{}:{}: {}{}", path, line, cause,
                                 line <= lines.size() ? hint_for(lines[line - 1]) : ""));
  }
}

std::string text_of(const toml::node& node, const std::string& key, const std::string& path) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* list = node.as_array()) {
    std::vector<std::string> items;
    for (const toml::node& item : *list) items.push_back(text_of(item, key, path));
    return "[" + join(items) + "]";
  }
  throw InputError(fmt::format("{}:{}: {} must be a number, a string or a list of strings", path,
                               node.source().begin.line, in_quotes(key)));
}

void flatten(const toml::table& table, const std::string& prefix, const std::string& path,
             std::vector<TomlEntry>& entries) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (const auto* inner = node.as_table()) {
      flatten(*inner, key + ".", path, entries);
    } else {
      entries.push_back({key, text_of(node, key, path), node.source().begin.line});
    }
  }
}

}  // namespace

std::vector<TomlEntry> read_toml_file(const std::string& path) {
  std::vector<TomlEntry> entries;
  flatten(parse(path), "", path, entries);
  std::ranges::stable_sort(entries, {}, &TomlEntry::line);
  return entries;
}

}  // namespace weft
