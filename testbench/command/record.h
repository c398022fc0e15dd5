#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace weft::testbench {

/// Results by dotted key, in the order they were added. As JSON, each dot opens an object.
class Record {
 public:
  using Value = std::variant<bool, std::uint64_t, double, std::string, std::vector<std::string>,
                             std::vector<int>, std::vector<std::vector<int>>, std::vector<Record>,
                             std::vector<std::uint64_t>, std::nullptr_t>;

  void add(std::string key, Value value) { fields_.emplace_back(std::move(key), std::move(value)); }

  [[nodiscard]] const std::vector<std::pair<std::string, Value>>& fields() const { return fields_; }
  [[nodiscard]] std::string to_json() const;

 private:
  std::vector<std::pair<std::string, Value>> fields_;
};

/// With U+FFFD for each byte that is no part of a character, as a path may have.
std::string as_utf8(std::string_view text);

}  // namespace weft::testbench
