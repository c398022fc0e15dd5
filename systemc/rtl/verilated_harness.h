#pragma once
// What the harnesses of Verilated modules share. Each includes it in its one file.
#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <string>

#include "verilated.h"
#include "verilated_printf.h"

namespace weft::sim {

inline std::string printed;  // The RTL prints only when an assertion fails.

/// Null, or what to make of "... Assertion failed in <top><instance>.<name>: ...".
inline const char* failed_assertion(const char* top) {
  if (printed.empty()) return nullptr;
  static std::string failure;
  const std::size_t found = printed.find(top);
  const std::size_t start = found == std::string::npos ? 0 : found + std::string(top).size();
  failure = "RTL assertion " + printed.substr(start, printed.find_first_of(":\n", start) - start) +
            " failed";
  printed.clear();
  return failure.c_str();
}

/// Every flop and memory starts with random contents.
class SeededContext : public VerilatedContext {
 public:
  explicit SeededContext(std::uint64_t seed) {
    randReset(2);
    randSeed(static_cast<int>(seed % std::numeric_limits<int>::max()) + 1);  // Zero means any.
    threads(1);
    fatalOnError(false);
    traceEverOn(VM_TRACE != 0);
  }
};

}  // namespace weft::sim

// NOLINTNEXTLINE(misc-definitions-in-headers)
int weft_verilator_printf(const char* format, ...) {
  std::array<char, 1024> text{};
  std::va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  weft::sim::printed += text.data();
  return length;
}
