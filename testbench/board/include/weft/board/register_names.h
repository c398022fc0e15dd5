#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace weft::testbench::board {

struct NamedRegister {
  std::string name;  ///< Such as "board.scratch", "switch1.route[3]" or "port2.sent".
  std::uint32_t address = 0;
  bool is_writable = false;
};

/// All registers of a board with that many ports, by address.
std::vector<NamedRegister> registers_of(unsigned ports);

/// From a name, or from an address, whose register then may have no name. Throws InputError.
NamedRegister find_register(const std::string& text);

/// Decimal, or hexadecimal after 0x. Throws InputError.
std::uint32_t read_word(const std::string& text);

}  // namespace weft::testbench::board
