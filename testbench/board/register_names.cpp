#include "weft/board/register_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "weft/board/buses.h"
#include "weft/firmware/board.h"
#include "weft/regs/board.h"
#include "weft/regs/tester.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench::board {

using firmware::kRegisterBytes;

std::vector<NamedRegister> registers_of(unsigned ports) {
  std::vector<NamedRegister> all;
  const auto add = [&](const std::string& unit, std::uint32_t base,
                       std::span<const regs::Register> map) {
    for (const regs::Register& each : map) {
      for (unsigned n = 0; n < each.count; ++n) {
        all.push_back(
            {fmt::format("{}.{}{}", unit, each.name, each.count > 1 ? fmt::format("[{}]", n) : ""),
             base + each.address + (kRegisterBytes * n), each.writable_bits != 0});
      }
    }
  };
  add("board", 0, regs::board::kRegisters);
  for (unsigned n = 0; n < firmware::Board::kSwitches; ++n) {
    add(fmt::format("switch{}", n), firmware::Page::of_switch(n), regs::kRegisters);
  }
  for (unsigned n = 0; n < ports; ++n)
    add(fmt::format("port{}", n), firmware::Page::of_port(n), regs::tester::kRegisters);
  return all;
}

std::uint32_t read_word(const std::string& text) {
  std::string digits = lower(trim(text));
  std::erase(digits, '_');
  const bool is_hex = digits.starts_with("0x");
  const char* const end = digits.data() + digits.size();
  std::uint32_t value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data() + (is_hex ? 2 : 0), end, value, is_hex ? 16 : 10);
  if (error != std::errc{} || stop != end) {
    throw InputError(
        fmt::format("{} is not a number of 32 bits, such as 31 or 0x1f", in_quotes(text)));
  }
  return value;
}

NamedRegister find_register(const std::string& text) {
  constexpr unsigned kMostPorts = 64;
  const std::vector<NamedRegister> all = registers_of(kMostPorts);
  const std::string name = lower(trim(text));
  if (!name.empty() && name[0] >= '0' && name[0] <= '9') {
    const std::uint32_t address = read_word(text);
    if (address % kRegisterBytes != 0 || address >= kSpaceBytes) {
      throw InputError(fmt::format("the address {:#x} must be a multiple of 4 below {:#x}", address,
                                   kSpaceBytes));
    }
    const auto found = std::ranges::find(all, address, &NamedRegister::address);
    return found != all.end() ? *found : NamedRegister{"", address, true};
  }
  std::vector<std::string> names;
  for (const NamedRegister& each : all) {
    if (each.name == name || each.name == "board." + name) return each;
    names.push_back(each.name.starts_with("board.") ? each.name.substr(6) : each.name);
  }
  throw InputError(
      fmt::format("there is no register {}; {}weft board dump lists all, such as switch0.craft",
                  in_quotes(text), suggest(name, names)));
}

}  // namespace weft::testbench::board
