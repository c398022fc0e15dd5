#include "weft/ring/barrier.h"

#include <fmt/core.h>

#include "agreement.h"
#include "weft/system/error.h"

namespace weft::ring {

void detail::check_parties(Pe& pe, Reach where, unsigned parties) {
  const auto check = [&]() -> std::string {
    if (parties == 0 || parties > kMostParties) {
      throw InputError(
          fmt::format("a barrier takes 1 to {} parties, not {}", kMostParties, parties));
    }
    return where == Reach::kJob ? fmt::format("parties {}", parties) : "one for each GPU";
  };
  agree(pe, check, "ask for different barriers", "each must count the parties of the whole job");
}

}  // namespace weft::ring
