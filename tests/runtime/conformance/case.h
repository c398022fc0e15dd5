#pragma once
#include <span>

namespace weft {
class Pe;
}  // namespace weft

namespace weft::conformance {

struct Case {
  const char* name = nullptr;
  /// One PE's host code. It throws if it sees something wrong.
  void (*run)(Pe& pe) = nullptr;
  /// If set, the job must fail with a message that matches this regular expression.
  const char* failure = nullptr;
  int min_pes = 1;
  /// Only a limit on time can end it.
  bool runs_forever = false;
  /// Words of the form KEY=VALUE, for its system.
  const char* keys = "";
  int max_pes = 1 << 30;
  /// The failure needs a rare interleaving: it must come under some seed of many.
  bool is_rare = false;
};

using ListCases = void (*)(std::span<const Case>& cases);
inline constexpr const char* kCasesModule = "weft-conformance";
inline constexpr const char* kCasesSymbol = "weft_list_cases";
/// Those for a job with a network and several cliques.
inline constexpr const char* kNetworkCasesSymbol = "weft_list_network_cases";

}  // namespace weft::conformance
