#pragma once
#include <array>

#include "weft/firmware/board.h"

namespace weft::firmware {

/// Each step rests on those before it, so run them in order and stop at the first that fails. The
/// board's log then starts with the cause. The steps reset the switches.
struct SelfTestStep {
  const char* name;
  const char* shows;
  Status (*test)(Board& board);

  [[nodiscard]] Status run(Board& board) const;
};

extern const std::array<SelfTestStep, 9> kSelfTest;

}  // namespace weft::firmware
