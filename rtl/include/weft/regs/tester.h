// Generated from rtl/spec/tester.rdl by scripts/generate-rtl. Do not edit.
#pragma once
#include <array>
#include <cstdint>

#include "weft/regs/field.h"

namespace weft::regs::tester {

namespace mode {
inline constexpr std::uint32_t kAddress = 0x00;
inline constexpr Field kValue{0, 2, 0x0};
}  // namespace mode

namespace traffic {
inline constexpr std::uint32_t kAddress = 0x04;
inline constexpr Field kTypes{0, 16, 0x0};
inline constexpr Field kDestinations{16, 16, 0x0};
}  // namespace traffic

namespace limit {
inline constexpr std::uint32_t kAddress = 0x08;
inline constexpr Field kPackets{0, 32, 0x0};
}  // namespace limit

namespace sent {
inline constexpr std::uint32_t kAddress = 0x10;
inline constexpr Field kPackets{0, 32, 0x0};
}  // namespace sent

namespace received {
inline constexpr std::uint32_t kAddress = 0x14;
inline constexpr Field kPackets{0, 32, 0x0};
}  // namespace received

namespace wrong {
inline constexpr std::uint32_t kAddress = 0x18;
inline constexpr Field kPackets{0, 32, 0x0};
}  // namespace wrong

namespace host_side {
inline constexpr std::uint32_t kAddress = 0x20;
inline constexpr Field kWritten{0, 10, 0x0};
inline constexpr Field kTaken{16, 10, 0x0};
}  // namespace host_side

namespace port_side {
inline constexpr std::uint32_t kAddress = 0x24;
inline constexpr Field kPlayed{0, 10, 0x0};
inline constexpr Field kCaptured{16, 10, 0x0};
}  // namespace port_side

inline constexpr std::array<Register, 8> kRegisters{{
    {"mode", 0x00, 1, 0x0, 0x3},
    {"traffic", 0x04, 1, 0x0, 0xffffffff},
    {"limit", 0x08, 1, 0x0, 0xffffffff},
    {"sent", 0x10, 1, 0x0, 0x0},
    {"received", 0x14, 1, 0x0, 0x0},
    {"wrong", 0x18, 1, 0x0, 0x0},
    {"host_side", 0x20, 1, 0x0, 0x3ff03ff},
    {"port_side", 0x24, 1, 0x0, 0x0},
}};

}  // namespace weft::regs::tester
