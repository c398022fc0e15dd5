// Generated from rtl/spec/board.rdl by scripts/generate-rtl. Do not edit.
#pragma once
#include <array>
#include <cstdint>

#include "weft/regs/field.h"

namespace weft::regs::board {

namespace identity {
inline constexpr std::uint32_t kAddress = 0x00;
inline constexpr Field kMagic{0, 32, 0x57465047};
}  // namespace identity

namespace version {
inline constexpr std::uint32_t kAddress = 0x04;
inline constexpr Field kMinor{0, 16, 0x0};
inline constexpr Field kMajor{16, 16, 0x1};
}  // namespace version

namespace scratch {
inline constexpr std::uint32_t kAddress = 0x08;
inline constexpr Field kValue{0, 32, 0x0};
}  // namespace scratch

namespace commit {
inline constexpr std::uint32_t kAddress = 0x0c;
inline constexpr Field kValue{0, 32, 0x0};
}  // namespace commit

namespace build {
inline constexpr std::uint32_t kAddress = 0x10;
inline constexpr Field kClockKhz{0, 24, 0x0};
inline constexpr Field kEdited{31, 1, 0x0};
}  // namespace build

namespace bus_errors {
inline constexpr std::uint32_t kAddress = 0x14;
inline constexpr Field kCount{0, 32, 0x0};
}  // namespace bus_errors

namespace trunk_clock {
inline constexpr std::uint32_t kAddress = 0x18;
inline constexpr Field kCycles{0, 16, 0x0};
}  // namespace trunk_clock

namespace cycles {
inline constexpr std::uint32_t kAddress = 0x1c;
inline constexpr Field kValue{0, 32, 0x0};
}  // namespace cycles

namespace control {
inline constexpr std::uint32_t kAddress = 0x20;
inline constexpr Field kHold{0, 2, 0x0};
inline constexpr Field kRun{8, 1, 0x0};
}  // namespace control

namespace trunk {
inline constexpr std::uint32_t kAddress = 0x24;
inline constexpr Field kLoopback{0, 2, 0x0};
inline constexpr Field kCut{8, 2, 0x0};
}  // namespace trunk

inline constexpr std::array<Register, 10> kRegisters{{
    {"identity", 0x00, 1, 0x57465047, 0x0},
    {"version", 0x04, 1, 0x10000, 0x0},
    {"scratch", 0x08, 1, 0x0, 0xffffffff},
    {"commit", 0x0c, 1, 0x0, 0x0},
    {"build", 0x10, 1, 0x0, 0x0},
    {"bus_errors", 0x14, 1, 0x0, 0x0},
    {"trunk_clock", 0x18, 1, 0x0, 0x0},
    {"cycles", 0x1c, 1, 0x0, 0x0},
    {"control", 0x20, 1, 0x0, 0x103},
    {"trunk", 0x24, 1, 0x0, 0x303},
}};

}  // namespace weft::regs::board
