#include "record.h"

#include <nlohmann/json.hpp>
#include <sstream>

namespace weft::testbench {
namespace {

using Json = nlohmann::ordered_json;

Json convert(const Record& record);

Json convert(const std::vector<Record>& rows) {
  Json list = Json::array();
  for (const Record& row : rows) list.push_back(convert(row));
  return list;
}

template <typename Plain>
Json convert(const Plain& value) {
  return value;
}

Json convert(const Record& record) {
  Json object = Json::object();
  for (const auto& [key, value] : record.fields()) {
    Json* place = &object;
    std::istringstream parts(key);
    for (std::string part; std::getline(parts, part, '.');) place = &(*place)[part];
    *place = std::visit([](const auto& held) { return convert(held); }, value);
  }
  return object;
}

}  // namespace

std::string Record::to_json() const {
  // A path need not be UTF-8.
  return convert(*this).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string as_utf8(std::string_view text) {
  const Json given = std::string(text);
  return Json::parse(given.dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

}  // namespace weft::testbench
