#include "agreement.h"

#include <fmt/core.h>

#include <vector>

#include "weft/system/dissenter.h"
#include "weft/system/error.h"

namespace weft::ring::detail {

void agree(Pe& pe, const std::function<std::string()>& check, std::string_view disagreement,
           std::string_view advice) {
  constexpr char kAccepted = '+';
  constexpr char kRefused = '-';
  pe.start();  // It is collective, so it cannot be left to a check that may end early.
  std::string own;
  try {
    own = kAccepted + check();
  } catch (const InputError& error) {
    own = kRefused + std::string(error.what());
  }
  own += '\0';
  const std::vector<char> all = pe.all_gather(std::vector(own.begin(), own.end()));

  std::vector<std::string_view> terms;
  for (std::size_t at = 0; at < all.size(); at += terms.back().size() + 2) {
    if (all[at] == kRefused) throw InputError(&all[at + 1]);
    terms.emplace_back(&all[at + 1]);
  }
  if (const std::size_t other = dissenter(terms)) {
    throw InputError(fmt::format("PE 0 and PE {} {}: ({}) and ({}); {}", other, disagreement,
                                 terms[0], terms[other], advice));
  }
}

}  // namespace weft::ring::detail
