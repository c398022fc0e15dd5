#include "journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kMagic = "weft-journal ";
constexpr std::string_view kHeader = "weft-journal 1\n";
constexpr std::string_view kByteOrderMark = "\ufeff";
constexpr std::uintmax_t kMostGibibytes = 8;
constexpr std::size_t kMostLineMebibytes = 1;

/// The library would convert any number to a count, whether it fits or not.
bool has_only_counts(const Json& json, int levels) {
  if (levels == 0) return json.is_number_unsigned();
  return std::all_of(json.begin(), json.end(),
                     [&](const Json& inner) { return has_only_counts(inner, levels - 1); });
}

}  // namespace

std::string encode(const Result& result) {
  const Outcome& outcome = result.outcome;
  Json line = {{"verified", outcome.verified}, {"mismatch", outcome.mismatch},
               {"digest", outcome.digest},     {"labels", outcome.labels},
               {"time_us", result.time_us},    {"wall_s", result.wall_s},
               {"metrics", result.metrics},    {"series", result.series},
               {"warnings", result.warnings}};
  // As text, since JSON has no number for inf or nan.
  Json& figures = line["figures"] = Json::object();
  for (const auto& [key, value] : outcome.figures) figures[key] = fmt::format("{}", value);
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Result> decode(std::string_view line) {
  Result result;
  Outcome& outcome = result.outcome;
  try {
    const Json json = Json::parse(line.data(), line.data() + line.size());
    if (!has_only_counts(json.at("digest"), 0) || !has_only_counts(json.at("metrics"), 1) ||
        !has_only_counts(json.at("series"), 2)) {
      return std::nullopt;
    }
    json.at("verified").get_to(outcome.verified);
    json.at("mismatch").get_to(outcome.mismatch);
    json.at("digest").get_to(outcome.digest);
    json.at("labels").get_to(outcome.labels);
    json.at("time_us").get_to(result.time_us);
    json.at("wall_s").get_to(result.wall_s);
    json.at("metrics").get_to(result.metrics);
    json.at("series").get_to(result.series);
    json.at("warnings").get_to(result.warnings);
    for (const auto& [key, text] : json.at("figures").get<decltype(outcome.labels)>()) {
      outcome.figures[key] = std::strtod(text.c_str(), nullptr);
    }
  } catch (const Json::exception&) {
    return std::nullopt;
  }
  return result;
}

Journal::Journal(fs::path path, const std::set<std::string>& wanted) : path_(std::move(path)) {
  std::error_code missing;
  if (!fs::exists(path_, missing)) return;
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{} {}; name another with --journal", path_.string(), cause));
  };
  if (!fs::is_regular_file(path_, missing)) throw refuse("is not an ordinary file");
  std::ifstream file(path_, std::ios::binary);
  if (!file) throw refuse("cannot be read");
  if (file.peek() == std::ifstream::traits_type::eof()) return;
  std::array<char, 64> first_line{};
  file.get(first_line.data(), first_line.size());
  std::string_view start = first_line.data();
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  if (trim(start) != trim(kHeader)) {
    throw refuse(start.starts_with(kMagic) ? "is a journal of another format" : "is not a journal");
  }
  if (fs::file_size(path_, missing) > kMostGibibytes << 30U) {
    throw refuse(fmt::format("is over the limit of {} GiB", kMostGibibytes));
  }
  std::string buffer((kMostLineMebibytes << 20U) + 1, '\0');
  std::uint64_t number = 1;  // What is left of the first line comes first.
  for (; file.getline(buffer.data(), std::ssize(buffer)); ++number) {
    const std::string_view line(buffer.data(), file.gcount() - (file.eof() ? 0 : 1));
    const std::string fingerprint(line.substr(0, line.find(' ')));
    if (!wanted.contains(fingerprint) || results_.contains(fingerprint)) continue;
    if (std::optional<Result> result = decode(line.substr(fingerprint.size()))) {
      results_.emplace(fingerprint, std::move(*result));
    }
  }
  if (file.bad()) throw refuse("cannot be read");
  if (!file.eof()) {
    throw refuse(fmt::format("has over {} MiB in line {}", kMostLineMebibytes, number));
  }
}

std::optional<Result> Journal::take(const std::string& fingerprint) {
  auto found = results_.extract(fingerprint);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

void Journal::add(const std::string& fingerprint, const Result& result) {
  std::error_code ignored;
  fs::create_directories(path_.parent_path(), ignored);
  const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  int error = errno;
  if (file >= 0) {
    const off_t bytes = lseek(file, 0, SEEK_END);
    char last = '\n';
    const bool is_torn = bytes > 0 && pread(file, &last, 1, bytes - 1) == 1 && last != '\n';
    const std::string text = fmt::format("{}{}{} {}\n", bytes == 0 ? kHeader : "",
                                         is_torn ? "\n" : "", fingerprint, encode(result));
    // One write, so that another command's line cannot cut in.
    errno = ENOSPC;  // What a short one means.
    error = write(file, text.data(), text.size()) == std::ssize(text) ? 0 : errno;
    close(file);
  }
  if (error == 0 || std::exchange(has_failed_, true)) return;
  fmt::print(stderr, "weft: warning: cannot write {}: {}; this command cannot be resumed\n",
             path_.string(), std::strerror(error));
}

void Journal::remove() const {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

}  // namespace weft::testbench
