#pragma once
#include <optional>
#include <string>
#include <vector>

#include "weft/testbench/board.h"

namespace weft::testbench {

/// The flags of `weft board` (docs/board.md).
struct BoardOptions {
  std::string action;
  std::vector<std::string> operands;
  bool is_simulated = false;
  std::string port;
  std::optional<unsigned> baud;
  std::optional<unsigned> timeout_s;
  BoardFault fault = BoardFault::kNone;
};

}  // namespace weft::testbench
