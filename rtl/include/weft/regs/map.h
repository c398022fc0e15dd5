// Generated from rtl/spec/registers.rdl by scripts/generate-rtl. Do not edit.
#pragma once
#include <array>
#include <cstdint>

#include "weft/regs/field.h"

namespace weft::regs {

enum class Counter : std::uint8_t {
  kPackets = 0,
  kFlitHops = 1,
  kFlits = 2,
  kLanePackets = 3,
  kUsefulWords = 4,
  kStitched = 5,
  kPieces = 6,
  kPooled = 7,
  kTrimmed = 8,
  kUrgent = 9,
  kCrcErrors = 10,
  kReplays = 11,
  kLinkDowns = 12,
  kPeerResets = 13,
  kUntrimmed = 14,
};
inline constexpr unsigned kNumCounters = 15;
inline constexpr std::array<const char*, kNumCounters> kCounterNames{
    "packets",
    "flit_hops",
    "flits",
    "lane_packets",
    "useful_words",
    "stitched",
    "pieces",
    "pooled",
    "trimmed",
    "urgent",
    "crc_errors",
    "replays",
    "link_downs",
    "peer_resets",
    "untrimmed",
};

namespace identity {
inline constexpr std::uint32_t kAddress = 0x00;
inline constexpr Field kMagic{0, 32, 0x57454654};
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

namespace shape {
inline constexpr std::uint32_t kAddress = 0x0c;
inline constexpr Field kClusters{0, 3, 0x0};
inline constexpr Field kGpus{4, 4, 0x0};
inline constexpr Field kPorts{8, 3, 0x0};
inline constexpr Field kLanes{12, 5, 0x0};
inline constexpr Field kFlitBytes{18, 6, 0x0};
inline constexpr Field kMechanisms{24, 8, 0x0};
}  // namespace shape

namespace buffers {
inline constexpr std::uint32_t kAddress = 0x10;
inline constexpr Field kPackets{0, 7, 0x0};
inline constexpr Field kUrgentPackets{8, 7, 0x0};
inline constexpr Field kReplayFlits{16, 7, 0x0};
}  // namespace buffers

namespace cluster_queue {
inline constexpr std::uint32_t kAddress = 0x14;
inline constexpr Field kEntries{0, 20, 0x0};
}  // namespace cluster_queue

namespace craft {
inline constexpr std::uint32_t kAddress = 0x20;
inline constexpr Field kStitch{0, 1, 0x0};
inline constexpr Field kPool{1, 1, 0x0};
inline constexpr Field kTrim{2, 1, 0x0};
inline constexpr Field kSequencing{3, 1, 0x0};
inline constexpr Field kPack{4, 1, 0x0};
inline constexpr Field kAdapt{5, 1, 0x0};
inline constexpr Field kUrgent{6, 1, 0x0};
}  // namespace craft

namespace pool {
inline constexpr std::uint32_t kAddress = 0x24;
inline constexpr Field kWindowCycles{0, 10, 0x20};
}  // namespace pool

namespace urgent {
inline constexpr std::uint32_t kAddress = 0x28;
inline constexpr Field kTypes{0, 16, 0x60};
inline constexpr Field kSyncTypes{16, 16, 0x3488};
}  // namespace urgent

namespace trunk {
inline constexpr std::uint32_t kAddress = 0x2c;
inline constexpr Field kEnable{0, 1, 0x0};
inline constexpr Field kTimeoutCycles{16, 16, 0x200};
}  // namespace trunk

namespace trunk_status {
inline constexpr std::uint32_t kAddress = 0x30;
inline constexpr unsigned kCount = 3;
inline constexpr Field kLanesUp{0, 16, 0x0};
}  // namespace trunk_status

namespace counter_select {
inline constexpr std::uint32_t kAddress = 0x40;
inline constexpr Field kIndex{0, 4, 0x0};
inline constexpr Field kPort{8, 7, 0x0};
}  // namespace counter_select

namespace counter_low {
inline constexpr std::uint32_t kAddress = 0x44;
inline constexpr Field kValue{0, 32, 0x0};
}  // namespace counter_low

namespace counter_high {
inline constexpr std::uint32_t kAddress = 0x48;
inline constexpr Field kValue{0, 16, 0x0};
}  // namespace counter_high

namespace first_drop {
inline constexpr std::uint32_t kAddress = 0x4c;
inline constexpr Field kHeader{0, 32, 0x0};
}  // namespace first_drop

namespace route {
inline constexpr std::uint32_t kAddress = 0x80;
inline constexpr unsigned kCount = 32;
inline constexpr Field kLink{0, 4, 0x0};
inline constexpr Field kEnable{4, 1, 0x0};
}  // namespace route

inline constexpr std::array<Register, 16> kRegisters{{
    {"identity", 0x00, 1, 0x57454654, 0x0},
    {"version", 0x04, 1, 0x10000, 0x0},
    {"scratch", 0x08, 1, 0x0, 0xffffffff},
    {"shape", 0x0c, 1, 0x0, 0x0},
    {"buffers", 0x10, 1, 0x0, 0x0},
    {"cluster_queue", 0x14, 1, 0x0, 0x0},
    {"craft", 0x20, 1, 0x0, 0x7f},
    {"pool", 0x24, 1, 0x20, 0x3ff},
    {"urgent", 0x28, 1, 0x34880060, 0xffffffff},
    {"trunk", 0x2c, 1, 0x2000000, 0xffff0001},
    {"trunk_status", 0x30, 3, 0x0, 0x0},
    {"counter_select", 0x40, 1, 0x0, 0x7f0f},
    {"counter_low", 0x44, 1, 0x0, 0x0},
    {"counter_high", 0x48, 1, 0x0, 0x0},
    {"first_drop", 0x4c, 1, 0x0, 0x0},
    {"route", 0x80, 32, 0x0, 0x1f},
}};

}  // namespace weft::regs
