#include "weft/system/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "weft/system/error.h"
#include "weft/system/real.h"
#include "weft/system/spelling.h"

namespace weft {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t scale;
};

/// Each list ascends.
std::span<const Unit> units_of(Dimension dimension) {
  static constexpr Unit kCount[] = {{"", 1}};
  static constexpr Unit kSize[] = {{"B", 1},
                                   {"KiB", 1ULL << 10U},
                                   {"MiB", 1ULL << 20U},
                                   {"GiB", 1ULL << 30U},
                                   {"TiB", 1ULL << 40U}};
  static constexpr Unit kBandwidth[] = {{"B/s", 1},
                                        {"kB/s", 1'000},
                                        {"MB/s", 1'000'000},
                                        {"GB/s", 1'000'000'000},
                                        {"TB/s", 1'000'000'000'000}};
  static constexpr Unit kFrequency[] = {
      {"Hz", 1}, {"kHz", 1'000}, {"MHz", 1'000'000}, {"GHz", 1'000'000'000}};
  static constexpr Unit kTime[] = {
      {"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", 1'000'000'000}, {"min", 60'000'000'000}};
  switch (dimension) {
    case Dimension::kSize:
      return kSize;
    case Dimension::kBandwidth:
      return kBandwidth;
    case Dimension::kFrequency:
      return kFrequency;
    case Dimension::kTime:
      return kTime;
    default:
      return kCount;
  }
}

/// Base units in one `name`, in any letter case; 0 if there is no such unit.
double scale_of(std::string_view name, Dimension dimension) {
  const std::string wanted = lower(name);
  for (const Unit& unit : units_of(dimension)) {
    if (lower(unit.name) == wanted) return static_cast<double>(unit.scale);
  }
  return 0;
}

/// Memory comes in powers of two, so "64 KB" is 64 KiB.
double size_scale(std::string_view name) {
  const std::string unit = lower(name);
  if (unit.empty() || unit == "bytes") return 1;
  if (unit != "b" && (unit.size() == 1 || unit.substr(1) == "b")) {
    return scale_of(unit.substr(0, 1) + "ib", Dimension::kSize);
  }
  return scale_of(unit, Dimension::kSize);
}

/// Links are sold in both bits and bytes, so here the case of the B matters.
double bandwidth_scale(std::string_view name) {
  const std::string unit = lower(name);
  if (!unit.ends_with("/s") && !unit.ends_with("ps")) return 0;
  const std::string amount = unit.substr(0, unit.size() - 2);
  if (amount.ends_with("bit")) {
    return scale_of(amount.substr(0, amount.size() - 2) + "/s", Dimension::kBandwidth) / 8;
  }
  const double scale = amount.ends_with("ib") ? scale_of(amount, Dimension::kSize)
                                              : scale_of(amount + "/s", Dimension::kBandwidth);
  if (scale == 0 || name[amount.size() - 1] == 'B') return scale;
  if (name == unit) {
    throw InputError(fmt::format(
        "{} could be bits or bytes; write B for bytes (GB/s) or bit (Gbit/s)", in_quotes(name)));
  }
  return scale / 8;
}

double scale_of_spelling(std::string_view name, Dimension dimension) {
  if (dimension == Dimension::kSize) return size_scale(name);
  if (dimension == Dimension::kBandwidth) return bandwidth_scale(name);
  if (dimension == Dimension::kCycles && (lower(name) == "cycles" || lower(name) == "cycle"))
    return 1;
  return scale_of(name == "µs" || name == "μs" ? "us" : name, dimension);
}

/// Drops digit separators and turns no-break spaces into plain ones.
std::string plain(std::string_view text) {
  std::string result(text);
  std::erase(result, '_');
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = result.find(space)) != std::string::npos;) {
      result.replace(at, space.size(), " ");
    }
  }
  return std::string(trim(result));
}

/// Where the number at the start of `text` ends. An E or a D that no digit follows starts the unit.
std::size_t end_of_number(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of("+-.0123456789eEdD"), text.size());
  return text.substr(0, end).find_last_of(".0123456789") + 1;
}

}  // namespace

std::uint64_t parse_quantity(std::string_view text, Dimension dimension) {
  const std::string clean = plain(text);
  const std::string digits = clean.substr(0, end_of_number(clean));
  const std::optional<double> number = to_real(digits);
  if (!number) throw InputError(fmt::format("{} is not a number", in_quotes(text)));
  std::string unit = clean.substr(digits.size());
  std::erase_if(unit, [](char c) { return c == ' ' || c == '\t'; });
  if (unit.starts_with(',')) {
    throw InputError(fmt::format("{} has a comma; write 1024 or 12.5", in_quotes(text)));
  }
  if (unit.find_first_of("'0123456789") == 0) {
    throw InputError(fmt::format("{} has a gap in its number; write 1024", in_quotes(text)));
  }
  if (unit.empty() && may_be_grouped(digits)) {
    throw InputError(fmt::format("{} may mean thousands or decimals; write it with digits only",
                                 in_quotes(text)));
  }
  const double scale = scale_of_spelling(unit, dimension);
  if (scale == 0 && units_of(dimension).size() > 1) {
    std::vector<std::string> names;
    for (const Unit& known : units_of(dimension)) names.emplace_back(known.name);
    throw InputError(fmt::format("{} needs one of the units {}", in_quotes(text), join(names)));
  }
  const double value = scale == 0 ? *number : *number * scale;
  if (value < 0) throw InputError(fmt::format("{} is negative", in_quotes(text)));
  if (value > 1e18) throw InputError(fmt::format("{} is too large", in_quotes(text)));
  if (scale == 0 || (scale == 1 && value != std::floor(value))) {
    throw InputError(fmt::format("{} is not a whole number", in_quotes(text)));
  }
  return static_cast<std::uint64_t>(std::llround(value));
}

std::string format_quantity(std::uint64_t value, Dimension dimension) {
  Unit best = units_of(dimension).front();
  for (const Unit& unit : units_of(dimension)) {
    // Up to three decimals, where they are exact.
    const std::uint64_t step =
        unit.scale % 1000 == 0 && unit.name != "min" ? unit.scale / 1000 : unit.scale;
    if (value >= unit.scale && value % step == 0) best = unit;
  }
  if (best.name.empty()) return std::to_string(value);
  return fmt::format("{} {}", static_cast<double>(value) / static_cast<double>(best.scale),
                     best.name);
}

}  // namespace weft
