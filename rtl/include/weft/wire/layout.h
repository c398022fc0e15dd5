// Generated from rtl/spec/packets.toml by scripts/generate-rtl. Do not edit.
#pragma once
#include <array>
#include <cstdint>
#include <string_view>

namespace weft::wire {

enum class PacketType : std::uint8_t {
  kNone = 0,
  kWriteRequest = 1,
  kPartialWrite = 2,
  kAtomicRequest = 3,
  kReadRequest = 4,
  kWalkRequest = 5,
  kWalkResponse = 6,
  kAtomicResponse = 7,
  kReadResponse = 8,
  kTrimmedResponse = 9,
  kSignal = 10,
  kWriteResponse = 11,
  kInvalidate = 12,
  kInvalidateResponse = 13,
  kDowngrade = 14,  // Reserved.
  kDowngradeResponse = 15,  // Reserved.
  kLooseMarker = 29,
  kPackedMarker = 30,
  kPiece = 31,
};

enum class Operation : std::uint8_t {
  kAdd = 0,
  kAnd = 1,
  kOr = 2,
  kXor = 3,
  kSwap = 4,
  kCompareSwap = 5,
  kMin = 6,
  kMax = 7,
  kMinUnsigned = 8,
  kMaxUnsigned = 9,
};

struct Field {
  unsigned lsb;
  unsigned bits;
};

namespace field {
inline constexpr Field kType{0, 5};
inline constexpr Field kSource{5, 5};
inline constexpr Field kDestination{10, 5};
inline constexpr Field kTag{15, 12};
inline constexpr Field kTrim{27, 1};
inline constexpr Field kSector{28, 2};
inline constexpr Field kError{30, 1};
inline constexpr Field kUrgent{31, 1};
inline constexpr Field kAddress{32, 48};
inline constexpr Field kByteMask{80, 16};
inline constexpr Field kRefetch{80, 1};
inline constexpr Field kOperation{80, 4};
inline constexpr Field kWide{84, 1};
inline constexpr Field kPieceType{0, 5};
inline constexpr Field kPieceId{5, 5};
inline constexpr Field kPieceSize{10, 3};
}  // namespace field

struct TypeInfo {
  std::string_view name;
  std::uint8_t header_words = 1;
  std::uint8_t words = 1;
  bool response = false;
  bool may_be_urgent = false;
  PacketType answer = PacketType::kNone;
};

/// The types that a switch carries have the codes 1 to kNumTypes.
inline constexpr unsigned kNumTypes = 13;
inline constexpr unsigned kMaxWords = 19;

/// By code. A code that is not carried has no name.
inline constexpr std::array<TypeInfo, 32> kTypes{{
    {},
    {"write_request", 3, 19, false, false, PacketType::kWriteResponse},
    {"partial_write", 3, 7, false, true, PacketType::kWriteResponse},
    {"atomic_request", 3, 7, false, true, PacketType::kAtomicResponse},
    {"read_request", 3, 3, false, true, PacketType::kReadResponse},
    {"walk_request", 3, 3, false, true, PacketType::kWalkResponse},
    {"walk_response", 1, 3, true, true, PacketType::kNone},
    {"atomic_response", 1, 3, true, true, PacketType::kNone},
    {"read_response", 1, 17, true, false, PacketType::kNone},
    {"trimmed_response", 1, 5, true, false, PacketType::kNone},
    {"signal", 3, 5, false, true, PacketType::kWriteResponse},
    {"write_response", 1, 1, true, true, PacketType::kNone},
    {"invalidate", 3, 3, false, true, PacketType::kInvalidateResponse},
    {"invalidate_response", 1, 1, true, true, PacketType::kNone},
}};

}  // namespace weft::wire
